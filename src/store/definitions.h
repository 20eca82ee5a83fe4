/* What the files that write definitions share. */
#ifndef TARN_STORE_DEFINITIONS_H
#define TARN_STORE_DEFINITIONS_H

#include "connection.h"
#include "tarn/store/define.h"

/*
 * Makes sure that the live row of `table` that meets `condition` begins at the snapshot in $1, so that it can be
 * updated in place: an older one is ended, and its `columns` are copied.
 */
void store_renew_row(Store *store, const char *table, const char *columns, const char *condition, Params params);
/* The column's default_value_type. */
const char *column_default_type(const Column *column);

#endif
