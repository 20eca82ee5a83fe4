/* The statements that change or drop definitions, and those on options and tags. tarn/db.h says how they are queued.
 */
#ifndef TARN_DB_DEFINE_H
#define TARN_DB_DEFINE_H

#include "tarn/db/list.h"
#include "tarn/db/write.h"

/* ---- Tables and columns. `snapshot` is the one being written. ---- */

/* Call db_pin_table_folder first if the schema is another. */
void db_rename_table(DbConnection *db, int64_t table_id, int64_t snapshot, int64_t schema_id, const char *name);
/* Stores the complete folder in every row of the table, since DuckDB finds it through any one of them. */
void db_pin_table_folder(DbConnection *db, int64_t table_id, const char *folder);
/* The files with `new_ids` are this snapshot's own, and leave no rows. */
void db_drop_table(DbConnection *db, int64_t table_id, int64_t snapshot, IdRange new_ids);
/* After db_drop_table, removes what is left of a table that no snapshot has had. */
void db_erase_table(DbConnection *db, int64_t table_id);
/* Gives the column with this id the name, type, defaults and nullability of `column`. Its fields stay as they are. */
void db_change_column(DbConnection *db, int64_t table_id, int64_t snapshot, const Column *column);
/* Respells the float32 bounds of a column as float64, in the live files from `first_file_id` on. */
void db_widen_float_bounds(DbConnection *db, int64_t table_id, int64_t column_id, int64_t first_file_id);
/* The highest column id in the statistics and name mappings of the table's files before `next_file_id`, or 0. */
void db_read_highest_field_id(DbConnection *db, int64_t table_id, int64_t next_file_id, int64_t *id);
/* Ends the column and all its fields, and removes their table-level statistics. */
void db_drop_column(DbConnection *db, int64_t table_id, int64_t snapshot, const Column *column);

/*
 * Finds a live file whose statistics do not rule out NULL for any of `column_ids`, or NONE. Files from before snapshot
 * `filled_before` need none: they read as the column's initial default.
 */
void db_read_file_with_nulls(DbConnection *db, int64_t table_id, const IdList *column_ids, int64_t filled_before,
                             int64_t *file_id);
/* Finds a live inlined row that is NULL in `column`, or any live row if `column` is NULL. Otherwise NONE. */
void db_read_inlined_null(DbConnection *db, const InlinedTable *table, const char *column, int64_t *row_id);

/* ---- Views and macros ---- */

typedef enum {
    KIND_VIEW,
    KIND_SCALAR_MACRO,
    KIND_TABLE_MACRO,
} ViewOrMacroKind;

typedef struct {
    int64_t id; /* NONE if there is none */
    Lifetime life;
    const char *name;
} ViewOrMacro;

void db_read_view_or_macro(DbConnection *db, Arena *arena, ViewOrMacroKind kind, int64_t schema_id, const char *name,
                           int64_t snapshot, ViewOrMacro *found);
/* The first of the `snapshots` in which the object's comment or a property changed, or NONE. */
void db_read_comment_change(DbConnection *db, int64_t object_id, IdRange snapshots, int64_t *snapshot);
void db_create_view(DbConnection *db, const NewObject *object, const ViewDefinition *view);
void db_rename_view(DbConnection *db, int64_t view_id, int64_t snapshot, int64_t schema_id, const char *name);
void db_redefine_view(DbConnection *db, int64_t view_id, int64_t snapshot, const ViewDefinition *view);
void db_drop_view(DbConnection *db, int64_t view_id, int64_t snapshot);
void db_create_macro(DbConnection *db, const NewObject *object, const MacroDefinition *macro);
void db_drop_macro(DbConnection *db, int64_t macro_id, int64_t snapshot);

/* ---- Options and tags, which have no history ---- */

/* At most one of the ids is not NONE. A NULL value removes the option. */
void db_set_option(DbConnection *db, int64_t schema_id, int64_t table_id, const char *key, const char *value);

/* Removes the tag, and says whether there was one. */
void db_drop_tag(DbConnection *db, const char *name, bool *existed);
void db_add_tag(DbConnection *db, const char *name, int64_t snapshot);
void db_move_tags(DbConnection *db, int64_t from_snapshot, int64_t to_snapshot);

/* In the order of their names. */
bool db_list_tags(DbConnection *db, Arena *arena, int64_t offset, int64_t limit, Tags *tags, Error *error);

#endif
