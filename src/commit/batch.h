/* One transaction's worth of commits. */
#ifndef TARN_COMMIT_BATCH_H
#define TARN_COMMIT_BATCH_H

#include "draft.h"

typedef enum {
    VERDICT_OPEN,
    VERDICT_ANSWERED, /* its reply or its error stands if the transaction ends well */
    VERDICT_ALONE,    /* it needs a transaction of its own */
} Verdict;

typedef struct {
    Commit **commits;
    Verdict *verdicts;
    size_t count;
    bool alone;              /* one commit, which may do anything; otherwise appends only */
    int64_t timeout_seconds; /* of each attempt, once it has the lock */
    WriteState state;
    CommitRecords records; /* those under its keys, unless it is presumed */
    KeyMisses misses;
    IdList doubtful; /* the positions of the commits whose base may have been lost */
    bool presumed;   /* nothing was read; PostgreSQL checks `state`, the keys and the paths along with the writes */
    Snapshot newest; /* the last snapshot that the batch has made, or the head */
    bool writes;
    bool needs_gap; /* snapshots were lost, and nothing may be written before tarn/store/history.h has dealt with it */
} Batch;

/* Whether a commit can share a transaction. */
bool batch_can_share(const Commit *commit);
/*
 * Checks each open commit and queues what it writes, inside a transaction that holds the writers' lock. False if the
 * transaction itself has failed.
 */
bool batch_apply(Workspace *workspace, Batch *batch, Error *error);

#endif
