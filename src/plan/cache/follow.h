/*
 * Reading the lake's head, together with the changes that lead to it, and invalidating what those make stale. Whoever
 * wants to use the cache at some head must have read that head through these functions.
 */
#ifndef TARN_PLAN_CACHE_FOLLOW_H
#define TARN_PLAN_CACHE_FOLLOW_H

#include "cache.h"

/*
 * Flushes `db` with one more query, for the head, and invalidates what has changed up to it. `epoch` is
 * the one that the head belongs to.
 */
bool follow_head(Planner *planner, DbConnection *db, Snapshot *head, uint64_t *epoch, Error *error);

typedef struct {
    Planner *planner;
    DbConnection *db;
    Arena *arena;
    KnownHead known;
    HeadUpdate update;
} HeadQuery;

/* The same in two steps, which leave the head in `query->update`. In a transaction it must be the first query. */
void follow_queue_head(Planner *planner, DbConnection *db, Arena *arena, HeadQuery *query);
bool follow_await_head(HeadQuery *query, uint64_t *epoch, Error *error);

#endif
