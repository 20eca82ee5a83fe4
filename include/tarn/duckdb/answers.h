/*
 * Getting rows of any types back from DuckDB, each as one line. A scalar is its text in hexadecimal and a semicolon,
 * NULL is `n`, and a row, struct, list or map is its items in square brackets. So nothing needs quotes.
 */
#ifndef TARN_DUCKDB_ANSWERS_H
#define TARN_DUCKDB_ANSWERS_H

#include "tarn/lake/scan.h"

/* An expression that makes such a line from columns of these names, for which sql_can_write_type must hold. */
void sql_write_answer(Buffer *sql, Arena *arena, const ColumnList *columns);
/* Takes a line from the front of `text`, and gives a value for each column. */
bool duckdb_read_answer(Arena *arena, const ColumnList *columns, Bytes *text, Value *values, Error *error);

#endif
