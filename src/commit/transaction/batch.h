/*
 * The commits of one transaction: either a group that only appends and deletes rows, or one exclusive commit that may
 * do anything.
 */
#ifndef TARN_COMMIT_TRANSACTION_BATCH_H
#define TARN_COMMIT_TRANSACTION_BATCH_H

#include "context.h"

typedef enum {
    COMMIT_PENDING,
    COMMIT_DECIDED,         /* its result or its error stands if the transaction ends well */
    COMMIT_NEEDS_EXCLUSIVE, /* it needs a transaction of its own */
} CommitStatus;

typedef struct {
    Commit **commits;
    CommitStatus *statuses;
    size_t count;
    bool exclusive;             /* one commit, which may do anything; otherwise a group */
    bool reads_rows;            /* it is exclusive, or one of its commits deletes rows or has `reads` */
    int64_t timeout_seconds;    /* of each attempt, once it has the lock */
    DbConnection *committer_db; /* set aside while a staged commit runs on its own connection; else NULL */
    WriteState state;
    CommitRecords records; /* those under its keys, unless it is optimistic */
    KeyMisses misses;
    IdList ambiguous_bases; /* the positions of the commits whose base may have been lost */
    bool optimistic; /* nothing was read; PostgreSQL checks `state`, the keys and the paths along with the writes */
    Snapshot newest; /* the last snapshot that the batch has made, or the head */
    bool writes;
    bool needs_gap; /* snapshots were lost, and nothing may be written before tarn/db/history.h has dealt with it */
} Batch;

/* Sets what follows from a new commit's request: `can_share` and the three members after it. */
void batch_classify(Commit *commit);
/* Whether the commit can join a group now. */
bool batch_can_share(const Commit *commit);
/*
 * Checks each open commit and queues what it writes, inside a transaction that holds the writers' lock. False if the
 * transaction itself has failed.
 */
bool batch_apply(WriterCache *cache, Batch *batch, Error *error);

/* ---- For group.c ---- */

/* Whether an error is the database's rather than the commit's, in which case the transaction is of no more use. */
bool batch_is_broken_by(const Error *error);
/* Makes the batch's next snapshot of a commit whose operations have been applied. */
bool batch_finish_commit(Batch *batch, CommitContext *context, Error *error);

#endif
