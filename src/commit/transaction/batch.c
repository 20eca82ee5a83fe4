/* Checking the commits of a batch and queueing their statements, in a group or exclusively. */
#include "batch.h"

#include "commit/data/stats.h"
#include "commit/operation.h"
#include "commit/paths/paths.h"
#include "commit/prepare/prepare.h"
#include "commit/prepare/storage_tasks.h"
#include "idempotency.h"
#include "tarn/db/history.h"

bool batch_only_appends(const CommitRequest *request)
{
    VECTOR_EACH (operation, &request->operations) {
        const OperationType *type = operation_type(operation);

        if (type->bind == NULL || (type->needs_exclusive != NULL && type->needs_exclusive(operation)))
            return false;
    }
    return true;
}

bool batch_can_share(const Commit *commit)
{
    return commit->only_appends && commit->preparations == 0 && commit->parsing_rounds < PARSING_ROUND_LIMIT;
}

/* Whether an error is the database's rather than the commit's, in which case the transaction is of no more use. */
static bool breaks_transaction(const Error *error)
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
static bool finish(Batch *batch, CommitContext *context, Error *error)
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

/* Also fails if the attempt has to be repeated, once values have been parsed or storage tasks have run. */
static bool apply_operations(CommitContext *context, Error *error)
{
    Commit *commit = context->commit;

    storage_tasks_drop_pending(commit);
    bool applied = apply_each(context, error);

    if (!applied && error->db_fault != DB_FAULT_NONE)
        return false;
    /* Whatever came after a skipped operation, a refusal included, proves nothing. */
    if (commit->needs_parsing) {
        storage_tasks_drop_pending(commit);
        return error_set(error, ERROR_CONFLICT, "the values have yet to be parsed");
    }
    /* What is still to be read can change the cause of a refusal but cannot lift it, so no second paths are made. */
    if (!applied && !context->is_provisional)
        storage_tasks_drop_pending_links(commit);
    if (storage_tasks_pending(commit) == 0)
        return applied;
    return context_prepare_again(context, error, "the files that it has to read kept changing");
}

static bool apply_exclusive(WriterCache *cache, Batch *batch, Error *error)
{
    Commit *commit = batch->commits[0];
    CommitContext context;

    context_begin(&context, cache, commit, &batch->newest, batch->newest.id + 1);
    db_claim_snapshot(cache->db, context.next.id);
    bool is_claimed = db_flush(cache->db, commit->error);

    db_limit_time(cache->db, batch->timeout_seconds);
    bool applied = is_claimed && context_check_requirements(&context, commit->error) &&
                   context_check_reads(&context, commit->error) && apply_operations(&context, commit->error) &&
                   finish(batch, &context, commit->error) && idempotency_check_exclusive(cache, batch, commit->error);

    if (!applied) {
        commit->result = NULL;
        batch->writes = false;
    }
    batch->statuses[0] = COMMIT_DECIDED;
    *error = *commit->error;
    return applied || !breaks_transaction(error);
}

typedef struct {
    Append *appends;
    bool accepted;
} BoundCommit;

static CommitStatus bind_shared(WriterCache *cache, const Batch *batch, Commit *commit, BoundCommit *bound)
{
    CommitContext context;

    context_begin(&context, cache, commit, &batch->state.head, batch->state.head.id);
    bound->appends = ARENA_ARRAY(cache->arena, Append, commit->request->operations.count);
    for (size_t i = 0; i < commit->request->operations.count; i++) {
        const Operation *operation = &commit->request->operations.items[i];
        Append *append = &bound->appends[i];
        size_t deferred_before = context.deferred_count;

        context_begin_operation(&context, i);
        if (!authorize_operation(&context, operation, commit->error) ||
            !operation_type(operation)->bind(&context, operation, append, commit->error)) {
            if (context.deferred_count > deferred_before)
                continue;
            /* The group shares its memory, so only a transaction of its own shows whether a commit needs too much. */
            if (commit->error->code == ERROR_TOO_LARGE && batch->count > 1 && !breaks_transaction(commit->error))
                return COMMIT_NEEDS_EXCLUSIVE;
            (void)error_under_item(commit->error, "operations", i);
            return COMMIT_DECIDED;
        }
        if (append->is_rows && append->table->inlined_table == NULL)
            return COMMIT_NEEDS_EXCLUSIVE;
    }
    if (commit->needs_parsing) {
        error_fill(commit->error, ERROR_CONFLICT, "the values have yet to be parsed");
        return COMMIT_DECIDED;
    }
    bound->accepted = true;
    return COMMIT_PENDING;
}

