/* clone_table: a new table with the definition, files and rows that another had at a snapshot. */
#include "commit/ddl/definitions.h"
#include "commit/operation.h"
#include "summary.h"
#include "tarn/base/parallel.h"
#include "tarn/db/restore.h"
#include "transfer.h"

/* ---- The plan ---- */

static bool copy_file(void *argument, size_t index, Arena *scratch, Error *error)
{
    TransferPlan *plan = argument;
    FileRows rows = plan_file_rows(plan, scratch, &plan->source, &plan->source.files.items[index]);

    return !lifetime_holds(rows.file->life, plan->at.id) ||
           plan_copy_file(plan, &rows, &plan->files.items[index], error);
}

/* A table's statistics have no history. They describe the cloned snapshot only if the rows are still the same. */
static void take_counts(TransferPlan *plan, const TableLog *since)
{
    int64_t rows = (int64_t)plan->added_rows.count;
    bool has_later_rows = contents_has_later_files(&plan->source, plan->at.id) ||
                          contents_has_later_inlined_rows(&plan->source, plan->at.id);

    VECTOR_EACH (change, &plan->files)
        rows += change->visible_count;
    plan->counts = contents_count(&plan->source);
    plan->has_bounds = since->first_insert == NONE && (since->is_complete || !has_later_rows) &&
                       (!table_log_allows(since, EFFECT_DELETES) || rows == plan->counts.rows);
    if (!plan->has_bounds)
        plan->counts.rows = plan->counts.next_row_id = plan->counts.record_count = NONE;
}

static bool decide_clone(TransferPlan *plan, Error *error)
{
    const Transfer *transfer = plan->transfer;
    TableLog since;

    if (!db_find_snapshot(plan->db, &transfer->snapshot, &plan->at, error) ||
        !contents_read(plan->db, plan->arena, transfer->source_id, plan->at.id, plan->at.id, &plan->source, error) ||
        !table_log_read(plan->db, plan->arena, transfer->source_id, plan->at.id, plan->head.id, &since, error) ||
        !plan_keep_registrations(plan, error))
        return false;
    plan_end_reading(plan);
    VECTOR_EACH (part, &plan->source.inlined) {
        VECTOR_EACH (row, &part->rows) {
            if (lifetime_holds(row->life, plan->at.id) && !plan_add_row(plan, part, row, error))
                return false;
        }
    }
    plan_make_room(plan, plan->source.files.count);
    if (!parallel_each(plan->files.count, copy_file, plan, error))
        return false;
    take_counts(plan, &since);
    return true;
}

static const TransferType CLONE = {.name = "clone", .prefix = "cloned-", .decide = decide_clone};
/* If the commit goes on to truncate or drop the source, a row that came after the plan would be in neither table. */
static const TransferType CLONE_BEFORE_CHANGE = {
    .name = "clone", .prefix = "cloned-", .decide = decide_clone, .spoils_source = CHANGES_TABLE};

/* ---- Under the lock ---- */

static const char *choice_key(const SnapshotChoice *choice)
{
    return choice->kind == AT_TIME ? "timestamp" : choice->kind == AT_TAG ? "tag" : "snapshot";
}

/* As in a read, the name is the one that the table had then. Failing that, it may be the one that it has now. */
static bool find_source(CommitContext *context, const CloneTable *request, int64_t at, Table *source, Error *error)
{
    const Rights *rights = context->commit->rights;
    const ObjectName *name = &request->from.name;
    TableHistory *history = ARENA_NEW(context->arena, TableHistory);
    int64_t id;

    if (!db_find_table(context->db, context->arena, rights, name, at, &id, error) &&
        (!error_is_unknown_name(error) || at == context->visible ||
         !db_find_table(context->db, context->arena, rights, name, context->visible, &id, error)))
        return false;
    if (!db_load_table(context->db, context->arena, id, history, error) ||
        !history_check_level(history, rights, LEVEL_READ, name->text, error))
        return false;
    return history_table_at(context->arena, history, at, source) ||
           error_set(error, ERROR_TABLE_NOT_FOUND, "table %s did not exist at snapshot %" PRId64, name->text, at);
}

/* Every attempt gives the table the folder that the first one chose, where its files are. */
static bool create_clone(CommitContext *context, const CloneTable *request, Transfer *transfer, const Table *source,
                         int64_t at, CachedTable **table, Error *error)
{
    CreateTable create = {.table = request->table, .folder = transfer->folder};
    int64_t id;
    bool is_made;

    if (!create_table(context, &create, &id, &is_made, error) ||
        !definition_copy(context, source, at, &(Table){.id = id}, &is_made, error))
        return false;
    db_copy_table_options(context->db, source->id, id);
    if (!writer_cache_find_table(context->cache, &request->table.name, context->visible, table, error))
        return false;
    if (transfer->folder == NULL)
        transfer->folder = folder_normalize(context->commit->arena, (*table)->table.version->path);
    return true;
}

static bool fill_clone(CommitContext *context, const CloneTable *request, const TransferPlan *plan, CachedTable *table,
                       Error *error)
{
    /* What later operations write has this snapshot's date too, and must not pass for the original's. */
    bool is_followed = transfer_is_followed(context, &request->table.name);

    if (!plan_apply_other(context, plan, table, NONE, error))
        return false;
    db_put_clone_base(context->db, table->table.id,
                      &(CloneBase){.original_id = plan->source.table.id,
                                   .original_snapshot = plan->at.id,
                                   .clone_snapshot = is_followed ? context->head.id : context->next.id,
                                   .counts = plan->counts});
    context_summarize(context, arena_printf(context->arena, "Clone snapshot %" PRId64 " as table %s", plan->at.id,
                                            table->table.version->text));
    writer_cache_retire(context->cache, table);
    return true;
}

static bool apply_clone_table(CommitContext *context, const CloneTable *request, Error *error)
{
    bool is_newest = request->at.kind == AT_HEAD;
    Snapshot at = context->head;
    const TransferPlan *plan;
    CachedTable *table;
    Table source;

    if (!is_newest && !db_find_snapshot(context->db, &request->at, &at, error))
        return error_under_key(error, choice_key(&request->at));
    if (!find_source(context, request, is_newest ? context->visible : at.id, &source, error))
        return error_under_key(error, "from");
    if (is_newest && !transfer_check_committed(context, &source, "from", error))
        return false;
    bool is_before_change = is_newest && transfer_is_followed(context, &request->from.name);
    Transfer *transfer = transfer_find(context, is_before_change ? &CLONE_BEFORE_CHANGE : &CLONE, NONE, source.id);

    transfer->snapshot = is_newest ? request->at : (SnapshotChoice){.kind = AT_ID, .number = at.id};
    /* A plan may have been made from an earlier head, and the definition must go with it. */
    plan = transfer->plan;
    if (!create_clone(context, request, transfer, plan == NULL ? &source : &plan->source.table,
                      plan == NULL ? at.id : plan->at.id, &table, error) ||
        !transfer_await(context, transfer, &plan, error))
        return false;
    context->result->table_id = table->table.id;
    return plan == NULL || fill_clone(context, request, plan, table, error);
}

static bool authorize_clone_table(CommitContext *context, const Operation *operation, Error *error)
{
    return authorize_new_table(context, &operation->target.name, EXISTING_TABLE_REFUSED, error);
}

DEFINE_OPERATION(clone_table, apply_clone_table, .authorize = authorize_clone_table, .adds_files = true,
                 .creates_table = operation_always);
