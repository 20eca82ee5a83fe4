/* The tables that the committer has at hand, as they are in its open transaction. */
#ifndef TARN_COMMIT_WORKSPACE_H
#define TARN_COMMIT_WORKSPACE_H

#include <uthash.h>

#include "tarn/commit.h"

typedef struct StatsEdit StatsEdit;

typedef struct WorkTable {
    Arena *arena;
    const char *lower_name;
    TableHistory history;
    Table table;
    bool has_inlined_tables;
    const char *inlined_table; /* the one with the table's present layout, or NULL */
    Arena *stats_arena;        /* NULL until `stats` has been read */
    TableStats stats;
    StatsEdit *edit; /* changes to `stats` that are not written yet */
    struct WorkTable *next_retired;
    UT_hash_handle hh;
} WorkTable;

typedef struct {
    Database *database;
    Planner *planner;
    const Storage *storage;
    Store *store;
    Arena *arena;              /* for one transaction */
    Snapshot known;            /* the head that `tables` describe */
    bool undisturbed;          /* the last transaction was a group, and no other writer came before it */
    bool requires_message;     /* as last read */
    int64_t clock_offset;      /* from the monotonic clock to the database's, erring towards the past */
    Snapshot mended;           /* the head up to which the catalog needs no repair */
    const char *mended_format; /* the lake's at that time */
    int64_t next_repair;       /* on the monotonic clock, after a failed one */
    const DuckdbOptions *duckdb;
    Ownership *ownership;
    CommitterMetrics metrics;
    WorkTable *tables;
    WorkTable *retired; /* out of date, but perhaps still pointed to */
    VECTOR(WorkTable *) edited;
} Workspace;

/* Drops what others may have changed on the way to `head`. */
void workspace_begin(Workspace *workspace, const Snapshot *head);
/* `head` is the newest snapshot after a successful transaction, and NULL after a failed one. */
void workspace_end(Workspace *workspace, const Snapshot *head);

/* Whether another writer has changed definitions or the format since the last repair. */
bool workspace_needs_repair(const Workspace *workspace, const Snapshot *head);
/* Repairs what DuckDB has left out or broken, in transactions of its own. After a failure a later call tries again. */
void workspace_repair_catalog(Workspace *workspace);

/* The table with this name at `snapshot`, which is the head or the one being written. Its statistics are loaded. */
bool workspace_find_table(Workspace *workspace, const ObjectName *name, int64_t snapshot, WorkTable **table,
                          Error *error);
/* Call it after changing a table's definition. The next find reads it again; old pointers last until the end. */
void workspace_retire(Workspace *workspace, WorkTable *table);

/* ---- Table-level statistics ---- */

/* Counts new rows, and returns the first of the row ids that they may use. */
int64_t stats_add_rows(Workspace *workspace, WorkTable *table, int64_t record_count, int64_t size_bytes);
/* Widen the bounds by a file's statistics, or by one row with a value for each column. */
void stats_cover_file(Workspace *workspace, WorkTable *table, const DataFile *file, const ColumnStats *stats,
                      size_t count);
void stats_cover_row(Workspace *workspace, WorkTable *table, const Value *values);
/* Queues the table's changes, if it has any. */
void stats_write(Workspace *workspace, WorkTable *table);

#endif
