/* Keeping a user's condition to the rows that it is applied to. */
#ifndef TARN_DUCKDB_CONDITIONS_H
#define TARN_DUCKDB_CONDITIONS_H

#include "tarn/base/buffer.h"
#include "tarn/duckdb.h"

/*
 * Adds a statement to `script` that fails if the condition names a file, a setting or a variable. The folder does not
 * keep it from those: the files there may hold deleted rows, later rows and dropped columns. Once for each folder.
 */
bool duckdb_guard_condition(const DuckdbFolder *folder, Bytes condition, Buffer *script, Error *error);

#endif
