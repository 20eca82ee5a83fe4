/* The defaults of columns and of macro parameters, from a request to the text that the catalog stores. */
#ifndef TARN_LAKE_COMMIT_DEFAULTS_H
#define TARN_LAKE_COMMIT_DEFAULTS_H

#include "tarn/lake/commit/input.h"

/* At most one member is set. With neither, the column has no default. */
typedef struct {
    InputValue value;
    const char *expression; /* SQL that has passed sql_check */
} ColumnDefault;

/* Sets `default_value` and `default_is_expression`. The column must have its type. */
bool column_set_default(Arena *arena, const ColumnDefault *given, Column *column, Error *error);
/* A value of the column's type in the stored form, or NULL if no value is given. */
bool default_to_text(Arena *arena, InputValue given, const Column *column, const char **text, Error *error);

#endif
