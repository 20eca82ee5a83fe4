/* Gathering a commit's SQL, and turning DuckDB's objection into an error that points at the request. */
#include "sql_syntax.h"

#include <stdio.h>

#include "commit/operation.h"

#define POINTER_SIZE sizeof(((Error *)NULL)->pointer)

/* Where in the request a text came from. */
typedef struct {
    size_t operation;
    const char *pointer; /* within the operation */
} SqlOrigin;

struct SqlTexts {
    Arena *arena;
    size_t operation; /* the one whose texts are being added */
    /* Two lists in the same order. */
    SqlFragments fragments;
    VECTOR(SqlOrigin) origins;
};

void sql_texts_add(SqlTexts *texts, SqlUse use, const char *sql, const char *pointer_format, ...)
{
    char pointer[POINTER_SIZE];
    va_list arguments;

    va_start(arguments, pointer_format);
    (void)vsnprintf(pointer, sizeof pointer, pointer_format, arguments);
    va_end(arguments);
    *VECTOR_ADD(texts->arena, &texts->fragments) = (SqlFragment){use, sql};
    *VECTOR_ADD(texts->arena, &texts->origins) = (SqlOrigin){texts->operation, arena_copy_text(texts->arena, pointer)};
}

static bool has_default_expression(const Column *column)
{
    for (size_t i = 0; i < column->child_count; i++) {
        if (has_default_expression(&column->children[i]))
            return true;
    }
    return column->default_is_expression;
}

void sql_texts_add_defaults(SqlTexts *texts, const Column *column, const char *pointer)
{
    if (column->default_is_expression)
        sql_texts_add(texts, SQL_USE_DEFAULT, column->default_value, "%s/default", pointer);
    for (size_t i = 0; i < column->child_count; i++) {
        if (has_default_expression(&column->children[i]))
            sql_texts_add_defaults(texts, &column->children[i],
                                   arena_printf(texts->arena, "%s/children/%zu", pointer, i));
    }
}

SqlTexts *sql_texts_list(const Commit *commit)
{
    SqlTexts texts = {.arena = commit->arena};

    for (; texts.operation < commit->request->operations.count; texts.operation++) {
        const Operation *operation = &commit->request->operations.items[texts.operation];

        if (operation_type(operation)->list_sql != NULL)
            operation_type(operation)->list_sql(operation, &texts);
    }
    return texts.fragments.count == 0 ? NULL : arena_copy(commit->arena, &texts, sizeof texts);
}

static bool parse_texts(const DuckdbFolder *folder, const char *program, const SqlTexts *texts, Error *error)
{
    SqlSyntaxError found;

    if (!duckdb_check_syntax(folder, program, &texts->fragments, &found, error))
        return false;
    if (found.message == NULL)
        return true;
    const SqlOrigin *origin = &texts->origins.items[found.fragment];

    error_fill(error, ERROR_INVALID_REQUEST, "the SQL is not valid for DuckDB: %s", found.message);
    if (texts->fragments.items[found.fragment].use == SQL_USE_VIEW)
        error_fill_hint(error, "if the view is for another engine, name its dialect");
    (void)snprintf(error->pointer, sizeof error->pointer, "%s", origin->pointer);
    return error_under_item(error, "operations", origin->operation);
}

static bool are_all_views(const SqlTexts *texts)
{
    VECTOR_EACH (fragment, &texts->fragments) {
        if (fragment->use != SQL_USE_VIEW)
            return false;
    }
    return true;
}

bool sql_texts_check(const WriterCache *cache, const SqlTexts *texts, Error *error)
{
    Arena *arena = texts->arena;
    DuckdbFolder folder;
    const char *program;

    /* A broken view fails only the queries that use it, which is no reason to require the program. */
    if (!duckdb_find(cache->duckdb, arena, "macros and default expressions", &program, error))
        return are_all_views(texts);
    if (!duckdb_open_folder(cache->duckdb, cache->storage, arena, &folder, error))
        return false;
    bool parsed = parse_texts(&folder, program, texts, error);

    duckdb_close_folder(&folder);
    return parsed;
}
