/*
 * `pg_restore --clean` replaces only the tables that its dump has. Those made after the dump stay, with rows from the
 * history that the restore has undone. DuckLake finds inlined deletes by a table's name alone, so they would apply
 * again.
 */
#ifndef TARN_DB_LEFTOVERS_H
#define TARN_DB_LEFTOVERS_H

#include "tarn/db.h"

/*
 * Removes what a restore has left behind, and keeps what was written since. A read-only lake fails instead, if the
 * leftovers would change what it reads. It looks once for each restore, in transactions of its own.
 */
bool db_remove_restore_leftovers(DbConnection *db, Error *error);

#endif
