/*
 * `pg_restore --clean` replaces only the tables that its dump has. Those made after the dump stay, with rows from the
 * history that the restore has undone. DuckLake finds inlined deletes by a table's name alone, so they would apply
 * again.
 */
#ifndef TARN_STORE_LEFTOVERS_H
#define TARN_STORE_LEFTOVERS_H

#include "tarn/store.h"

/*
 * Removes what a restore has left behind, and keeps what was written since. A read-only lake fails instead, if the
 * leftovers would change what it reads. It looks once for each restore, in transactions of its own.
 */
bool store_remove_restore_leftovers(Store *store, Error *error);

#endif
