/* The statements that change or drop definitions, and those on options and tags. tarn/store.h says how they are queued.
 */
#ifndef TARN_STORE_DEFINE_H
#define TARN_STORE_DEFINE_H

#include "tarn/store/list.h"
#include "tarn/store/write.h"

/* ---- Tables and columns. `snapshot` is the one being written. ---- */

void store_rename_table(Store *store, int64_t table_id, int64_t snapshot, const char *name);
/* Files from `first_new_file_id` on are this snapshot's own, and leave no rows. */
void store_drop_table(Store *store, int64_t table_id, int64_t snapshot, int64_t first_new_file_id);
/* After store_drop_table, removes what is left of a table that no snapshot has had. */
void store_erase_table(Store *store, int64_t table_id);
/* Gives the column with this id the name, type, defaults and nullability of `column`. Its fields stay as they are. */
void store_change_column(Store *store, int64_t table_id, int64_t snapshot, const Column *column);
/* Respells the float32 bounds of a column as float64, in the live files from `first_file_id` on. */
void store_widen_float_bounds(Store *store, int64_t table_id, int64_t column_id, int64_t first_file_id);
/* The highest column id in the statistics and name mappings of the table's files, or 0. */
void store_read_highest_field_id(Store *store, int64_t table_id, int64_t *id);
/* Ends the column and all its fields, and removes their table-level statistics. */
void store_drop_column(Store *store, int64_t table_id, int64_t snapshot, const Column *column);

/*
 * Finds a live file whose statistics do not rule out NULL for any of `column_ids`, or NONE. Files from before snapshot
 * `filled_before` need none: they read as the column's initial default.
 */
void store_read_file_with_nulls(Store *store, int64_t table_id, const IdList *column_ids, int64_t filled_before,
                                int64_t *file_id);
/* Finds a live inlined row that is NULL in `column`, or any live row if `column` is NULL. Otherwise NONE. */
void store_read_inlined_null(Store *store, const InlinedTable *table, const char *column, int64_t *row_id);

/* ---- Views and macros ---- */

typedef enum {
    DEFINED_VIEW,
    DEFINED_SCALAR_MACRO,
    DEFINED_TABLE_MACRO,
} DefinedKind;

typedef struct {
    int64_t id; /* NONE if there is none */
    Lifetime life;
    const char *name;
} Defined;

void store_read_defined(Store *store, Arena *arena, DefinedKind kind, int64_t schema_id, const char *name,
                        int64_t snapshot, Defined *defined);
/* The first of the `snapshots` in which the object's comment changed, or NONE. */
void store_read_comment_change(Store *store, int64_t object_id, IdRange snapshots, int64_t *snapshot);
void store_create_view(Store *store, const NewObject *object, const ViewDefinition *view);
void store_rename_view(Store *store, int64_t view_id, int64_t snapshot, const char *name);
void store_drop_view(Store *store, int64_t view_id, int64_t snapshot);
void store_create_macro(Store *store, const NewObject *object, const MacroDefinition *macro);
void store_drop_macro(Store *store, int64_t macro_id, int64_t snapshot);

/* ---- Options and tags, which have no history ---- */

/* At most one of the ids is not NONE. A NULL value removes the option. */
void store_set_option(Store *store, int64_t schema_id, int64_t table_id, const char *key, const char *value);

/* Removes the tag, and says whether there was one. */
void store_drop_tag(Store *store, const char *name, bool *existed);
void store_add_tag(Store *store, const char *name, int64_t snapshot);
void store_move_tags(Store *store, int64_t from_snapshot, int64_t to_snapshot);

typedef struct {
    const char *name;
    int64_t snapshot;
} Tag;

typedef VECTOR(Tag) Tags;

/* In the order of their names. */
bool store_list_tags(Store *store, Arena *arena, int64_t offset, int64_t limit, Tags *tags, Error *error);

#endif
