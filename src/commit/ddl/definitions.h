/* What the operations on definitions share. Each part says which file has it. */
#ifndef TARN_COMMIT_DDL_DEFINITIONS_H
#define TARN_COMMIT_DDL_DEFINITIONS_H

#include "commit/transaction/context.h"

#define COLUMN_LIMIT 10000

/* ---- Finding what has a name: names.c ---- */

/* Fails with `conflict` if the schema that had this name at the base snapshot has been dropped or replaced. */
bool schemas_find(CommitContext *context, const TextList *name, Schema *schema, Error *error);
/* A view or a macro, if there is one. Fails with `conflict` unless the name means what it meant at the base. */
bool find_defined(CommitContext *context, ViewOrMacroKind kind, const Schema *schema, const ObjectName *name,
                  ViewOrMacro *found, Error *error);
/* The schema of a name, and the table or view that has the name, if any. */
bool find_holder(CommitContext *context, const ObjectName *name, Schema *schema, NamedObject *holder, Error *error);
/* A rename takes a name in the schema that its `to` gives, or else in that of `from`. */
bool authorize_new_name(CommitContext *context, const ObjectName *from, const char *to, Error *error);
/* Reads a rename's `to` for the table or view `id`, finds its schema, and refuses a name that another has. */
bool bind_new_name(CommitContext *context, const ObjectName *from, int64_t id, const char *to, Schema *schema,
                   ObjectName *name, Error *error);

/* ---- Tables: create_table.c and tables.c ---- */

/* create_table without its result. */
bool create_table(CommitContext *context, const CreateTable *create, int64_t *table_id, bool *created, Error *error);
void drop_table(CommitContext *context, CachedTable *table);

/* Each includes those before it. */
typedef enum {
    ALTERED_NOTES,   /* comments and sorting */
    ALTERED_VERSION, /* what DuckDB records in ducklake_schema_versions */
    ALTERED_LAYOUT,  /* the names or types of columns */
} Alteration;

/* Finds the operation's table, refuses one that was altered since the base snapshot, and puts its id in the result. */
bool alter_begin(CommitContext *context, const OperationTarget *target, CachedTable **table, Error *error);
/* Records a change, and retires the table. An operation that changes nothing leaves this out. */
void alter_end(CommitContext *context, CachedTable *table, Alteration alteration);

bool column_check_name(CommitContext *context, const char *name, Error *error);
/* Gives a column and copies of its fields ids, depth first from `*next_id` on, unless they have one. Refuses repeated
 * and reserved names. */
bool column_number(CommitContext *context, Column *column, int64_t *next_id, Error *error);

/* ---- Partitioning and sorting: table_keys.c ---- */

/* These check the keys against the table's columns. */
bool bind_partitioning(CommitContext *context, const PartitionByList *keys, const Table *table, PartitionSpec *spec,
                       Error *error);
bool bind_sorting(CommitContext *context, const SortByList *keys, const Table *table, SortSpec *spec, Error *error);
/* Give the spec an id, and make it the table's. */
void write_partitioning(CommitContext *context, int64_t table_id, PartitionSpec *spec);
void write_sorting(CommitContext *context, int64_t table_id, SortSpec *spec);
/* `now` may be NULL, for no keys. */
bool same_sorting(const SortSpec *now, const SortSpec *wanted);

/* ---- Views: views.c ---- */

/* Finds a view, refuses one that was altered since the base snapshot, and puts its id in the result. */
bool find_unaltered_view(CommitContext *context, const ObjectName *name, Schema *schema, ViewOrMacro *view,
                         Error *error);
void log_altered_view(CommitContext *context, int64_t id);
bool set_view_comment(CommitContext *context, const SetComment *set, Error *error);

#endif
