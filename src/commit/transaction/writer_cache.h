/*
 * The tables that the committer is writing to, as its open transaction sees them: each with its definition, its inlined
 * table and its statistics. They are kept from one transaction to the next, so a steady stream of appends reads
 * nothing. Only the committer's thread changes the cache.
 */
#ifndef TARN_COMMIT_TRANSACTION_WRITER_CACHE_H
#define TARN_COMMIT_TRANSACTION_WRITER_CACHE_H

#include <uthash.h>

#include "commit/columns/column_cache.h"
#include "commit/prepare/recent_tables.h"
#include "commit/transaction/commit.h"
#include "tarn/base/memory.h"

typedef struct StatsEdit StatsEdit;
typedef struct RecentLog RecentLog;

typedef struct CachedTable {
    SharedTable *definition; /* this struct lives in its arena */
    Table table;             /* a copy of the definition's */
    bool has_inlined_tables;
    bool has_inlined_deletes;  /* false also while nobody has looked */
    const char *inlined_table; /* the one with the table's present layout, or NULL */
    Arena *stats_arena;        /* NULL until `stats` has been read */
    TableStats stats;
    StatsEdit *edit; /* changes to `stats` that are not written yet */
    struct CachedTable *next_retired;
    UT_hash_handle hh;
} CachedTable;

typedef struct {
    /* These never change, so any thread may use them. */
    Database *database;
    Planner *planner;
    const Storage *storage;
    const DuckdbOptions *duckdb;
    Ownership *ownership;
    RecentTables *recent_tables;
    ColumnCache *columns;
    SharedBudget *values_memory; /* for the parsed values of all commits that are waiting */

    DbConnection *db; /* borrowed for each of the committer's turns */
    CommitterMetrics metrics;

    /* The open transaction. */
    Arena *arena;
    Snapshot head; /* the newest snapshot when it began */
    /* For checking `reads`. Each is NULL until it is needed. */
    SnapshotRequest *followed;
    RecentLog *log;

    /* What the last transaction left. */
    Snapshot known;        /* the head that `tables` describe */
    bool undisturbed;      /* it was a group, and no other writer came before it */
    bool requires_message; /* as last read */
    int64_t clock_offset;  /* from the monotonic clock to the database's, erring towards the past */

    /* Repairs of the catalog. */
    Snapshot repaired;           /* the head up to which the catalog needs no repair */
    const char *repaired_format; /* the lake's at that time */
    int64_t next_repair;         /* on the monotonic clock, after a failed one */
    bool watches_expiry;         /* a schema that a table has left may have been dropped */
    int64_t next_watch;          /* on the monotonic clock */

    CachedTable *tables;
    CachedTable *retired; /* out of date, but perhaps still pointed to */
    VECTOR(CachedTable *) edited;
} WriterCache;

/* For other threads, which may use only the members that never change. */
const WriterCache *committer_cache(const Committer *committer);

/* Drops what others may have changed on the way to `head`. */
void writer_cache_begin(WriterCache *cache, const Snapshot *head);
/* `head` is the newest snapshot after a successful transaction, and NULL after a failed one. */
void writer_cache_end(WriterCache *cache, const Snapshot *head);

/* Whether another writer has changed definitions or the format since the last repair. */
bool writer_cache_needs_repair(const WriterCache *cache, const Snapshot *head);
/* Repairs what DuckDB has left out or broken, in transactions of its own. After a failure a later call tries again. */
void writer_cache_repair_catalog(WriterCache *cache);
/* The same for what DuckDB's expiry breaks, which makes no snapshot. It looks at most once a second. */
void writer_cache_watch_expiry(WriterCache *cache);

/* The table with this name at `snapshot`, which is the head or the one being written. Its statistics are loaded. */
bool writer_cache_find_table(WriterCache *cache, const ObjectName *name, int64_t snapshot, CachedTable **table,
                             Error *error);
/* Call it after changing a table's definition. The next find reads it again; old pointers last until the end. */
void writer_cache_retire(WriterCache *cache, CachedTable *table);

#endif
