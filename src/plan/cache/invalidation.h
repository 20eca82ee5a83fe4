/* What the lake's log of changes makes stale in the cache. No I/O. */
#ifndef TARN_PLAN_CACHE_INVALIDATION_H
#define TARN_PLAN_CACHE_INVALIDATION_H

#include "tarn/db.h"

typedef struct {
    int64_t table_id; /* NONE for every table */
    int64_t snapshot;
    unsigned stale; /* a set of Staleness */
} Invalidation;

typedef VECTOR(Invalidation) Invalidations;

/* Adds to `invalidations`. Returns whether a table was created or renamed, for which the log has no id. */
bool invalidations_from_log(Arena *arena, const ChangeLog *log, Invalidations *invalidations);

#endif
