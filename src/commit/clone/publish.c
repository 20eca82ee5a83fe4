/* publish_table: giving a table the definition and rows of its clone, unless it has changed since the cloning. */
#include "commit/ddl/definitions.h"
#include "commit/operation.h"
#include "difference.h"
#include "summary.h"
#include "tarn/db/restore.h"

/* `what` completes "table ... ". `snapshot` may be NONE. */
static bool refuse_changed(const Table *table, const CloneBase *base, const char *what, int64_t snapshot, Error *error)
{
    if (snapshot == NONE)
        error_fill(error, ERROR_CONFLICT, "table %s %s since snapshot %" PRId64 ", which its clone is based on",
                   table->version->text, what, base->original_snapshot);
    else
        error_fill(error, ERROR_CONFLICT,
                   "table %s %s in snapshot %" PRId64 ", and its clone is based on snapshot %" PRId64,
                   table->version->text, what, snapshot, base->original_snapshot);
    error_fill_hint(error, "nothing was written; make a new clone, and repeat the changes in it");
    return error_under_key(error, "table");
}

/* ---- The plan ---- */

/*
 * An update raises the count of records. But DuckDB's rewrite sets that to the number of live rows, which can bring it
 * back to what it was. Then only the dates of the rows are left to show the update.
 */
static bool check_not_updated(const TableContents *original, const CloneBase *base, const TableCounts *now,
                              Error *error)
{
    const Table *table = &original->table;

    if (now->record_count != base->counts.record_count ||
        contents_has_later_inlined_rows(original, base->original_snapshot))
        return refuse_changed(table, base, "has had its rows updated, or rewritten by DuckDB,", NONE, error);
    return now->record_count != now->rows || !contents_has_later_files(original, base->original_snapshot) ||
           refuse_changed(table, base, "has had files replaced, perhaps after an update,", NONE, error);
}

/*
 * The log cannot tell DuckDB's flush of deletes from a delete, and expiry takes entries out of it. The counts can:
 * without an insert, a delete leaves fewer rows, and every insert or update raises one of the table's statistics.
 */
static bool check_rows_unchanged(const TableContents *original, const CloneBase *base, const TableLog *since,
                                 Error *error)
{
    const Table *table = &original->table;
    TableCounts now = contents_count(original);

    if (since->first_insert != NONE)
        return refuse_changed(table, base, "had its rows changed", since->first_insert, error);
    if (base->counts.rows == NONE || (table_log_allows(since, EFFECT_DELETES) && now.rows != base->counts.rows) ||
        (!since->is_complete && now.next_row_id != base->counts.next_row_id))
        return refuse_changed(table, base, "has had its rows changed", NONE, error);
    return since->is_complete || check_not_updated(original, base, &now, error);
}

static bool decide_publish(TransferPlan *plan, Error *error)
{
    const Transfer *transfer = plan->transfer;
    int64_t head = plan->head.id;
    TableContents *original = ARENA_NEW(plan->arena, TableContents);
    CloneBase base;
    TableLog since;

    plan->at = plan->head;
    db_read_clone_base(plan->db, transfer->source_id, &base);
    if (!contents_read(plan->db, plan->arena, transfer->table_id, head, head, original, error) ||
        !table_log_read(plan->db, plan->arena, transfer->table_id, base.original_snapshot, head, &since, error) ||
        !check_rows_unchanged(original, &base, &since, error) ||
        !contents_read(plan->db, plan->arena, transfer->source_id, head, head, &plan->source, error) ||
        !plan_keep_registrations(plan, error))
        return false;
    plan_end_reading(plan);
    plan->counts = contents_count(&plan->source);
    plan->has_bounds = true;
    return difference_plan(plan, original, &base, error);
}

static const TransferType PUBLISH = {.name = "publish",
                                     .prefix = "published-",
                                     .decide = decide_publish,
                                     .spoils_table = CHANGES_TABLE,
                                     .spoils_removal = MOVES_ROWS,
                                     .spoils_source = CHANGES_TABLE};

/* ---- Under the lock ---- */

static bool find_base(CommitContext *context, const Table *table, const Table *clone, CloneBase *base, Error *error)
{
    CloneBase reverse;

    db_read_clone_base(context->db, clone->id, base);
    db_read_clone_base(context->db, table->id, &reverse);
    if (!db_flush(context->db, error))
        return false;
    if (base->original_id == table->id)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "table %s is not a clone of table %s", clone->version->text,
               table->version->text);
    error_fill_hint(error, reverse.original_id == clone->id
                               ? "it is the other way round: \"table\" is the original, and \"from\" its clone"
                               : "make a clone with clone_table, change that, and publish it");
    return error_under_key(error, "from");
}

