/*
 * A rewrite moves rows between the catalog and files, or from some files into another, without changing what any
 * snapshot shows. Flushes and compactions are rewrites. The maintain module plans one, the db module stores the plan
 * while the task is leased, and the commit module applies it. src/maintain/README.md says what each kind does to
 * history.
 * A file is backdated if it begins at an earlier snapshot than the one that commits it. It then has a column that gives
 * each row's snapshot.
 */
#ifndef TARN_LAKE_REWRITE_H
#define TARN_LAKE_REWRITE_H

#include "tarn/lake/files.h"

typedef enum {
    REWRITE_FLUSH_ROWS,    /* inlined rows to backdated data files */
    REWRITE_FLUSH_DELETES, /* all deletes of each data file to one backdated delete file */
    REWRITE_MERGE,         /* files without deletes to one backdated file */
    REWRITE_REPLACE,       /* the live rows of files to one file that begins now */
    REWRITE_KIND_COUNT,
} RewriteKind;

extern const char *const REWRITE_KIND_NAMES[REWRITE_KIND_COUNT];

typedef struct {
    /* What is planned. */
    const char *name;    /* relative to the table's folder */
    bool is_delete_file; /* in a flush of rows, it belongs to the output before it */
    int64_t row_count;
    uint64_t digest;      /* of each row's id or position with its snapshot; see rewrite_digest */
    IdRange snapshots;    /* of its rows, if it is backdated */
    int64_t data_file_id; /* for the delete file of an existing data file; otherwise NONE */
    int64_t partition_id;
    TextList partition_values;
    /* What was written. */
    int64_t size_bytes, footer_size;
    ColumnStatsList stats;
    RowKeys keys; /* of flushed rows, in the file's order */
} RewriteOutput;

typedef struct Rewrite {
    const char *task_id;
    RewriteKind kind;
    int64_t table_id;
    int64_t snapshot;          /* at which it was planned */
    const char *inlined_table; /* that a flush of rows reads */
    IdList file_ids;           /* of the data files that it reads or writes deletes for, ascending */
    uint64_t deletes_digest;   /* of their deletes at that snapshot */
    VECTOR(RewriteOutput) outputs;
} Rewrite;

/* What the outputs together must hold in one leaf column, which is a column or field without children. */
typedef struct {
    int64_t column_id;
    int64_t min_values; /* there must be at least this many that are not NULL */
    bool may_have_nan;
    /* Of a 128-bit integer: whether some values may fit only a double, and whether a double could round some. */
    bool has_doubles, needs_decimal;
} ExpectedLeaf;

/* Depth first. */
typedef VECTOR(ExpectedLeaf) ExpectedLeaves;

#endif
