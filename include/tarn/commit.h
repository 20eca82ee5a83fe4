/* Commits: what a request asks for, and the one committer per lake that checks and writes it. See src/commit/README.md.
 */
#ifndef TARN_COMMIT_H
#define TARN_COMMIT_H

#include "tarn/base/digest.h"
#include "tarn/base/metrics.h"
#include "tarn/commit/ownership.h"
#include "tarn/commit/rewrite.h"
#include "tarn/db/define.h"
#include "tarn/db/idempotency.h"
#include "tarn/db/write.h"
#include "tarn/duckdb.h"
#include "tarn/json.h"
#include "tarn/plan.h"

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

typedef enum {
    SQL_EXPRESSION,
    SQL_QUERY,
} SqlKind;

/* Refuses SQL whose tokens show it to be broken. `clean` is the text without a final semicolon. */
bool sql_check(Arena *arena, const char *text, SqlKind kind, const char **clean, Error *error);
/* Sets a column's default from a value, or from SQL text. JSON null clears it. */
bool default_parse(Arena *arena, json_t *json, bool is_expression, Column *column, Error *error);
/* A value of the column's type as the catalog stores defaults. NULL for JSON null, and without `json`. */
bool default_parse_literal(Arena *arena, json_t *json, const Column *column, const char **text, Error *error);

typedef VECTOR(ScanRequest) ScanRequests;

typedef struct StorageTasks StorageTasks;

typedef struct RequirementsProof RequirementsProof;

typedef struct Commit {
    Arena *arena;
    const Rights *rights;
    int64_t base_snapshot; /* or NONE */
    int64_t base_time;     /* the time that the writer knows it by, or 0 */
    CommitNote note;
    ScanRequests requirements; /* no row may match any of these */
    ScanRequests reads;        /* no row that matches one of these may have come or gone since the base */
    VECTOR(Operation) operations;
    const char *key; /* for idempotency, or NULL */
    char request_hash[SHA256_TEXT_SIZE];
    const char *caller;    /* with a key: as in CommitRecord */
    bool key_is_per_table; /* the caller's own commits to other tables may have the key too */
    const char *key_batch; /* as in CommitRecord */
    int64_t arrived_at;    /* with a key: on the monotonic clock */
    WorkItem done;         /* runs on the committer's thread, so it must be quick */

    /* The outcome: `reply`, or else `error`. */
    const char *reply;
    int64_t snapshot; /* the reply's, unless it is replayed */
    bool replayed;
    Error *error;

    StorageTasks *storage_tasks; /* NULL until an operation has needed one */
    int preparations;
    bool prepare_failed, needs_preparing_again;
    bool needs_slow_reading; /* for its requirements, which has threads of its own */
    RequirementsProof *proof;
    WorkItem preparation;        /* any but the first */
    struct Committer *committer; /* for that job */
    int64_t queued_at;           /* on the monotonic clock */
    struct Commit *next;
} Commit;

typedef struct Committer Committer;

/* A commit fails once it has held the writers' lock for `timeout_seconds`. */
Committer *committer_start(Database *database, Planner *planner, const Storage *storage, Ownership *ownership,
                           const DuckdbOptions *duckdb, int64_t timeout_seconds);
/* Finishes the commits that are waiting. */
void committer_stop(Committer *committer);

typedef struct {
    Histogram group_size, queue_wait;
    Counter retries;
} CommitterMetrics;

const CommitterMetrics *committer_metrics(const Committer *committer);

/* Whether the commit must go through commit_prepare before it is submitted. */
bool commit_needs_preparing(const Commit *commit);
/* Reads footers and warms the cache, so that the committer waits for neither. Blocks. A failure comes with the outcome.
 */
void commit_prepare(Committer *committer, Commit *commit);
/* Does not block. */
void committer_submit(Committer *committer, Commit *commit);

#endif
