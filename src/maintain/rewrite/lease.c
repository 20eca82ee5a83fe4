/* A task between its planning and its commit: leasing it, restoring it from its lease, and committing it. */
#include "tarn/base/clock.h"
#include "tarn/base/digest.h"
#include "tarn/base/text.h"
#include "tarn/commit/await.h"
#include "tarn/db/delete.h"
#include "task.h"

bool task_prepare_backdated_deletes(DbConnection *db, int64_t table_id, Error *error)
{
    return db_ensure_inlined_deletes(db, table_id, error) || error->db_fault == DB_FAULT_DUPLICATE;
}

bool task_lease(DbConnection *db, Task *task, int64_t job_id, int64_t expires_at, bool *leased, Error *error)
{
    TaskRecord record = {.rewrite = task->rewrite,
                         .layout_snapshot = task->layout_snapshot,
                         .leaves = task->leaves,
                         .job_id = job_id,
                         .expires_at = expires_at};

    task->expires_at = expires_at;
    return db_add_task(db, &record, leased, error);
}

bool task_load(DbConnection *db, Arena *arena, const TaskRecord *record, Task *task, Error *error)
{
    TableState state;
    bool loaded = table_state_load(db, arena, record->rewrite.table_id, &state, error);

    db_rollback(db);
    if (!loaded)
        return false;
    if (record->rewrite.kind == REWRITE_KIND_COUNT)
        return error_set(error, ERROR_UNSUPPORTED, "a newer Tarn has planned this task");
    if (!state.is_live)
        return error_set(error, ERROR_CONFLICT, "the task's table has been dropped");
    *task = (Task){.arena = arena,
                   .rewrite = record->rewrite,
                   .table = state.table,
                   .layout_snapshot = record->layout_snapshot,
                   .leaves = record->leaves,
                   .expires_at = record->expires_at};
    task->columns = history_columns_at(arena, state.history, task->layout_snapshot, &task->column_count);
    return true;
}

bool task_commit(const LakeContext *lake, Task *task, const char *author, const char *caller, const char *key,
                 const CommitResult **result, Error *error)
{
    const TableVersion *version = task->table.version;
    bool is_flush = task->rewrite.kind <= REWRITE_FLUSH_DELETES;
    Operation operation = {
        .kind = OP_REWRITE_TABLE,
        .rewrite_table = {.table = {TARGET_TABLE, {version->schema.name, version->name, version->text}, task->table.id},
                          .rewrite = &task->rewrite},
    };
    CommitRequest request = {.base_snapshot = NONE,
                             .note = {.author = author, .message = is_flush ? "flush" : "compaction"},
                             .operations = {.items = &operation, .count = 1},
                             .key = {.text = key, .arrived_at = clock_monotonic_micros()}};
    CommitSubmission commit = {
        .arena = task->arena, .request = &request, .caller = caller == NULL ? "" : caller, .error = error};

    if (!task_verify(lake, task, error))
        return false;
    text_sha256(bytes_of(task->rewrite.task_id), request.key.request_hash);
    committer_await_commit(lake->committer, &commit);
    *result = commit.result;
    if (*result != NULL)
        return true;
    /* No request names the operation or its table, so a table that has gone is a conflict like any other. */
    error->pointer[0] = '\0';
    error->code = error_is_unknown_name(error) ? ERROR_CONFLICT : error->code;
    return false;
}
