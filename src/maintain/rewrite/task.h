/* What the planning of tasks shares. */
#ifndef TARN_MAINTAIN_REWRITE_TASK_H
#define TARN_MAINTAIN_REWRITE_TASK_H

#include "tarn/maintain.h"

/* Of one data file, in a flush or a check. */
#define POSITION_LIMIT 10000000
#define OUTPUT_LIMIT 100
/* An output's name begins with this and its task's id. */
#define OUTPUT_PREFIX "tarn-"

typedef struct {
    Snapshot head;
    TableHistory *history;
    bool is_live; /* if not, `table` and `options` are empty */
    Table table;
    ListedOptions options;
} TableState;

/* Begins a read transaction, and leaves it open. */
bool table_state_load(DbConnection *db, Arena *arena, int64_t table_id, TableState *state, Error *error);
/* Whether the option auto_compact is off. */
bool table_opts_out(const TableState *state);
int64_t target_file_size(const ListedOptions *options);
int64_t small_file_size(const ListedOptions *options);
/* Whether a routine search would find a task, going by the catalog alone. */
bool compaction_is_due(const LakeContext *lake, DbConnection *db, int64_t table_id, bool *is_due, Error *error);

/* Whether a file that is live has rows that were deleted up to a snapshot, or any work on the table is leased. */
bool purge_is_incomplete(DbConnection *db, int64_t table_id, int64_t through, bool *is_incomplete, Error *error);

/* A task without inputs or outputs, in an arena of its own. It points into `state`. */
Task task_new(const TableState *state, RewriteKind kind, int64_t layout_snapshot);
/* Fails with `unsupported` if one of its columns has a type that cannot be rewritten. */
bool task_check_types(const Task *task, Error *error);
RewriteOutput *task_add_data_file(Task *task, int64_t partition_id, TextList values);
RewriteOutput *task_add_delete_file(Task *task);
/* Counts a row, or a deleted position, into an output. */
void output_expect(RewriteOutput *output, int64_t id, int64_t snapshot);
/* Hands the task over if it has anything to do, and frees it. */
bool task_offer(TaskSearch *search, Task *task, Error *error);
/* Whether an error is a lasting fault of a file or a table, and not of the database or the storage server. */
bool error_is_reason_to_skip(const Error *error);

/* Whether a search may go on in this table. If not for a reason worth telling, it is told. */
bool search_may_rewrite(TaskSearch *search, const TableState *state);
/* A text that is equal for equal partitions. */
const char *partition_key_text(Arena *arena, int64_t partition_id, const TextList *values);
/* Empty, or ends in a slash. It is DuckDB's own spelling, because its merge fails on a partition in two folders. */
const char *partition_folder(const Task *task, int64_t partition_id, const TextList *values);

bool flush_inlined_table(TaskSearch *search, const TableState *state, const InlinedTable *inlined, Error *error);
/* Leaves out the files in `claims`. */
bool flush_inlined_deletes(TaskSearch *search, Arena *arena, const IdList *claims, Error *error);
/* Reads the files, whose DataFile is all that is known of them yet, and offers a task for those that can be used. */
bool compact_files(TaskSearch *search, RewriteKind kind, const DataFile *const *files, size_t count, size_t *unusable,
                   Error *error);

/* verify.c: reads the outputs into `task->rewrite`. */
bool task_verify(const LakeContext *lake, Task *task, Error *error);

/* ---- wide_integers.c ---- */

/* Notes which type of Parquet a leaf's value needs, if it is a 128-bit integer. */
void wide_integer_note_value(const Column *column, const Value *value, MinValueCount *min_count);
/* Notes how one source holds a leaf. False for a constant that neither type holds. */
bool wide_integer_note_origin(const Column *column, const Origin *origin, MinValueCount *min_count);
/* Whether doubles would have to become decimals. */
bool wide_integers_are_mixed(const MinValueCount *min_counts, size_t count);
/* The task's columns, with the type DECIMAL(38,0) where it is needed. */
const Column *wide_integers_stored_columns(const Task *task);

/* ---- sources.c ---- */

/* Opens a file of a table. */
bool table_file_open(const LakeContext *lake, Arena *arena, const char *folder, const char *path, StoredParquet *file,
                     Error *error);
/* Adds a delete file's positions, each with the first snapshot in which this file hides it. */
bool delete_file_read(const LakeContext *lake, Arena *arena, const char *folder, const DeleteFile *file,
                      DatedPositions *positions, Error *error);
/* Fills the footer, the fields and the origins of `columns`. */
bool source_describe(Arena *arena, const StoredParquet *stored, const Column *columns, size_t count, Source *source,
                     Error *error);
/* Fills `deleted` as of the newest snapshot. `*repeats` gets how many positions were deleted more than once. */
bool source_read_deletes(const LakeContext *lake, Arena *arena, const char *folder, Source *source, int64_t *repeats,
                         Error *error);
bool source_is_deleted(const Source *source, int64_t position);
/* The id of each row, in order. */
bool source_read_row_ids(const StoredParquet *stored, const Source *source, Int64Sink *sink, void *context,
                         Error *error);
/* Reads a whole column of int64, which must be there. */
bool column_read_all(const StoredParquet *stored, Arena *arena, const char *name, int64_t limit, IdList *values,
                     Error *error);
/* Gives each source the deletes and the mapping that are its own. */
void source_attach(Source *source, const DeleteFiles *files, const InlinedDeletes *inlined, const Mappings *mappings);

#endif
