/* Creating Tarn's own tables, or bringing them up to the version that this program uses. */
#ifndef TARN_DB_TARN_MIGRATE_H
#define TARN_DB_TARN_MIGRATE_H

#include "tarn/db.h"

/*
 * Call it inside the transaction that opens the lake. It refuses a version that it cannot migrate. A read-only lake is
 * left as it is, and may have no tables of Tarn's, or those of any version from the oldest that is supported.
 */
bool db_migrate(DbConnection *db, Error *error);

#endif
