/*
 * Finding a commit by its key. If there is none, one may still be on its way through some replica. So the committer
 * fences the key, after which such a commit has either landed or never will, and the key is looked up once more.
 */
#include <string.h>

#include "catalog/lake.h"
#include "tarn/catalog/commit.h"
#include "tarn/commit/idempotency.h"

typedef struct {
    const CatalogSession *session;
    CommitAnswer *answer;
    KeyLookup lookup;
} PendingLookup;

static void look_up(WorkItem *item);

static void give_answer(PendingLookup *pending, const CommitResult *result)
{
    pending->answer->result = result;
    pending->answer->done.run(&pending->answer->done);
}

static bool find_result(PendingLookup *pending, const CommitResult **result, Error *error)
{
    const CatalogSession *session = pending->session;
    DbConnection *db;

    if (!session_borrow_db(session, &db, error))
        return false;
    bool succeeded =
        idempotency_find_result(db, &pending->lookup, result) &&
        (*result == NULL || idempotency_check_readable(db, session->arena, session->rights, *result, error));

    db_release(db);
    return succeeded;
}

/* Runs on the committer's thread. */
static void on_fenced(WorkItem *item)
{
    PendingLookup *pending = CONTAINER_OF(item, PendingLookup, lookup.done);

    if (!pending->lookup.is_fenced) {
        give_answer(pending, NULL);
        return;
    }
    item->run = look_up;
    catalog_submit(pending->session, item);
}

static void look_up(WorkItem *item)
{
    PendingLookup *pending = CONTAINER_OF(item, PendingLookup, lookup.done);
    LakeHandle *lake = pending->session->lake;
    const char *key = pending->lookup.asked.key;
    Error *error = pending->answer->error;
    const CommitResult *result;

    if (!find_result(pending, &result, error)) {
        give_answer(pending, NULL);
    } else if (result != NULL) {
        give_answer(pending, result);
    } else if (pending->lookup.is_fenced || strlen(key) > KEY_LENGTH_LIMIT || !database_has_keys(lake->database)) {
        error_fill(error, ERROR_COMMIT_NOT_FOUND, "no commit has landed with the key \"%s\"", key);
        give_answer(pending, NULL);
    } else if (lake_is_read_only(lake)) {
        error_fill(error, ERROR_FORBIDDEN,
                   "no commit has landed with the key \"%s\" yet, and a read-only server cannot tell whether one will",
                   key);
        error_fill_hint(error, "ask a server that takes commits");
        give_answer(pending, NULL);
    } else {
        item->run = on_fenced;
        committer_fence_key(lake_hold(lake)->committer, &pending->lookup);
        lake_release(lake);
    }
}

void catalog_find_commit(const CatalogSession *session, const char *key, CommitAnswer *answer)
{
    PendingLookup *pending = ARENA_NEW(session->arena, PendingLookup);

    pending->session = session;
    pending->answer = answer;
    pending->lookup = (KeyLookup){
        .arena = session->arena,
        .asked = {.key = key, .caller = session_caller_name(session), .rights = session->rights},
        .done.run = look_up,
        .error = answer->error,
    };
    answer->refusal_scope = REFUSAL_OF_THIS_COPY;
    catalog_submit(session, &pending->lookup.done);
}

bool catalog_list_runs(const CatalogSession *session, const char *key, CommitResults *runs, Error *error)
{
    KeyLookup lookup = {.arena = session->arena,
                        .asked = {.key = key, .caller = session_caller_name(session), .rights = session->rights},
                        .error = error};
    DbConnection *db;

    *runs = (CommitResults){0};
    if (!session_borrow_db(session, &db, error))
        return false;
    bool listed = idempotency_list_runs(db, &lookup, runs);

    db_release(db);
    return listed;
}
