/*
 * Having DuckDB parse a commit's SQL, before the commit joins the queue. DuckDB parses every macro and default
 * expression when it loads the catalog, so one that it refuses would lock it out of the whole lake. The texts reach it
 * as data, and are neither bound nor run.
 */
#include "commit/transaction/prepare.h"

#include <stdio.h>

#include "tarn/base/text.h"

#define TIMEOUT_SECONDS 10
#define ANSWER_LIMIT 65536

typedef enum {
    USE_DEFAULT,
    USE_SCALAR_MACRO,
    USE_TABLE_MACRO,
    USE_VIEW,
} SqlUse;

typedef struct {
    SqlUse use;
    const char *sql;
    size_t operation;
    const char *pointer; /* within the operation */
} SqlText;

typedef VECTOR(SqlText) SqlTexts;

/* The tests on an expression are those of DuckDB's ParseExpressionList, and refuse the clauses that it would ignore. */
static const char SCRIPT[] =
    "COPY (WITH parsed AS MATERIALIZED ("
    " SELECT number, use, json_serialize_sql(CASE use WHEN 'view' THEN replace(sql, '{DUCKLAKE_CATALOG}.', 'lake.')"
    "  WHEN 'table' THEN sql ELSE 'SELECT ' || sql END, skip_null := true, skip_empty := true) AS tree"
    " FROM read_ndjson('texts.json', columns = {number: 'BIGINT', use: 'VARCHAR', sql: 'VARCHAR'})),"
    " split AS (SELECT *, tree -> '$.statements[0].node' AS node FROM parsed)"
    " SELECT number, CASE"
    "  WHEN (tree ->> 'error_type') = 'not implemented' THEN 'it is not a single SELECT statement'"
    "  WHEN (tree ->> 'error') = 'true' THEN left(tree ->> 'error_message', 300)"
    "  WHEN json_array_length(tree, 'statements') IS DISTINCT FROM 1 THEN 'it is not a single SELECT statement'"
    "  WHEN use IN ('view', 'table') THEN NULL"
    "  WHEN json_array_length(node, 'select_list') IS DISTINCT FROM 1 OR (node ->> '$.from_table.type') <> 'EMPTY'"
    "   OR list_has_any(json_keys(node), ['modifiers', 'where_clause', 'group_sets', 'having', 'qualify', 'sample'])"
    "   THEN 'it is not a single expression'"
    "  WHEN use = 'default' AND regexp_matches(tree, '\"class\":\"(SUBQUERY|WINDOW|PARAMETER|STAR)\"')"
    "   THEN 'a default cannot hold a subquery, a window function, a parameter or a star'"
    " END AS problem FROM split WHERE problem IS NOT NULL ORDER BY number LIMIT 1) TO 'answer.json';\n";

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
    VECTOR_EACH (operation, &commit->operations) {
        if (operation->kind == OP_CREATE_MACRO || is_duckdb_view(operation) || sets_default_expression(operation) ||
            has_default_expression(operation->columns.items, operation->columns.count))
            return true;
    }
    return false;
}

static void add_text(Arena *arena, SqlTexts *texts, SqlUse use, const char *sql, size_t operation, const char *pointer)
{
    *VECTOR_ADD(arena, texts) = (SqlText){.use = use, .sql = sql, .operation = operation, .pointer = pointer};
}

static void collect_defaults(Arena *arena, const Column *column, size_t operation, const char *pointer, SqlTexts *texts)
{
    if (column->default_is_expression)
        add_text(arena, texts, USE_DEFAULT, column->default_value, operation,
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
        add_text(arena, texts, USE_VIEW, operation->view_definition.sql, number, "/sql");
    /* alter_column itself refuses a text whose tokens are wrong. */
    if (sets_default_expression(operation) &&
        default_parse(arena, operation->default_value, true, &altered, &(Error){0}))
        collect_defaults(arena, &altered, number, "", texts);
    VECTOR_EACH (column, &operation->columns) {
        const char *pointer = arena_printf(arena, "/columns/%td", column - operation->columns.items);

        collect_defaults(arena, column, number, operation->kind == OP_ADD_COLUMN ? "" : pointer, texts);
    }
    VECTOR_EACH (macro, &operation->implementations)
        add_text(arena, texts, text_equal(macro->type, "table") ? USE_TABLE_MACRO : USE_SCALAR_MACRO, macro->sql,
                 number, arena_printf(arena, "/implementations/%" PRId64 "/sql", macro->id));
}

static bool write_texts(const DuckdbFolder *folder, const SqlTexts *texts, Error *error)
{
    static const char *const USES[] = {
        [USE_DEFAULT] = "default", [USE_SCALAR_MACRO] = "scalar", [USE_TABLE_MACRO] = "table", [USE_VIEW] = "view"};
    Buffer lines = {0};

    VECTOR_EACH (text, texts) {
        JsonWriter writer = {.out = &lines};

        json_begin_object(&writer);
        json_write_member_int(&writer, "number", text - texts->items);
        json_write_member_text(&writer, "use", USES[text->use]);
        json_write_member_text(&writer, "sql", text->sql);
        json_end_object(&writer);
        buffer_add_char(&lines, '\n');
    }
    bool written = duckdb_write_file(folder, "texts.json", (Bytes){lines.data, lines.size}, error);

    buffer_free(&lines);
    return written;
}

static bool refuse(Arena *arena, Bytes answer, const SqlTexts *texts, Error *error)
{
    json_t *document;
    int64_t number = NONE;
    const char *problem = NULL;
    const JsonMember members[] = {{"number", MEMBER_COUNT, &number, true}, {"problem", MEMBER_TEXT, &problem, true}};

    if (!json_parse(arena, answer, SIZE_MAX, &document, error) ||
        !json_read_members(document, members, COUNT_OF(members), error) || (size_t)number >= texts->count)
        return error_set(error, ERROR_INTERNAL, "DuckDB's answer about the SQL cannot be read");
    const SqlText *text = &texts->items[number];

    error_fill(error, ERROR_INVALID_REQUEST, "the SQL is not valid for DuckDB: %s", problem);
    if (text->use == USE_VIEW)
        error_fill_hint(error, "if the view is for another engine, name its dialect");
    (void)snprintf(error->pointer, sizeof error->pointer, "%s", text->pointer);
    return error_under_item(error, "operations", text->operation);
}

static bool parse_texts(const DuckdbFolder *folder, const char *program, const SqlTexts *texts, Error *error)
{
    DuckdbScript script = {.program = program, .sql = bytes_of(SCRIPT), .timeout_seconds = TIMEOUT_SECONDS};
    Bytes answer;

    if (!write_texts(folder, texts, error) || !duckdb_execute(folder, &script, error) ||
        !duckdb_read_file(folder, "answer.json", ANSWER_LIMIT, &answer, error))
        return error_context(error, "checking the SQL");
    return answer.size == 0 || refuse(folder->arena, answer, texts, error);
}

static bool are_all_views(const SqlTexts *texts)
{
    VECTOR_EACH (text, texts) {
        if (text->use != USE_VIEW)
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

    for (size_t i = 0; commit->preparations == 1 && i < commit->operations.count; i++)
        collect_texts(arena, &commit->operations.items[i], i, &texts);
    if (texts.count == 0)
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
