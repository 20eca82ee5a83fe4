/* What the operations on definitions share. */
#ifndef TARN_COMMIT_DDL_DEFINITIONS_H
#define TARN_COMMIT_DDL_DEFINITIONS_H

#include "commit/transaction/context.h"

#define COLUMN_LIMIT 10000

Applier apply_drop_table, apply_rename_table, apply_set_partitioning, apply_set_sorting, apply_set_comment;
Applier apply_add_column, apply_drop_column, apply_rename_column, apply_alter_column;
Applier apply_create_view, apply_drop_view, apply_rename_view, set_view_comment, apply_create_macro, apply_drop_macro;
Applier apply_set_option, apply_create_tag, apply_drop_tag;

/* ---- Names, which tables and views share ---- */

/* The schema of a name, and the table or view that has the name, if any. */
bool find_holder(CommitContext *context, const ObjectName *name, Schema *schema, NamedObject *holder, Error *error);
/* Reads a rename's `to` for the table or view `id`, and refuses a name that another has. */
bool bind_new_name(CommitContext *context, const Schema *schema, int64_t id, const char *to, ObjectName *name,
                   Error *error);

/* ---- Tables ---- */

/* create_table without its result. */
bool create_table(CommitContext *context, const Operation *operation, int64_t *table_id, bool *created, Error *error);
void drop_table(CommitContext *context, CachedTable *table);

/* Each includes those before it. */
typedef enum {
    ALTERED_NOTES,   /* comments and sorting */
    ALTERED_VERSION, /* what DuckDB records in ducklake_schema_versions */
    ALTERED_LAYOUT,  /* the names or types of columns */
} Alteration;

/* Finds the operation's table, refuses one that was altered since the base snapshot, and puts its id in the result. */
bool alter_begin(CommitContext *context, const Operation *operation, CachedTable **table, Error *error);
/* Records a change, and retires the table. An operation that changes nothing leaves this out. */
void alter_end(CommitContext *context, CachedTable *table, Alteration alteration);

bool column_check_name(CommitContext *context, const char *name, Error *error);
/* Gives a column and copies of its fields ids, depth first from `*next_id` on. Refuses repeated and reserved names. */
bool column_number(CommitContext *context, Column *column, int64_t *next_id, Error *error);

/* Check the operation's partition_by or sort_by against the table. */
bool bind_partitioning(CommitContext *context, const Operation *operation, const Table *table, PartitionSpec *spec,
                       Error *error);
bool bind_sorting(CommitContext *context, const Operation *operation, const Table *table, SortSpec *spec, Error *error);
/* Give the spec an id, and make it the table's. */
void write_partitioning(CommitContext *context, int64_t table_id, PartitionSpec *spec);
void write_sorting(CommitContext *context, int64_t table_id, SortSpec *spec);

/* The SQL expression with column `from` spelt as `to`, or NULL if it does not use that column. */
const char *sql_rename_column(Arena *arena, const char *expression, const char *from, const char *to);

#endif
