#ifndef TARN_COMMIT_TRANSACTION_TRANSACTION_H
#define TARN_COMMIT_TRANSACTION_TRANSACTION_H

#include "batch.h"

#define IGNORED_WRITER_COUNT 8

/* What the committer remembers in order to let other writers through. */
typedef struct {
    int64_t last_poll;
    char ignored[IGNORED_WRITER_COUNT][WRITER_NAME_SIZE]; /* transactions for which a pause was in vain */
    size_t next_ignored;
} DuckdbBackoff;

/*
 * Runs a batch until it is decided, trying again after every lost race. Then each commit has its outcome, unless its
 * verdict is COMMIT_NEEDS_EXCLUSIVE.
 */
void transaction_run(WriterCache *cache, DuckdbBackoff *backoff, Batch *batch);

#endif
