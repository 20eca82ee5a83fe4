/* What a caller who may not read the whole lake can see of it. */
#ifndef TARN_STORE_SIGHT_H
#define TARN_STORE_SIGHT_H

#include "tarn/store.h"

/* Each list ascends. */
typedef struct {
    IdList granted;          /* the schemas and tables that grants name */
    IdList readable_schemas; /* those schemas, and the ones inside them */
    IdList known_schemas;    /* the readable ones, and each that holds something granted */
} Sight;

/* `*sight` is NULL if the rights cover the lake. */
bool store_load_sight(Store *store, Arena *arena, const Rights *rights, const Sight **sight, Error *error);

/* The snapshot in which an object got a name. A schema is its own `schema_id`. */
typedef struct {
    int64_t snapshot, schema_id;
    const char *name; /* NULL for a schema */
} Naming;

typedef struct {
    IdList ids;             /* ascending */
    VECTOR(Naming) namings; /* by snapshot */
} SeenObjects;

/* Every schema, table, view and macro in sight, dropped or not. */
bool store_load_seen_objects(Store *store, Arena *arena, const Sight *sight, SeenObjects *seen, Error *error);
void store_read_any_object_exists(Store *store, const IdList *ids, bool *exists);
/* The other live tables in a table's folder. A rename keeps the folder, so the next table of the old name shares it. */
void store_read_tables_in_same_folder(Store *store, Arena *arena, int64_t table_id, IdList *others);

/*
 * DuckLake's log of changes has no entry for an option or a tag. These two keep a record of them, so that a commit's
 * note can be hidden from those who may not see all that it did. A tag counts as the object NONE.
 */
void store_add_unlogged_changes(Store *store, int64_t snapshot, const IdList *object_ids);
/* The snapshots of the range, ascending, with such a change to an object that is not `visible`. */
bool store_find_unlogged_changes(Store *store, Arena *arena, IdRange range, const IdList *visible, IdList *snapshots,
                                 Error *error);

#endif