/* The checks that depend on the commits before this one in the group. */
static CommitStatus admit_bound(Commit *commit, BoundCommit *bound, PathCheck *check)
{
    if (!append_check_totals(bound->appends, commit->request->operations.count, commit->error))
        return COMMIT_NEEDS_EXCLUSIVE;
    for (size_t i = 0; i < commit->request->operations.count; i++) {
        if (!path_check_is_new(check, &bound->appends[i]))
            return COMMIT_NEEDS_EXCLUSIVE;
        if (!path_check_claim(check, &bound->appends[i], &bound->accepted, commit->error)) {
            (void)error_under_item(commit->error, "operations", i);
            return COMMIT_DECIDED;
        }
    }
    return COMMIT_PENDING;
}

static bool apply_bound(WriterCache *cache, Batch *batch, Commit *commit, BoundCommit *bound, Error *error)
{
    CommitContext context;

    context_begin(&context, cache, commit, &batch->newest, batch->state.head.id);
    for (size_t i = 0; i < commit->request->operations.count; i++) {
        context_begin_operation(&context, i);
        append_apply(&context, &bound->appends[i]);
    }
    return finish(batch, &context, error);
}

static bool apply_shared(WriterCache *cache, Batch *batch, Error *error)
{
    BoundCommit *bound = ARENA_ARRAY(cache->arena, BoundCommit, batch->count);
    PathCheck check = {.cache = cache, .optimistic = batch->optimistic};

    db_limit_time(cache->db, batch->timeout_seconds);
    for (size_t i = 0; i < batch->count; i++) {
        Commit *commit = batch->commits[i];

        if (batch->statuses[i] != COMMIT_PENDING)
            continue;
        batch->statuses[i] = bind_shared(cache, batch, commit, &bound[i]);
        if (batch->statuses[i] == COMMIT_DECIDED && breaks_transaction(commit->error)) {
            *error = *commit->error;
            return false;
        }
        for (size_t j = 0; bound[i].accepted && j < commit->request->operations.count; j++)
            path_check_add(&check, &bound[i].appends[j]);
    }
    bool applied = path_check_load(&check, error);

    for (size_t i = 0; applied && i < batch->count; i++) {
        if (batch->statuses[i] != COMMIT_PENDING)
            continue;
        batch->statuses[i] = admit_bound(batch->commits[i], &bound[i], &check);
        bound[i].accepted = batch->statuses[i] == COMMIT_PENDING;
        if (!bound[i].accepted)
            continue;
        batch->statuses[i] = COMMIT_DECIDED;
        applied = apply_bound(cache, batch, batch->commits[i], &bound[i], error);
    }
    path_check_free(&check);
    return applied;
}

bool batch_apply(WriterCache *cache, Batch *batch, Error *error)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->statuses[i] == COMMIT_PENDING &&
            !check_header(cache, batch, batch->commits[i], ids_contain(&batch->ambiguous_bases, (int64_t)i)))
            batch->statuses[i] = COMMIT_DECIDED;
    }
    if (batch->exclusive ? batch->statuses[0] == COMMIT_PENDING && !apply_exclusive(cache, batch, error)
                         : !apply_shared(cache, batch, error))
        return false;
    for (size_t i = 0; batch->writes && i < cache->edited.count; i++)
        stats_write(cache, cache->edited.items[i]);
    /*
     * Anything but an append can wait for rows that another writer has locked. The time limit ends once COMMIT is
     * queued, so such statements are flushed before that.
     */
    return !batch->writes || !batch->exclusive || batch->commits[0]->only_appends || db_flush(cache->db, error);
}
