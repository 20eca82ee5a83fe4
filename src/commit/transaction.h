#ifndef TARN_COMMIT_TRANSACTION_H
#define TARN_COMMIT_TRANSACTION_H

#include "batch.h"

#define IGNORED_RIVAL_COUNT 8

/* What the committer remembers in order to let other writers through. */
typedef struct {
    int64_t last_look;
    char ignored[IGNORED_RIVAL_COUNT][RIVAL_NAME_SIZE]; /* transactions for which a pause was in vain */
    size_t next_ignored;
} Courtesy;

/*
 * Runs a batch until it is decided, trying again after every lost race. Then each commit has its outcome, unless its
 * verdict is VERDICT_ALONE.
 */
void transaction_run(Workspace *workspace, Courtesy *courtesy, Batch *batch);

#endif
