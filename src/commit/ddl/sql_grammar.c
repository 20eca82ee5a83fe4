/*
 * Having DuckDB parse a commit's SQL, before the commit joins the queue. DuckDB parses every macro and default
 * expression when it loads the catalog, so one that it refuses would lock it out of the whole lake.
 */
#include "commit/transaction/prepare.h"

#include <stdio.h>

#include "tarn/base/text.h"
#include "tarn/duckdb/syntax.h"

/* Where in the request a text came from. */
typedef struct {
    size_t operation;
    const char *pointer; /* within the operation */
} SqlOrigin;

/* Two lists in the same order. */
typedef struct {
    SqlFragments fragments;
    VECTOR(SqlOrigin) origins;
} SqlTexts;

static bool has_default_expression(const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (columns[i].default_is_expression || has_default_expression(columns[i].children, columns[i].child_count))
            return true;
    }
    return false;
}

/* A view in another engine's dialect is for that engine, and DuckDB parses a view only when it is used. */
static bool is_duckdb_view(const Operation *operation)
{
    return operation->kind == OP_CREATE_VIEW && text_equal(operation->view_definition.dialect, "duckdb");
}

static bool sets_default_expression(const Operation *operation)
{
    return operation->kind == OP_ALTER_COLUMN && operation->default_is_expression &&
           json_is_string(operation->default_value);
}

bool commit_has_sql(const Commit *commit)
{
    VECTOR_EACH (operation, &commit->request->operations) {
        if (operation->kind == OP_CREATE_MACRO || is_duckdb_view(operation) || sets_default_expression(operation) ||
            has_default_expression(operation->columns.items, operation->columns.count))
            return true;
    }
    return false;
}

static void add_text(Arena *arena, SqlTexts *texts, SqlUse use, const char *sql, size_t operation, const char *pointer)
{
    *VECTOR_ADD(arena, &texts->fragments) = (SqlFragment){use, sql};
    *VECTOR_ADD(arena, &texts->origins) = (SqlOrigin){operation, pointer};
}

static void collect_defaults(Arena *arena, const Column *column, size_t operation, const char *pointer, SqlTexts *texts)
{
    if (column->default_is_expression)
        add_text(arena, texts, SQL_USE_DEFAULT, column->default_value, operation,
                 arena_printf(arena, "%s/default", pointer));
    for (size_t i = 0; i < column->child_count; i++) {
        if (has_default_expression(&column->children[i], 1))
            collect_defaults(arena, &column->children[i], operation, arena_printf(arena, "%s/children/%zu", pointer, i),
                             texts);
    }
}

static void collect_texts(Arena *arena, const Operation *operation, size_t number, SqlTexts *texts)
{
    Column altered = {0};

    if (is_duckdb_view(operation))
        add_text(arena, texts, SQL_USE_VIEW, operation->view_definition.sql, number, "/sql");
    /* alter_column itself refuses a text whose tokens are wrong. */
    if (sets_default_expression(operation) &&
        default_parse(arena, operation->default_value, true, &altered, &(Error){0}))
        collect_defaults(arena, &altered, number, "", texts);
    VECTOR_EACH (column, &operation->columns) {
        const char *pointer = arena_printf(arena, "/columns/%td", column - operation->columns.items);

        collect_defaults(arena, column, number, operation->kind == OP_ADD_COLUMN ? "" : pointer, texts);
    }
    VECTOR_EACH (macro, &operation->implementations)
        add_text(arena, texts, text_equal(macro->type, "table") ? SQL_USE_TABLE_MACRO : SQL_USE_SCALAR_MACRO,
                 macro->sql, number, arena_printf(arena, "/implementations/%" PRId64 "/sql", macro->id));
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

bool sql_grammar_prepare(const WriterCache *cache, Commit *commit, Error *error)
{
    Arena *arena = commit->arena;
    SqlTexts texts = {0};
    DuckdbFolder folder;
    const char *program;

    for (size_t i = 0; commit->preparations == 1 && i < commit->request->operations.count; i++)
        collect_texts(arena, &commit->request->operations.items[i], i, &texts);
    if (texts.fragments.count == 0)
        return true;
    /* A broken view fails only the queries that use it, which is no reason to require the program. */
    if (!duckdb_find(cache->duckdb, arena, "macros and default expressions", &program, error))
        return are_all_views(&texts);
    if (!duckdb_open_folder(cache->duckdb, cache->storage, arena, &folder, error))
        return false;
    bool parsed = parse_texts(&folder, program, &texts, error);

    duckdb_close_folder(&folder);
    return parsed;
}
