/*
 * Committing, and finding a commit by its idempotency key. A call that takes a CommitAnswer does not wait for I/O, and
 * no thread waits for it: the answer arrives through a work item.
 */
#ifndef TARN_CATALOG_COMMIT_H
#define TARN_CATALOG_COMMIT_H

#include "tarn/catalog.h"
#include "tarn/lake/commit/request.h"

/* It must not move until `done` has run, which may be before the call returns. */
typedef struct {
    /* Set by the front end. `done` may run on the committer's thread, so it must be quick. */
    WorkItem done;
    Error *error;
    /* Set by the catalog. */
    const CommitResult *result; /* NULL if `error` is filled */
    RefusalScope refusal_scope; /* with an error */
} CommitAnswer;

/*
 * Applies all of the request's operations in one snapshot, or none. With `may_block` the calling thread is a worker,
 * and prepares the commit itself. A replayed result is given only to a caller who may read every object in it.
 */
void catalog_commit(const CatalogSession *session, const CommitRequest *request, bool may_block, CommitAnswer *answer);

/*
 * Finds the result of the caller's commit with that key. The error commit_not_found is final: no commit with the key
 * that any replica has received so far can land afterwards.
 */
void catalog_find_commit(const CatalogSession *session, const char *key, CommitAnswer *answer);

/* The commits with that key and a receipt that have landed so far. It blocks, and stops no commit in progress. */
bool catalog_list_runs(const CatalogSession *session, const char *key, CommitResults *runs, Error *error);

#endif
