/* Checking the commits of a batch and queueing their statements: what all batches do, and an exclusive one. */
#include "batch.h"

#include "commit/data/stats.h"
#include "commit/operation.h"
#include "commit/prepare/prepare.h"
#include "commit/prepare/staging.h"
#include "idempotency.h"
#include "tarn/db/history.h"

/* Of a commit that deletes. In a group, each delete is compared with all operations before it. */
#define SHARED_OPERATION_LIMIT 64

void batch_classify(Commit *commit)
{
    const CommitRequest *request = commit->request;
    bool all_bind = true;
    bool deletes_rows = false;
    bool replaces_rows = false;
    bool has_many_files = false;

    VECTOR_EACH (operation, &request->operations) {
        const OperationType *type = operation_type(operation);

        all_bind &= type->bind != NULL;
        deletes_rows |= type->deletes_rows;
        commit->adds_new_rows |= type->adds_new_rows != NULL && type->adds_new_rows(operation);
        replaces_rows |= type->replaces_rows != NULL && type->replaces_rows(operation);
        has_many_files |= type->count_file_rows != NULL && type->count_file_rows(operation) >= STAGED_ROW_MINIMUM;
    }
    commit->only_appends = all_bind && !deletes_rows;
    commit->can_share = all_bind && request->requirements.count == 0 && !has_many_files &&
                        (commit->only_appends || request->operations.count <= SHARED_OPERATION_LIMIT);
    commit->is_dependent = request->reads.count + request->requirements.count > 0 || replaces_rows;
    /* A commit that removes whatever rows there are would remove those of the appends too. */
    commit->precedes_appends = request->isolation == ISOLATION_WRITE_SERIALIZABLE && !replaces_rows;
}

bool batch_can_share(const Commit *commit)
{
    return commit->can_share && commit->parsing_rounds < PARSING_ROUND_LIMIT;
}

bool batch_is_broken_by(const Error *error)
{
    return error->db_fault != DB_FAULT_NONE || error->code == ERROR_UNAVAILABLE;
}

/* In another lake's data path, a new file would be an orphan to that lake. */
static bool check_may_add_files(const WriterCache *cache, const Commit *commit)
{
    for (size_t i = 0; i < commit->request->operations.count; i++) {
        if (operation_type(&commit->request->operations.items[i])->adds_files)
            return ownership_check(cache->ownership, commit->error) || error_under_item(commit->error, "operations", i);
    }
    return true;
}

static bool check_header(const WriterCache *cache, const Batch *batch, Commit *commit, bool is_ambiguous)
{
    if (commit->prepare_failed || !check_may_add_files(cache, commit))
        return false;
    if (is_ambiguous || (commit->request->base_time != 0 && commit->request->base_snapshot > batch->state.head.id)) {
        (void)snapshot_refuse_ambiguous(commit->request->base_snapshot, commit->request->base_time != 0, commit->error);
        return error_under_key(commit->error, "base_snapshot");
    }
    if (commit->request->base_snapshot > batch->state.head.id) {
        error_fill(commit->error, ERROR_SNAPSHOT_NOT_FOUND, "there is no snapshot %" PRId64 "; the newest is %" PRId64,
                   commit->request->base_snapshot, batch->state.head.id);
        return error_under_key(commit->error, "base_snapshot");
    }
    if (batch->state.requires_message &&
        (commit->request->note.message == NULL || commit->request->note.message[0] == '\0')) {
        error_fill(commit->error, ERROR_INVALID_REQUEST,
                   "this lake has require_commit_message set, and the commit has no message");
        return error_under_key(commit->error, "message");
    }
    return true;
}

/* Each snapshot of a group gets a microsecond of its own, so that a timestamp can name it. */
bool batch_finish_commit(Batch *batch, CommitContext *context, Error *error)
{
    if (!context_finish(context, batch->state.now + batch->newest.id - batch->state.head.id, error))
        return false;
    batch->newest = context->next;
    batch->writes = true;
    return true;
}

/* An operation whose values have yet to be parsed is skipped, so that one pass finds the layouts for all of them. */
static bool apply_each(CommitContext *context, Error *error)
{
    for (size_t i = 0; i < context->commit->request->operations.count; i++) {
        const Operation *operation = &context->commit->request->operations.items[i];
        size_t deferred_before = context->deferred_count;

        context_begin_operation(context, i);
        bool applied = db_check_time(context->db, error) && authorize_operation(context, operation, error) &&
                       operation_type(operation)->apply(context, operation, error);

        if (!applied && context->deferred_count == deferred_before)
            return error_under_item(error, "operations", i);
    }
    return true;
}

static bool apply_exclusive(WriterCache *cache, Batch *batch, Error *error)
{
    Commit *commit = batch->commits[0];
    CommitContext context;

    context_begin(&context, cache, commit, &batch->newest, batch->newest.id + 1);
    bool applied = staging_begin_attempt(&context, commit->error) &&
                   context_check_requirements(&context, commit->error) &&
                   context_check_reads(&context, commit->error) && apply_each(&context, commit->error);

    applied = context_end_checks(&context, applied, commit->error) &&
              batch_finish_commit(batch, &context, commit->error) &&
              idempotency_check_exclusive(cache, batch, commit->error);
    if (!applied) {
        commit->result = NULL;
        batch->writes = false;
    }
    batch->statuses[0] = COMMIT_DECIDED;
    *error = *commit->error;
    return applied || !batch_is_broken_by(error);
}

/* What is read from here on stays true, because DuckDB cannot commit before this transaction has ended. */
static bool claim_snapshot(DbConnection *db, const Batch *batch, Error *error)
{
    db_claim_snapshot(db, batch->newest.id + 1);
    return db_flush(db, error);
}

bool batch_apply(WriterCache *cache, Batch *batch, Error *error)
{
    bool has_pending = false;
    bool only_appends = true;

    batch->reads_rows = batch->exclusive;
    for (size_t i = 0; i < batch->count; i++) {
        Commit *commit = batch->commits[i];

        if (batch->statuses[i] == COMMIT_PENDING &&
            !check_header(cache, batch, commit, ids_contain(&batch->ambiguous_bases, (int64_t)i)))
            batch->statuses[i] = COMMIT_DECIDED;
        has_pending |= batch->statuses[i] == COMMIT_PENDING;
        only_appends &= commit->only_appends;
        batch->reads_rows |= !commit->only_appends || commit->is_dependent;
    }
    if (!has_pending)
        return true;
    if (batch->reads_rows && !claim_snapshot(cache->db, batch, error))
        return false;
    db_limit_time(cache->db, batch->timeout_seconds);
    if (!(batch->exclusive ? apply_exclusive : group_apply)(cache, batch, error))
        return false;
    for (size_t i = 0; batch->writes && i < cache->edited.count; i++)
        stats_write(cache, cache->edited.items[i]);
    /*
     * Anything but an append can wait for rows that another writer has locked. The time limit ends once COMMIT is
     * queued, so such statements are flushed before that.
     */
    return !batch->writes || only_appends || db_flush(cache->db, error);
}
