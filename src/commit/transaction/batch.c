#include "batch.h"

#include "authorize.h"
#include "commit/paths/paths.h"
#include "idempotency.h"
#include "prepare.h"
#include "tarn/db/history.h"

static bool only_appends(const Commit *commit)
{
    VECTOR_EACH (operation, &commit->request->operations) {
        if ((operation->kind != OP_APPEND_FILES && operation->kind != OP_INSERT_ROWS) || operation->row_ids.count > 0)
            return false;
    }
    return true;
}

bool batch_can_share(const Commit *commit)
{
    return only_appends(commit) && !commit_needs_preparing(commit);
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
        OperationKind kind = commit->request->operations.items[i].kind;

        if (kind == OP_APPEND_FILES || kind == OP_ADD_DELETE_FILES || kind == OP_RESTORE_TABLE || kind == OP_REWRITE)
            return ownership_check(cache->ownership, commit->error) || error_under_item(commit->error, "operations", i);
    }
    return true;
}

static bool check_header(const WriterCache *cache, const Batch *batch, Commit *commit, bool is_doubtful)
{
    commit->needs_preparing_again = false;
    if (commit->prepare_failed || !check_may_add_files(cache, commit))
        return false;
    if (is_doubtful || (commit->request->base_time != 0 && commit->request->base_snapshot > batch->state.head.id)) {
        (void)snapshot_refuse_doubtful(commit->request->base_snapshot, commit->request->base_time != 0, commit->error);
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

static bool apply_exclusive(WriterCache *cache, Batch *batch, Error *error)
{
    Commit *commit = batch->commits[0];
    CommitContext context;

    context_begin(&context, cache, commit, &batch->newest, batch->newest.id + 1);
    db_claim_snapshot(cache->db, context.next.id);
    bool is_claimed = db_flush(cache->db, commit->error);

    db_limit_time(cache->db, batch->timeout_seconds);
    bool applied = is_claimed && context_check_requirements(&context, commit->error) &&
                   context_check_reads(&context, commit->error) && context_apply_all(&context, commit->error) &&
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
        Append *append = &bound->appends[i];

        if (!authorize_operation(&context, &commit->request->operations.items[i], commit->error) ||
            !append_bind(&context, &commit->request->operations.items[i], append, commit->error)) {
            /* The group shares its memory, so only running alone shows who needs too much. */
            if (commit->error->code == ERROR_TOO_LARGE && batch->count > 1 && !breaks_transaction(commit->error))
                return COMMIT_NEEDS_EXCLUSIVE;
            (void)error_under_item(commit->error, "operations", i);
            return COMMIT_DECIDED;
        }
        if (append->is_rows && append->table->inlined_table == NULL)
            return COMMIT_NEEDS_EXCLUSIVE;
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
            !check_header(cache, batch, batch->commits[i], ids_contain(&batch->doubtful, (int64_t)i)))
            batch->statuses[i] = COMMIT_DECIDED;
    }
    if (batch->exclusive ? batch->statuses[0] == COMMIT_PENDING && !apply_exclusive(cache, batch, error)
                         : !apply_shared(cache, batch, error))
        return false;
    for (size_t i = 0; batch->writes && i < cache->edited.count; i++)
        stats_write(cache, cache->edited.items[i]);
    /* Other writes can wait for rows that a concurrent writer has locked, and the time limit ends where COMMIT is
     * queued. */
    return !batch->writes || !batch->exclusive || only_appends(batch->commits[0]) || db_flush(cache->db, error);
}
