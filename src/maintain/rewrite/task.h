/*
 * A task is one piece of a flush or a compaction, and becomes one commit. It names its inputs and says, before anything
 * is written, what each output must hold. It is planned by a search (search.h), leased, written by Tarn, DuckDB or
 * an outside engine, verified, and committed.
 */
#ifndef TARN_MAINTAIN_REWRITE_TASK_H
#define TARN_MAINTAIN_REWRITE_TASK_H

#include "maintain/table/state.h"
#include "tarn/db/tasks.h"
#include "tarn/maintain/source_file.h"
#include "tarn/parquet/writer.h"

#define OUTPUT_LIMIT 100
/* An output's name begins with this and its task's id. */
#define OUTPUT_PREFIX "tarn-"

typedef struct {
    Arena *arena;
    Rewrite rewrite; /* what the committer gets */
    Table table;     /* at the snapshot of planning */
    ListedOptions options;
    int64_t layout_snapshot; /* the outputs have the columns that the table had at this snapshot */
    const Column *columns;   /* those columns */
    size_t column_count;
    ExpectedLeaves leaves;
    OutputSortKeys sort_keys;
    VECTOR(SourceFile) sources;      /* of a compaction */
    VECTOR(OutputContents) contents; /* of a flush: one for each output */
    int64_t expires_at;
} Task;

/* ---- Building a task: task.c ---- */

/* A task without inputs or outputs, in an arena of its own. It points into `state`. */
Task task_new(const TableState *state, RewriteKind kind, int64_t layout_snapshot);
/* Fails with `unsupported` if one of its columns has a type that cannot be rewritten. */
bool task_check_types(const Task *task, Error *error);
RewriteOutput *task_add_data_file(Task *task, int64_t partition_id, TextList values);
RewriteOutput *task_add_delete_file(Task *task);
/* Adds a row, or a deleted position, to what an output must hold. */
void output_expect(RewriteOutput *output, int64_t id, int64_t snapshot);
const char *task_output_path(const Task *task, const RewriteOutput *output);
/* The codec that the outputs should have. */
const char *task_compression(const Task *task);
/* That codec and the table's other options for Parquet. What is not set, or cannot be used, is zero. */
ParquetWriteOptions task_write_options(const Task *task);
/* How many of the leading sort keys Tarn can sort by without DuckDB. */
size_t task_count_own_sort_keys(const Task *task);
/* True for an output of a compaction, and for flushed rows that only DuckDB can sort. */
bool task_output_needs_duckdb(const Task *task, size_t output);
/* Where the lake refuses links, fails if a path in the table's folder leads elsewhere. It blocks. */
bool task_check_own_file(const LakeContext *lake, const Task *task, const char *path, Error *error);

/* ---- From lease to commit: lease.c and verify.c. These block. ---- */

/*
 * A row that is deleted while its flush or merge runs becomes a backdated inlined delete. DuckDB 1.5 caches the fact
 * that a table had no table of inlined deletes, for all snapshots up to the one that it last read, and would miss that
 * delete. So call this before planning such a task, outside a transaction.
 */
bool task_prepare_backdated_deletes(DbConnection *db, int64_t table_id, Error *error);
/*
 * Stores the task until `expires_at`, unless another task has one of its files. `job_id` is NONE for an outside engine.
 */
bool task_lease(DbConnection *db, Task *task, int64_t job_id, int64_t expires_at, bool *leased, Error *error);
/* Restores as much of a stored task as its commit needs. */
bool task_load(DbConnection *db, Arena *arena, const TaskRecord *record, Task *task, Error *error);
/* Reads the outputs back, fails unless they hold what was planned, and adds their sizes and statistics to `rewrite`. */
bool task_verify(const LakeContext *lake, Task *task, Error *error);
/* Verifies the outputs and commits them. `caller` and `key`, an idempotency key, may be NULL. */
bool task_commit(const LakeContext *lake, Task *task, const char *author, const char *caller, const char *key,
                 const CommitResult **result, Error *error);

#endif
