/*
 * Who made each snapshot and what it did, beyond DuckLake's log. tarn/db.h says how the statements are queued. Each
 * reader adds to its list.
 */
#ifndef TARN_DB_ACTIONS_H
#define TARN_DB_ACTIONS_H

#include "tarn/db.h"
#include "tarn/lake/actions.h"

/* ---- Tarn's own records ---- */

/* The snapshots of a transaction must come in order. */
void db_add_caller(DbConnection *db, int64_t snapshot, const char *caller);
void db_add_action(DbConnection *db, const Action *action);
void db_forget_actions(DbConnection *db, IdRange expired_snapshots);
/* Removes what DuckDB's expiry has left behind. */
void db_prune_actions(DbConnection *db);

/* A lake that is served read-only may lack the tables for these. */
void db_read_has_actions(DbConnection *db, bool *exists);
/* `callers` has an item for each id, which stays as it is if no caller is known. */
void db_read_callers(DbConnection *db, Arena *arena, const IdList *snapshots, const char **callers);
/* By snapshot and then table. They have no names. */
void db_read_actions(DbConnection *db, Arena *arena, const IdList *snapshots, Actions *actions);

/* ---- What the catalog shows ---- */

/* One name of a schema, table, view or macro. */
typedef struct {
    int64_t id;
    ObjectKind kind;
    Lifetime life;
    int64_t schema_id;
    const char *name;     /* NULL for a schema, which is its own `schema_id` */
    int64_t first_column; /* when a table's oldest column began, or NONE */
} ObjectVersion;

typedef VECTOR(ObjectVersion) ObjectVersions;

/* All versions of these objects, and of those that got a name in one of the snapshots. By id and then age. */
void db_read_object_versions(DbConnection *db, Arena *arena, const IdList *ids, const IdList *snapshots,
                             ObjectVersions *versions);
/* An ACTION_CHANGE_COLUMNS wherever a column of these tables began or ended. By snapshot and then table. */
void db_read_column_changes(DbConnection *db, Arena *arena, const IdList *tables, const IdList *snapshots,
                            Actions *actions);

typedef VECTOR(WrittenFiles) WrittenFilesList;

/* By snapshot and then table. A merge forgets its sources, so only registrations outlast one. */
void db_read_written_files(DbConnection *db, Arena *arena, const IdList *tables, const IdList *snapshots,
                           bool has_registrations, WrittenFilesList *written);
/* Those of the range, ascending, whose id does not follow that of another snapshot. */
void db_read_snapshots_after_gaps(DbConnection *db, Arena *arena, IdRange range, IdList *snapshots);

#endif
