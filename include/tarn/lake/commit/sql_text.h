/*
 * The SQL that a lake stores: views, macros, default expressions and sort keys. These functions look only at its
 * tokens, so they work for any dialect. The committer also has DuckDB parse what DuckDB will have to load.
 */
#ifndef TARN_LAKE_COMMIT_SQL_TEXT_H
#define TARN_LAKE_COMMIT_SQL_TEXT_H

#include "tarn/base/arena.h"
#include "tarn/base/error.h"

typedef enum {
    SQL_EXPRESSION,
    SQL_QUERY,
} SqlKind;

/* Refuses SQL whose tokens show it to be broken. `clean` is the text without a final semicolon. */
bool sql_check(Arena *arena, const char *text, SqlKind kind, const char **clean, Error *error);
/* The expression with column `from` spelt as `to`, or NULL if it does not use that column. */
const char *sql_rename_column(Arena *arena, const char *expression, const char *from, const char *to);

#endif
