/* The statements that bring a table's catalog rows back from an earlier snapshot, or over from another table. tarn/db.h
 * says how they queue. */
#ifndef TARN_DB_RESTORE_H
#define TARN_DB_RESTORE_H

#include "tarn/db.h"

typedef struct {
    int64_t table_id;
    int64_t target;   /* the snapshot whose rows are wanted */
    int64_t snapshot; /* the one being made */
} RestoreScope;

/* Keeps expiry from a snapshot until the transaction ends. It waits for an expiry that has taken it already. */
void db_hold_snapshot(DbConnection *db, int64_t id, bool *exists);
/* Of the tables that had this name and were there at `target`, the one that gave it up last; or NONE. */
void db_read_former_table(DbConnection *db, int64_t schema_id, const char *name, int64_t target, int64_t *table_id);
void db_revive_table(DbConnection *db, const RestoreScope *scope, int64_t schema_id, const char *name);
/* Columns, partitioning, sorting and comments. Adds the number of rows that it ends or adds to `*count`. */
void db_restore_definition(DbConnection *db, const RestoreScope *scope, int64_t *count);
/* Adds to both counts. */
void db_restore_inlined_rows(DbConnection *db, const RestoreScope *scope, const InlinedTable *table, int64_t *ended,
                             int64_t *added);

/* ---- From another table ---- */

/* Like db_restore_definition, but without partitioning and sorting, whose ids no two tables can share. */
void db_copy_definition(DbConnection *db, int64_t from_id, const RestoreScope *scope, int64_t *count);

/* Three lists of one length. */
typedef struct {
    IdList ids;
    TextList names, type_names;
} FormerColumns;

/* Adds these versions of columns, each once, so that no snapshot has them. */
void db_copy_former_columns(DbConnection *db, int64_t from_id, int64_t table_id, int64_t snapshot,
                            const FormerColumns *columns);
/* Likewise a partitioning. */
void db_copy_former_partitioning(DbConnection *db, int64_t from_id, int64_t old_id, int64_t table_id, int64_t new_id,
                                 int64_t snapshot);
void db_copy_table_options(DbConnection *db, int64_t from_id, int64_t table_id);
/* The records of the files that were imported after the snapshot `after`, by which a repeated import is refused. */
void db_copy_imports(DbConnection *db, int64_t from_id, const char *from_folder, const char *folder, int64_t after,
                     const RestoreScope *scope);

/* ---- Table-level statistics ---- */

/* Counts rows that came back, which take no new row ids. */
void db_count_restored_rows(DbConnection *db, int64_t table_id, int64_t record_count, int64_t size_bytes);
void db_forget_table_bounds(DbConnection *db, int64_t table_id);

#endif
