/*
 * The loader. It has the DuckDB program read CSV, JSON and Parquet, converts each value to its column's type unless
 * that would change it, and commits the rows together with any change of the table. src/load/README.md follows one
 * load.
 */
#ifndef TARN_LOAD_H
#define TARN_LOAD_H

#include "tarn/commit.h"
#include "tarn/lake/load.h"

/* The parts of an open lake that a load uses. */
typedef struct {
    Database *database;
    const Storage *storage;
    Committer *committer;
    Ownership *ownership;
    const DuckdbOptions *duckdb;
    bool refuses_links; /* in a table's folder */
} LoadContext;

typedef struct LoadTask {
    ObjectName table;
    int64_t table_id;     /* NONE, or the table's, whatever it is called by now. The load sets it once it knows. */
    TextList paths;       /* patterns in the lake's storage, unless there is an `upload` */
    const Upload *upload; /* only its `path` and `source` count */
    LoadOptions options;
    CommitNote note;
    IdempotencyKey key;
    bool dry_run;
    const Rights *rights;
    const char *caller;
    Snapshot head; /* the load sets it to the one at which it has read the table */
    /* These may be NULL, and stop the load by failing. The second may change the key and the rights. */
    bool (*on_progress)(struct LoadTask *task, const char *phase, int64_t done, int64_t total, Error *error);
    bool (*before_commit)(struct LoadTask *task, const LoadOutcome *outcome, Error *error);
} LoadTask;

/* Checks the caller's rights on the table, and sets `table_id` if it exists. Blocks. */
bool load_find_table(DbConnection *db, Arena *arena, LoadTask *task, Error *error);
/* Unless it fails with commit_unknown, a failure has committed nothing and has left no file. Blocks. */
bool load_run(const LoadContext *lake, Arena *arena, LoadTask *task, LoadOutcome *outcome, Error *error);

#endif
