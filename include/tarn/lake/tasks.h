/*
 * A flush or compaction task as the engine that writes its files sees it: the rows or files to read, and the files to
 * write, with their columns and sort order. docs/operators/maintenance.md has the rules for such an engine.
 */
#ifndef TARN_LAKE_TASKS_H
#define TARN_LAKE_TASKS_H

#include "tarn/lake/rewrite.h"
#include "tarn/lake/scan.h"

/* A row of a data file, and the snapshot that deleted it. */
typedef struct {
    int64_t position, snapshot;
} DeletedPosition;

typedef VECTOR(DeletedPosition) DeletedPositions;

/* What a flush writes into one output: rows for a data file, or positions for a delete file. */
typedef struct {
    InlinedRows rows;
    bool keeps_order;           /* the rows must not be sorted, because a delete file names their positions */
    const char *data_file_path; /* the file that the positions are of; NULL for a data file */
    DeletedPositions positions; /* ascending */
} OutputContents;

typedef struct {
    const char *expression; /* SQL over the output's columns */
    const Column *column;   /* NULL unless the expression is just a column */
    bool descending, nulls_first;
} OutputSortKey;

typedef VECTOR(OutputSortKey) OutputSortKeys;

typedef struct {
    const char *path; /* complete */
    int64_t row_count;
    const OutputContents *contents; /* NULL in a compaction, whose rows come from the inputs */
} TaskOutput;

/* All that an engine needs to write a task's outputs. */
typedef struct {
    const char *id;
    int64_t expires_at;
    RewriteKind kind;
    int64_t snapshot; /* at which it was planned */
    Table table;      /* with the columns that the outputs have, which may be those of an earlier snapshot */
    const char *compression;
    IdList decimal_column_ids; /* 128-bit integers that must be written as DECIMAL(38,0) */
    OutputSortKeys sort_keys;
    VECTOR(ResolvedFile) inputs; /* of a compaction; for a merge, each has its history */
    Mappings mappings;           /* that the inputs use */
    VECTOR(TaskOutput) outputs;
} LeasedTask;

#endif
