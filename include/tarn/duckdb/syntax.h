/*
 * Asking DuckDB's own parser whether the SQL of views, macros and defaults is valid. The texts reach DuckDB as data,
 * and are neither bound nor run.
 */
#ifndef TARN_DUCKDB_SYNTAX_H
#define TARN_DUCKDB_SYNTAX_H

#include "tarn/duckdb.h"

typedef enum {
    SQL_USE_DEFAULT,      /* one expression, without a subquery, window function, parameter or star */
    SQL_USE_SCALAR_MACRO, /* one expression */
    SQL_USE_TABLE_MACRO,  /* one SELECT */
    SQL_USE_VIEW,         /* one SELECT, in which {DUCKLAKE_CATALOG} may stand for the catalog */
} SqlUse;

typedef struct {
    SqlUse use;
    const char *sql;
} SqlFragment;

typedef VECTOR(SqlFragment) SqlFragments;

typedef struct {
    const char *message; /* in the folder's arena; NULL if every fragment is valid */
    size_t fragment;     /* the position of the first that is not */
} SqlSyntaxError;

/* Fails only if DuckDB gave no answer. `program` is from duckdb_find. Blocks. */
bool duckdb_check_syntax(const DuckdbFolder *folder, const char *program, const SqlFragments *fragments,
                         SqlSyntaxError *found, Error *error);

#endif
