/*
 * `pg_restore --clean` replaces only the tables that its dump has. Tables made after the dump stay, with rows from the
 * history that the restore has undone. DuckLake finds inlined deletes by a table's name alone, so those stale rows
 * would apply again.
 */
#ifndef TARN_DB_DUCKLAKE_WRITE_STALE_TABLES_H
#define TARN_DB_DUCKLAKE_WRITE_STALE_TABLES_H

#include "tarn/db.h"

/*
 * Removes the stale rows and tables, and keeps what was written since the restore. A read-only lake fails instead, if
 * they would change what it reads. It checks once after each restore, in transactions of its own.
 */
bool db_clear_stale_tables(DbConnection *db, Error *error);

#endif
