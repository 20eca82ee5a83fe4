/* One attempt at the expire job. */
#ifndef TARN_MAINTAIN_EXPIRE_EXPIRE_H
#define TARN_MAINTAIN_EXPIRE_EXPIRE_H

#include "retention.h"

typedef struct {
    RunningJob *run;
    DbConnection *db;
    Arena *arena; /* of one batch */
    KeptSnapshots kept;
    RetentionHolds holds;
    int64_t seen_by_all;
    int64_t cursor; /* the first snapshot that has not been judged */
    bool is_busy;   /* the last batch had something to remove */
} Expiry;

/* expire_snapshots.c */
/* Fills `kept`, also in a dry run. */
bool expire_snapshots(Expiry *expiry, Error *error);

#endif
