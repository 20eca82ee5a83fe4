/*
 * Having DuckDB parse a commit's SQL, before the commit joins the queue. DuckDB parses every macro and default
 * expression when it loads the catalog, so one that it refuses would lock it out of the whole lake.
 */
#ifndef TARN_COMMIT_PREPARE_SQL_SYNTAX_H
#define TARN_COMMIT_PREPARE_SQL_SYNTAX_H

#include "commit/transaction/writer_cache.h"
#include "tarn/duckdb/syntax.h"

/* For an operation's `list_sql`. The pointer, such as "/sql", says where in the operation the text is. */
void sql_texts_add(SqlTexts *texts, SqlUse use, const char *sql, const char *pointer_format, ...) PRINTF_LIKE(4);
/* Adds the default expressions of a column and its fields. `pointer` leads to the column. */
void sql_texts_add_defaults(SqlTexts *texts, const Column *column, const char *pointer);

/* The SQL of all the commit's operations, or NULL if they have none. */
SqlTexts *sql_texts_list(const Commit *commit);
/* Blocks. */
bool sql_texts_check(const WriterCache *cache, const SqlTexts *texts, Error *error);

#endif
