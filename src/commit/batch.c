#include "batch.h"

#include "authorize.h"
#include "keys.h"
#include "paths.h"
#include "tarn/store/history.h"

static bool only_appends(const Commit *commit)
{
    VECTOR_EACH (operation, &commit->operations) {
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
    return error->sqlstate[0] != '\0' || error->code == ERROR_UNAVAILABLE;
}

/* In another lake's data path, a new file would be an orphan to that lake. */
static bool check_may_add_files(const Workspace *workspace, const Commit *commit)
{
    for (size_t i = 0; i < commit->operations.count; i++) {
        OperationKind kind = commit->operations.items[i].kind;

        if (kind == OP_APPEND_FILES || kind == OP_ADD_DELETE_FILES || kind == OP_RESTORE_TABLE || kind == OP_REWRITE)
            return ownership_check(workspace->ownership, commit->error) ||
                   error_under_item(commit->error, "operations", i);
    }
    return true;
}

static bool check_header(const Workspace *workspace, const Batch *batch, Commit *commit, bool is_doubtful)
{
    commit->needs_preparing_again = false;
    if (commit->prepare_failed || !check_may_add_files(workspace, commit))
        return false;
    if (is_doubtful || (commit->base_time != 0 && commit->base_snapshot > batch->state.head.id))
        return snapshot_refuse_doubtful(commit->base_snapshot, commit->base_time != 0, commit->error) ||
               error_under_key(commit->error, "base_snapshot");
    if (commit->base_snapshot > batch->state.head.id) {
        error_fill(commit->error, ERROR_SNAPSHOT_NOT_FOUND, "there is no snapshot %" PRId64 "; the newest is %" PRId64,
                   commit->base_snapshot, batch->state.head.id);
        return error_under_key(commit->error, "base_snapshot");
    }
    if (batch->state.requires_message && (commit->note.message == NULL || commit->note.message[0] == '\0')) {
        error_fill(commit->error, ERROR_INVALID_REQUEST,
                   "this lake has require_commit_message set, and the commit has no message");
        return error_under_key(commit->error, "message");
    }
    return true;
}

/* Each snapshot of a group gets a microsecond of its own, so that a timestamp can name it. */
static bool finish(Batch *batch, Draft *draft, Error *error)
{
    if (!draft_finish(draft, batch->state.now + batch->newest.id - batch->state.head.id, error))
        return false;
    batch->newest = draft->next;
    batch->writes = true;
    return true;
}

static bool apply_alone(Workspace *workspace, Batch *batch, Error *error)
{
    Commit *commit = batch->commits[0];
    Draft draft;

    draft_begin(&draft, workspace, commit, &batch->newest, batch->newest.id + 1);
    store_claim_snapshot(workspace->store, draft.next.id);
    bool is_claimed = store_flush(workspace->store, commit->error);

    store_limit_time(workspace->store, batch->timeout_seconds);
    bool applied = is_claimed && draft_check_requirements(&draft, commit->error) &&
                   draft_check_reads(&draft, commit->error) && draft_apply_all(&draft, commit->error) &&
                   finish(batch, &draft, commit->error) && keys_check_alone(workspace, batch, commit->error);

    if (!applied) {
        commit->reply = NULL;
        batch->writes = false;
    }
    draft_free(&draft);
    batch->verdicts[0] = VERDICT_ANSWERED;
    *error = *commit->error;
    return applied || !breaks_transaction(error);
}

typedef struct {
    Append *appends;
    bool accepted;
} Bound;

static Verdict bind_shared(Workspace *workspace, const Batch *batch, Commit *commit, Bound *bound)
{
    Draft draft;

    draft_begin(&draft, workspace, commit, &batch->state.head, batch->state.head.id);
    bound->appends = ARENA_ARRAY(workspace->arena, Append, commit->operations.count);
    for (size_t i = 0; i < commit->operations.count; i++) {
        Append *append = &bound->appends[i];

        if (!authorize_operation(&draft, &commit->operations.items[i], commit->error) ||
            !append_bind(&draft, &commit->operations.items[i], append, commit->error)) {
            /* The group shares its memory, so only running alone shows who needs too much. */
            if (commit->error->code == ERROR_TOO_LARGE && batch->count > 1 && !breaks_transaction(commit->error))
                return VERDICT_ALONE;
            (void)error_under_item(commit->error, "operations", i);
            return VERDICT_ANSWERED;
        }
        if (append->is_rows && append->table->inlined_table == NULL)
            return VERDICT_ALONE;
    }
    bound->accepted = true;
    return VERDICT_OPEN;
}

/* The checks that depend on the commits before this one in the group. */
static Verdict admit_bound(Commit *commit, Bound *bound, PathCheck *check)
{
    if (!append_check_totals(bound->appends, commit->operations.count, commit->error))
        return VERDICT_ALONE;
    for (size_t i = 0; i < commit->operations.count; i++) {
        if (!path_check_is_new(check, &bound->appends[i]))
            return VERDICT_ALONE;
        if (!path_check_claim(check, &bound->appends[i], &bound->accepted, commit->error)) {
            (void)error_under_item(commit->error, "operations", i);
            return VERDICT_ANSWERED;
        }
    }
    return VERDICT_OPEN;
}

static bool apply_bound(Workspace *workspace, Batch *batch, Commit *commit, Bound *bound, Error *error)
{
    Draft draft;

    draft_begin(&draft, workspace, commit, &batch->newest, batch->state.head.id);
    for (size_t i = 0; i < commit->operations.count; i++) {
        writer_begin_object(&draft.result);
        append_apply(&draft, &bound->appends[i]);
        writer_end_object(&draft.result);
    }
    bool finished = finish(batch, &draft, error);

    draft_free(&draft);
    return finished;
}

static bool apply_shared(Workspace *workspace, Batch *batch, Error *error)
{
    Bound *bound = ARENA_ARRAY(workspace->arena, Bound, batch->count);
    PathCheck check = {.workspace = workspace, .presumed = batch->presumed};

    store_limit_time(workspace->store, batch->timeout_seconds);
    for (size_t i = 0; i < batch->count; i++) {
        Commit *commit = batch->commits[i];

        if (batch->verdicts[i] != VERDICT_OPEN)
            continue;
        batch->verdicts[i] = bind_shared(workspace, batch, commit, &bound[i]);
        if (batch->verdicts[i] == VERDICT_ANSWERED && breaks_transaction(commit->error)) {
            *error = *commit->error;
            return false;
        }
        for (size_t j = 0; bound[i].accepted && j < commit->operations.count; j++)
            path_check_add(&check, &bound[i].appends[j]);
    }
    bool applied = path_check_load(&check, error);

    for (size_t i = 0; applied && i < batch->count; i++) {
        if (batch->verdicts[i] != VERDICT_OPEN)
            continue;
        batch->verdicts[i] = admit_bound(batch->commits[i], &bound[i], &check);
        bound[i].accepted = batch->verdicts[i] == VERDICT_OPEN;
        if (!bound[i].accepted)
            continue;
        batch->verdicts[i] = VERDICT_ANSWERED;
        applied = apply_bound(workspace, batch, batch->commits[i], &bound[i], error);
    }
    path_check_free(&check);
    return applied;
}

bool batch_apply(Workspace *workspace, Batch *batch, Error *error)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->verdicts[i] == VERDICT_OPEN &&
            !check_header(workspace, batch, batch->commits[i], ids_contain(&batch->doubtful, (int64_t)i)))
            batch->verdicts[i] = VERDICT_ANSWERED;
    }
    if (batch->alone ? batch->verdicts[0] == VERDICT_OPEN && !apply_alone(workspace, batch, error)
                     : !apply_shared(workspace, batch, error))
        return false;
    for (size_t i = 0; batch->writes && i < workspace->edited.count; i++)
        stats_write(workspace, workspace->edited.items[i]);
    /* Other writes can wait for rows that a rival has locked, and the time limit ends where COMMIT is queued. */
    return !batch->writes || !batch->alone || only_appends(batch->commits[0]) || store_flush(workspace->store, error);
}
