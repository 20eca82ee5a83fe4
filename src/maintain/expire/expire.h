/*
 * One attempt at the expire job. It first decides which snapshots stay and removes the others (snapshots.c). It then
 * removes the files' entries, definitions and inlined rows that no kept snapshot has (expire.c).
 */
#ifndef TARN_MAINTAIN_EXPIRE_EXPIRE_H
#define TARN_MAINTAIN_EXPIRE_EXPIRE_H

#include "kept_snapshots.h"
#include "retention.h"

typedef struct {
    RunningJob *run;
    DbConnection *db;
    Arena *arena; /* of one batch */
    KeptSnapshots kept;
    RetentionHolds holds;
    int64_t seen_by_all; /* as in OtherClients */
    int64_t cursor;      /* the first snapshot that has not been classified */
    bool has_expirable;  /* the last batch had something to remove, so the next is read under the writers' lock */
} Expiry;

/* Fills `kept`, also in a dry run. */
bool expire_snapshots(Expiry *expiry, Error *error);

#endif
