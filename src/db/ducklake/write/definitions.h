/* What the files that write definitions share. */
#ifndef TARN_DB_DUCKLAKE_WRITE_DEFINITIONS_H
#define TARN_DB_DUCKLAKE_WRITE_DEFINITIONS_H

#include "db/pg/connection.h"
#include "tarn/db/define.h"

/*
 * Makes sure that the live row of `table` that meets `condition` begins at the snapshot in $1, so that it can be
 * updated in place: an older one is ended, and its `columns` are copied.
 */
void db_renew_row(DbConnection *db, const char *table, const char *columns, const char *condition, Params params);
/* The column's default_value_type. */
const char *column_default_type(const Column *column);

#endif
