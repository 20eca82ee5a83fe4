/* The task that makes a plan and its files, and the check under the lock that the plan still holds. */
#include "transfer.h"

#include "commit/transaction/authorize.h"
#include "tarn/base/text.h"
#include "tarn/db/delete.h"
#include "tarn/db/restore.h"

/* Maintenance can remove a file or an inlined table between the reading of the catalog and its use. */
#define PLANNING_ATTEMPTS 3

/* ---- The task ---- */

typedef VECTOR(FileDuplicate) FileDuplicates;

static void free_plan(TransferPlan *plan)
{
    if (plan == NULL)
        return;
    pthread_mutex_destroy(&plan->mutex);
    arena_free(plan->arena);
}

/* Removes what a plan has made and no other has taken over. Once one removal fails, the rest are left as orphans. */
static void discard_plan(TransferPlan *plan, Arena *scratch)
{
    bool is_removed = true;

    for (size_t i = 0; plan != NULL && is_removed && i < plan->files.count; i++) {
        const FileChange *change = &plan->files.items[i];

        if (change->is_linked)
            is_removed = storage_remove(plan->storage, scratch, change->link.to, &(Error){0});
        if (change->delete_link.to != NULL)
            is_removed &= storage_remove(plan->storage, scratch, change->delete_link.to, &(Error){0});
    }
    free_plan(plan);
}

/* A copy in a bucket can take longer than the table stays still, so a new plan must not begin again from nothing. */
static void take_over_links(TransferPlan *plan, TransferPlan *stale)
{
    size_t next = 0;

    VECTOR_EACH (change, &plan->files) {
        for (; stale != NULL && change->copied != NULL && next < stale->files.count; next++) {
            FileChange *old = &stale->files.items[next];

            if (old->copied != NULL && old->copied->id > change->copied->id)
                break;
            /* A delete file that has been written names the new path. */
            if (old->copied == NULL || old->copied->id != change->copied->id ||
                (change->delete_file != NULL && change->delete_link.from == NULL))
                continue;
            change->link.to = arena_copy_text(plan->arena, old->link.to);
            change->is_linked = true;
            old->is_linked = false;
        }
    }
}

static bool make_links(TransferPlan *plan, Arena *scratch, Error *error)
{
    FileDuplicates links = {0};
    size_t file_count = 0;

    VECTOR_EACH (change, &plan->files) {
        file_count += change->copied != NULL;
        if (change->copied != NULL && !change->is_linked)
            *VECTOR_ADD(scratch, &links) = change->link;
        if (change->delete_link.from != NULL)
            *VECTOR_ADD(scratch, &links) = change->delete_link;
    }
    if (file_count > COPIED_FILE_LIMIT) {
        error_fill(error, ERROR_TOO_LARGE, "the %s would copy more than the limit of %d files",
                   plan->transfer->type->name, COPIED_FILE_LIMIT);
        return error_hint(error, "compact the table first");
    }
    if (!storage_duplicate(plan->storage, scratch, links.items, links.count, error))
        return false;
    VECTOR_EACH (change, &plan->files)
        change->is_linked = change->copied != NULL;
    VECTOR_EACH (link, &links) {
        if (!link->missing)
            continue;
        error_fill(error, ERROR_INVALID_FILE, "%.1500s does not exist", link->from);
        error->storage_fault = STORAGE_FAULT_MISSING;
        return error_hint(error, "bring the file back from a backup");
    }
    return true;
}

static bool decide(TransferPlan *plan, Error *error)
{
    if (!db_acquire_for(plan->transfer->database, DB_FOR_READ, &plan->db, error))
        return false;
    db_begin_read(plan->db);
    bool is_decided = db_find_snapshot(plan->db, &(SnapshotChoice){0}, &plan->head, error) &&
                      plan->transfer->type->decide(plan, error);

    plan_end_reading(plan);
    return is_decided && contents_check_memory(plan->arena, error);
}

static bool make_plan(Transfer *transfer, const Storage *storage, Arena *scratch, Error *error)
{
    Arena *arena = arena_new();
    TransferPlan *plan = ARENA_NEW(arena, TransferPlan);

    *plan = (TransferPlan){.transfer = transfer, .arena = arena, .storage = storage};
    pthread_mutex_init(&plan->mutex, NULL);
    bool is_made = decide(plan, error);

    if (is_made) {
        take_over_links(plan, transfer->plan);
        is_made = make_links(plan, scratch, error);
    }
    discard_plan(transfer->plan, scratch);
    transfer->plan = is_made ? plan : NULL;
    if (!is_made)
        discard_plan(plan, scratch);
    return is_made;
}