/* A new name is no change. Expiry removes a comment or a property that has ended, so those are also counted. */
static bool check_definition_unchanged(const Table *table, const CloneBase *base, Error *error)
{
    TableHistory nameless = *table->history;

    nameless.versions.count = 0;
    int64_t altered = history_first_change(&nameless, (IdRange){base->original_snapshot + 1, FOREVER - 1});

    if (altered != FOREVER)
        return refuse_changed(table, base, "was altered", altered, error);
    return table_count_notes(table) == base->counts.notes ||
           refuse_changed(table, base, "has been altered", NONE, error);
}

/* Only the files that the original has now are respelled. The clone's come with the bounds that it gave them. */
static bool take_definition(CommitContext *context, const PublishTable *request, const Table *clone,
                            CachedTable **table, bool *has_changed, Error *error)
{
    const Table *before = &(*table)->table;

    if (!definition_copy(context, clone, context->head.id, before, has_changed, error))
        return false;
    if (!*has_changed)
        return true;
    bool is_same = columns_same_layout(before->columns, before->column_count, clone->columns, clone->column_count);

    if (!authorize_target(context, &request->table, LEVEL_ADMIN, error))
        return error_context(error, "the clone has another definition");
    alter_end(context, *table, is_same ? ALTERED_VERSION : ALTERED_LAYOUT);
    if (!is_same) {
        db_forget_table_bounds(context->db, before->id);
        definition_widen_float_bounds(context, before->history, context->head.id, clone, 0);
    }
    return writer_cache_find_table(context->cache, &request->table.name, context->visible, table, error);
}

static bool take_rows(CommitContext *context, const PublishTable *request, const TransferPlan *plan,
                      const CloneBase *base, CachedTable *table, Error *error)
{
    if (!plan_apply_other(context, plan, table, base->clone_snapshot, error))
        return false;
    CloneBase next = {.original_id = table->table.id,
                      .original_snapshot = context->next.id,
                      .clone_snapshot = plan->head.id,
                      .counts = {.rows = plan->counts.rows,
                                 .notes = plan->counts.notes,
                                 .next_row_id = table->stats.next_row_id,
                                 .record_count = table->stats.record_count}};

    /* What a later operation does to the original shares this snapshot, and would not be noticed. */
    if (transfer_is_followed(context, &request->table.name))
        next.counts.rows = NONE;
    db_put_clone_base(context->db, plan->source.table.id, &next);
    context_summarize(context, arena_printf(context->arena, "Publish a clone as table %s", table->table.version->text));
    writer_cache_retire(context->cache, table);
    return true;
}

static bool name_clone(Error *error)
{
    error_rename_first_key(error, "table", "from");
    return false;
}

static bool apply_publish_table(CommitContext *context, const PublishTable *request, Error *error)
{
    CachedTable *table;
    CachedTable *clone;
    CloneBase base;
    const TransferPlan *plan;
    bool is_altered;

    if (!alter_begin(context, &request->table, &table, error))
        return false;
    if (!context_find_table(context, &request->from, &clone, error) ||
        !context_check_unaltered(context, &clone->table, error))
        return name_clone(error);
    if (!transfer_check_committed(context, &table->table, "table", error) ||
        !transfer_check_committed(context, &clone->table, "from", error) ||
        !find_base(context, &table->table, &clone->table, &base, error) ||
        !check_definition_unchanged(&table->table, &base, error) ||
        !take_definition(context, request, &clone->table, &table, &is_altered, error))
        return false;
    Transfer *transfer = transfer_find(context, &PUBLISH, table->table.id, clone->table.id);

    transfer->folder = folder_normalize(context->commit->arena, table->table.version->path);
    if (!transfer_await(context, transfer, &plan, error))
        return false;
    if (plan != NULL && (is_altered || plan_adds(plan) || plan_removes(plan)))
        return take_rows(context, request, plan, &base, table, error);
    plan_report_nothing(context);
    return true;
}

static bool authorize_publish_table(CommitContext *context, const Operation *operation, Error *error)
{
    const PublishTable *request = &operation->publish_table;

    return authorize_target(context, &request->table, LEVEL_WRITE, error) &&
           (authorize_target(context, &request->from, LEVEL_READ, error) || name_clone(error));
}

DEFINE_OPERATION(publish_table, apply_publish_table, .authorize = authorize_publish_table, .adds_files = true,
                 .replaces_rows = operation_always);
