/* Handing a commit to its lake's committer, counting the outcome, and deciding who may see a replayed result. */
#include "tarn/catalog/commit.h"

#include "catalog/lake.h"
#include "catalog/rows/uploads.h"
#include "tarn/commit/idempotency.h"
#include "tarn/commit/rights.h"

typedef struct {
    const CatalogSession *session;
    CommitAnswer *answer;
    CommitSubmission submission;
} PendingCommit;

static CommitOutcome outcome_of(const CommitSubmission *submission)
{
    if (submission->result != NULL)
        return submission->result->is_replay ? OUTCOME_REPLAYED : OUTCOME_COMMITTED;
    switch (submission->error->code) {
    case ERROR_CONFLICT:
        return OUTCOME_CONFLICT;
    case ERROR_COMMIT_UNKNOWN:
        return OUTCOME_UNKNOWN;
    case ERROR_INTERNAL:
    case ERROR_UNAVAILABLE:
        return OUTCOME_FAILED;
    default:
        return OUTCOME_REFUSED;
    }
}

static bool check_readable(const CatalogSession *session, const CommitResult *result, Error *error)
{
    DbConnection *db;

    if (!session_borrow_db(session, &db, error))
        return false;
    bool is_readable = idempotency_check_readable(db, session->arena, session->rights, result, error);

    db_release(db);
    return is_readable;
}

static void replay_if_readable(WorkItem *item)
{
    PendingCommit *commit = CONTAINER_OF(item, PendingCommit, submission.done);
    CommitAnswer *answer = commit->answer;

    if (check_readable(commit->session, commit->submission.result, answer->error))
        answer->result = commit->submission.result;
    else if (answer->error->code != ERROR_FORBIDDEN)
        answer->error->code = ERROR_COMMIT_UNKNOWN; /* `unavailable` would say that nothing was written */
    answer->done.run(&answer->done);
}

static bool passes_grants(const CommitRequest *request)
{
    VECTOR_EACH (operation, &request->operations) {
        if (operation->kind == OP_CREATE_TABLE && operation->create_table.keeps_grants)
            return true;
    }
    return false;
}

/* Runs on the committer's thread. */
static void on_decided(WorkItem *item)
{
    PendingCommit *commit = CONTAINER_OF(item, PendingCommit, submission.done);
    const CommitResult *result = commit->submission.result;
    CommitAnswer *answer = commit->answer;

    commit->session->lake->counters.commits[outcome_of(&commit->submission)]++;
    if (commit->session->lake->grant_cache != NULL && passes_grants(commit->submission.request))
        grant_cache_invalidate(commit->session->lake->grant_cache);
    VECTOR_EACH (operation, &commit->submission.request->operations) {
        if (operation->kind == OP_SET_OPTION)
            inlining_forget(&commit->session->catalog->uploads->inlining);
    }
    if (result != NULL && result->is_replay && !rights_cover_lake(commit->session->rights, LEVEL_READ)) {
        item->run = replay_if_readable;
        catalog_submit(commit->session, item);
        return;
    }
    answer->result = result;
    answer->refusal_scope = commit->submission.refusal_scope;
    answer->done.run(&answer->done);
}

void catalog_commit(const CatalogSession *session, const CommitRequest *request, bool may_block, CommitAnswer *answer)
{
    answer->result = NULL;
    answer->refusal_scope = REFUSAL_OF_THIS_COPY;
    if (!catalog_check_writable(session, answer->error) ||
        !commit_check_writer(session->arena, session->rights, request, answer->error)) {
        answer->done.run(&answer->done);
        return;
    }
    PendingCommit *commit = ARENA_NEW(session->arena, PendingCommit);
    LakeHandle *lake = lake_hold(session->lake);

    commit->session = session;
    commit->answer = answer;
    commit->submission = (CommitSubmission){.arena = session->arena,
                                            .request = request,
                                            .rights = session->rights,
                                            .caller = session_caller_name(session),
                                            .may_block = may_block,
                                            .done.run = on_decided,
                                            .error = answer->error};
    committer_submit(lake->committer, &commit->submission);
    lake_release(lake);
}