static bool run_task(StorageTask *task, const Storage *storage, Arena *scratch, Error *error)
{
    for (int attempt = 1; !make_plan(CONTAINER_OF(task, Transfer, task), storage, scratch, error); attempt++) {
        bool may_pass = error->storage_fault == STORAGE_FAULT_MISSING || db_error_is_transient(error) ||
                        db_error_is_lost_connection(error);

        /* The committer would take the fault for one of its own transaction. */
        error->db_fault = DB_FAULT_NONE;
        if (!may_pass || attempt == PLANNING_ATTEMPTS)
            return false;
    }
    return true;
}

/* ---- Under the lock ---- */

static void release_transfer(void *transfer)
{
    free_plan(((Transfer *)transfer)->plan);
}

Transfer *transfer_find(CommitContext *context, const TransferType *type, int64_t table_id, int64_t source_id)
{
    Commit *commit = context->commit;
    const char *key =
        arena_printf(context->arena, "transfer %zu %" PRId64 " %" PRId64, context->position, table_id, source_id);
    bool is_new;
    Transfer *transfer = storage_tasks_find_or_add(commit, key, sizeof *transfer, &is_new);

    if (is_new) {
        *transfer = (Transfer){.task.run = run_task,
                               .type = type,
                               .database = context->cache->database,
                               .is_confined = commit_is_confined(commit),
                               .table_id = table_id,
                               .source_id = source_id};
        arena_on_free(commit->arena, release_transfer, transfer);
    }
    return transfer;
}

/* A merge takes its sources out of the catalog, with the statistics that their copies were to get. */
static bool check_sources_remain(CommitContext *context, const TransferPlan *plan, bool *remain, Error *error)
{
    IdList ids = {0};
    FileStates states = {0};

    VECTOR_EACH (change, &plan->files) {
        if (change->copied != NULL)
            *VECTOR_ADD(context->arena, &ids) = change->copied->id;
    }
    db_read_file_states(context->db, context->arena, plan->source.table.id, &ids, &states);
    bool is_read = db_flush(context->db, error);

    *remain = states.count == ids.count;
    return is_read;
}

static bool check_still_holds(CommitContext *context, const Transfer *transfer, bool *holds, Error *error)
{
    const TransferPlan *plan = transfer->plan;
    const TransferType *type = transfer->type;
    TableLog of_table;
    TableLog of_source;

    db_hold_snapshot(context->db, plan->at.id, holds);
    if (!db_flush(context->db, error) || !table_log_read(context->db, context->arena, transfer->source_id,
                                                         plan->head.id, context->head.id, &of_source, error))
        return false;
    of_table = of_source;
    if (transfer->table_id != NONE && transfer->table_id != transfer->source_id &&
        !table_log_read(context->db, context->arena, transfer->table_id, plan->head.id, context->head.id, &of_table,
                        error))
        return false;
    *holds &= plan->head.id <= context->head.id && !table_log_allows(&of_source, type->spoils_source) &&
              !table_log_allows(&of_table, type->spoils_table | (plan_removes(plan) ? type->spoils_removal : 0));
    return !*holds || !table_log_allows(&of_source, EFFECT_MERGES) || check_sources_remain(context, plan, holds, error);
}

bool transfer_await(CommitContext *context, Transfer *transfer, const TransferPlan **plan, Error *error)
{
    bool holds = false;

    *plan = NULL;
    if (transfer->task.done && transfer->task.failure == NULL) {
        if (!check_still_holds(context, transfer, &holds, error))
            return false;
        transfer->task.done = holds;
        /* Like a commit that keeps lacking columns, it gets more attempts, and at last its table's writers wait. */
        context->commit->awaits_columns |= !holds;
    }
    if (!storage_task_check(context, &transfer->task, error))
        return false;
    if (holds)
        *plan = transfer->plan;
    else
        context->is_provisional = true;
    return true;
}

bool transfer_check_committed(CommitContext *context, const Table *table, const char *key, Error *error)
{
    bool is_changed = context_made(context, table->id);

    VECTOR_EACH (change, &context->changes)
        is_changed |= change->id == table->id;
    if (!is_changed)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "an earlier operation of this commit has changed table %s",
               table->version->text);
    error_fill_hint(error, "put this operation first, or in a commit of its own");
    return error_under_key(error, key);
}

bool transfer_is_followed(const CommitContext *context, const ObjectName *name)
{
    const CommitRequest *request = context->commit->request;

    for (size_t i = context->position + 1; i < request->operations.count; i++) {
        const Operation *operation = &request->operations.items[i];

        if (operation->kind == OP_SET_OPTION || operation->kind == OP_MOVE_CONSUMER)
            continue;
        if (operation->target.kind == TARGET_TABLE && text_same_name(operation->target.name.text, name->text))
            return true;
    }
    return false;
}
