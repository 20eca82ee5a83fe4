/* The cache of definitions and indexes, and what is known to have changed since each was read. */
#ifndef TARN_PLAN_CACHE_CACHE_H
#define TARN_PLAN_CACHE_CACHE_H

#include <uthash.h>

#include "plan/index/index.h"
#include "tarn/base/thread.h"

typedef struct Entry {
    int64_t table_id;
    Planner *planner;
    int64_t invalidations[STALENESS_BITS]; /* for each kind of staleness, the newest snapshot that caused it */
    Definition *definition;
    TableIndex *index;
    size_t pins;
    bool loading;
    int64_t too_large_until; /* on the monotonic clock */
    size_t too_many_columns;
    WorkItem *parked;
    struct Entry *prev, *next; /* the cache's list, coldest first */
    UT_hash_handle hh;
} Entry;

struct Cache {
    pthread_mutex_t mutex;  /* guards all entries, and the planners' fields below */
    pthread_cond_t changed; /* a load or a streaming plan has ended */
    atomic_size_t used;
    size_t limit;
    Entry *entries;
};

typedef struct NameHint NameHint;
typedef struct Follower Follower;

/* How far the marks of a planner's entries reach. */
typedef struct {
    int64_t id, time; /* `id` is NONE until the epoch's first head has been read */
    uint64_t epoch;   /* grows when the database goes back in time */
} KnownHead;

struct Planner {
    Cache *cache;
    Database *database;
    Pool *pool;
    Follower *follower;
    atomic_uint_fast64_t load_sequence;
    atomic_int streaming_plans;
    KnownHead known;
    int64_t newest_definition_change; /* the last snapshot, up to `known`, that may have changed any definition */
    Entry *entries;
    NameHint *hints;
};

/* ---- Without blocking. Each returns a new reference, or NULL. ---- */

/* The table that last had this name, if its definition is complete up to snapshot `head`. It may have another now. */
Definition *cache_find_definition(Planner *planner, const char *lower_name, int64_t head);
Definition *cache_find_definition_by_id(Planner *planner, int64_t table_id, int64_t head);
TableIndex *cache_find_index(Planner *planner, int64_t table_id, int64_t head);
void cache_note_name(Planner *planner, const char *lower_name, int64_t table_id);

/* ---- Marks ---- */

typedef struct {
    int64_t table_id; /* NONE for every table */
    int64_t snapshot;
    unsigned stale;
} Invalidation;

typedef VECTOR(Invalidation) Invalidations;

/* Its `id` is NONE while nothing is cached, since the changes that follow it would then be read for nothing. */
KnownHead cache_known_head(Planner *planner);
/* Records what happened from `since` to `head`. False if the database has gone back in time since `since` was taken. */
bool cache_advance(Planner *planner, KnownHead since, const Snapshot *head, const Invalidations *invalidations);
/* Drops everything, because ids that were known now mean something else. */
void cache_start_epoch(Planner *planner, KnownHead since);
/* Counts down `streaming_plans`. The planner may be freed as soon as this returns. */
void cache_end_streaming_plan(Planner *planner);
/* Waits until the closed plans have given their connections back, and drops the planner's entries. */
void cache_remove_planner(Planner *planner);

/* ---- Loading ---- */

/* While it is pinned, an entry stays and collects marks. */
Entry *cache_pin(Planner *planner, int64_t table_id);
void cache_unpin(Entry *entry);
/* Becomes the entry's one loader. Otherwise parks `resume`, or with NULL waits for the other loader, and is false. */
bool cache_begin_load(Entry *entry, WorkItem *resume);
void cache_end_load(Entry *entry);

typedef struct {
    Definition *definition; /* NULL unless it is current */
    TableIndex *index;
    unsigned stale; /* of the index */
} CachedState;

/* New references to what the entry holds, for a load at snapshot `head`. */
CachedState cache_read_state(Entry *entry, int64_t head);
/* Either may be NULL. Ignored if the epoch has passed. */
void cache_install(Entry *entry, uint64_t epoch, Definition *definition, TableIndex *index);
/* Evicts other tables, coldest first, until the budget holds. False if that is not enough. */
bool cache_make_room(Entry *entry);
void cache_drop_index(Entry *entry);
/* For a while, plans of the table that need this many columns or more are streamed without trying to load it. */
void cache_note_too_large(Entry *entry, size_t column_count);
bool cache_is_too_large(Entry *entry, size_t column_count);

#endif
