/* The operations that a commit is made of. */
#ifndef TARN_LAKE_OPERATIONS_H
#define TARN_LAKE_OPERATIONS_H

#include "tarn/commit/rewrite.h"
#include "tarn/db/define.h"
#include "tarn/json.h"

typedef enum {
    OP_CREATE_SCHEMA,
    OP_DROP_SCHEMA,
    OP_CREATE_TABLE,
    OP_DROP_TABLE,
    OP_RENAME_TABLE,
    OP_ADD_COLUMN,
    OP_DROP_COLUMN,
    OP_RENAME_COLUMN,
    OP_ALTER_COLUMN,
    OP_SET_PARTITIONING,
    OP_SET_SORTING,
    OP_SET_COMMENT,
    OP_SET_OPTION,
    OP_CREATE_VIEW,
    OP_DROP_VIEW,
    OP_RENAME_VIEW,
    OP_CREATE_MACRO,
    OP_DROP_MACRO,
    OP_CREATE_TAG,
    OP_DROP_TAG,
    OP_APPEND_FILES,
    OP_IMPORT_FILES,
    OP_INSERT_ROWS,
    OP_DELETE_ROWS,
    OP_ADD_DELETE_FILES,
    OP_DROP_FILES,
    OP_TRUNCATE_TABLE,
    OP_RESTORE_TABLE,
    OP_REWRITE, /* made by maintenance, never by a request's JSON */
} OperationKind;

typedef struct {
    const char *column;
    Transform transform;
} PartitionBy;

/* Values stay JSON until the committer knows their column's type. */
typedef struct {
    const char *column;
    json_t *min, *max;
    ColumnStats stats; /* without column_id, min and max */
} StatsSpec;

typedef struct {
    const char *path;
    int64_t record_count, size_bytes;
    int64_t footer_size, partition_id; /* each may be NONE */
    const char *encryption_key;
    bool has_row_ids;
    json_t *partition_values;
    VECTOR(StatsSpec) stats;
} FileSpec;

/* What an operation deletes from one data file: `positions`, or else those in a delete file. */
typedef struct {
    int64_t file_id;
    IdList positions;
    DeleteFile file;
} DeleteSpec;

/* A file whose footer has been read. */
typedef struct {
    size_t pattern; /* which of the operation's paths found it */
    const char *path;
    int64_t size_bytes, footer_size;
    const ParquetFile *footer;
    uint64_t footer_digest;
} ImportedFile;

/* Each kind uses the members that docs/api/writing.md gives it. */
typedef struct {
    OperationKind kind;
    TextList schema;
    ObjectName table;
    int64_t table_id; /* NONE, or the id that `table` must have */
    bool if_not_exists;
    bool if_exists;
    const char *comment;
    const char *uuid; /* of a new table, as the request spells it; or NULL */
    VECTOR(Column) columns;
    VECTOR(PartitionBy) partition_by;
    VECTOR(SortKey) sort_by;
    bool replace;
    const char *column, *to, *type; /* as the request spells them */
    json_t *default_value;          /* JSON null drops the default */
    bool default_is_expression;
    Truth nullable;
    ObjectName view, macro;
    ViewDefinition view_definition;
    MacroDefinition implementations;
    const char *option;
    json_t *value; /* the option's */
    const char *tag;
    json_t *rows;
    VECTOR(FileSpec) files;
    VECTOR(DeleteSpec) deletes;
    IdList row_ids, file_ids;
    SnapshotChoice target; /* of restore_table or create_tag */
    const Rewrite *rewrite;
    TextList paths;
    bool create;
    ParquetFitOptions fit;
    VECTOR(ImportedFile) imported; /* filled by commit_prepare */
    int64_t imported_for;          /* likewise, for a confined caller: the table that they were checked for */
} Operation;

#endif
