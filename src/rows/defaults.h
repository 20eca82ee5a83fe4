/* The values of the columns that the rows of one body leave out. */
#ifndef TARN_ROWS_DEFAULTS_H
#define TARN_ROWS_DEFAULTS_H

#include "tarn/rows.h"

typedef struct Defaults Defaults;

Defaults *defaults_new(Arena *arena, const RowBody *body, const Column *columns, size_t count);
void defaults_free(Defaults *defaults);
/* The next row's value for a column. It may run DuckDB, if the body allows that. */
bool defaults_make(Defaults *defaults, Arena *scratch, size_t column, Value *value, Error *error);

#endif
