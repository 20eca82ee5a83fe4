/* Running a batch as one transaction, and again if it loses a race against another writer. */
#ifndef TARN_COMMIT_TRANSACTION_TRANSACTION_H
#define TARN_COMMIT_TRANSACTION_TRANSACTION_H

#include "batch.h"

#define IGNORED_WRITER_COUNT 8

/* What the committer remembers in order to let other writers through. */
typedef struct {
    int64_t last_poll;
    char ignored[IGNORED_WRITER_COUNT][WRITER_NAME_SIZE]; /* transactions that did not commit during a pause */
    size_t next_ignored;
} DuckdbBackoff;

/*
 * Runs a batch until it is decided, trying again after every lost race. Then each commit has its outcome, unless its
 * status is COMMIT_NEEDS_EXCLUSIVE.
 */
void transaction_run(WriterCache *cache, DuckdbBackoff *backoff, Batch *batch);

#endif
