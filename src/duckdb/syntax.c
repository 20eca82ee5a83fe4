/* The fragments go to DuckDB as a JSON file, and its json_serialize_sql parses each. */
#include "tarn/duckdb/syntax.h"

#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/json.h"

#define TIMEOUT_SECONDS 10
#define ANSWER_LIMIT 65536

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

static bool write_fragments(const DuckdbFolder *folder, const SqlFragments *fragments, Error *error)
{
    static const char *const USES[] = {[SQL_USE_DEFAULT] = "default",
                                       [SQL_USE_SCALAR_MACRO] = "scalar",
                                       [SQL_USE_TABLE_MACRO] = "table",
                                       [SQL_USE_VIEW] = "view"};
    Buffer lines = {0};

    VECTOR_EACH (fragment, fragments) {
        JsonWriter writer = {.out = &lines};

        json_begin_object(&writer);
        json_write_member_int(&writer, "number", fragment - fragments->items);
        json_write_member_text(&writer, "use", USES[fragment->use]);
        json_write_member_text(&writer, "sql", fragment->sql);
        json_end_object(&writer);
        buffer_add_char(&lines, '\n');
    }
    bool written = duckdb_write_file(folder, "texts.json", (Bytes){lines.data, lines.size}, error);

    buffer_free(&lines);
    return written;
}

static bool read_answer(Arena *arena, Bytes answer, size_t fragment_count, SqlSyntaxError *found, Error *error)
{
    json_t *document;
    int64_t number = NONE;
    const JsonMember members[] = {
        {.name = "number", .kind = MEMBER_COUNT, .target = &number, .required = true},
        {.name = "problem", .kind = MEMBER_TEXT, .target = &found->message, .required = true}};

    if (!json_parse(arena, answer, SIZE_MAX, &document, error) ||
        !json_read_members(document, members, COUNT_OF(members), error) || (size_t)number >= fragment_count)
        return error_set(error, ERROR_INTERNAL, "DuckDB's answer about the SQL cannot be read");
    found->fragment = (size_t)number;
    return true;
}

bool duckdb_check_syntax(const DuckdbFolder *folder, const char *program, const SqlFragments *fragments,
                         SqlSyntaxError *found, Error *error)
{
    DuckdbScript script = {.program = program, .sql = bytes_of(SCRIPT), .timeout_seconds = TIMEOUT_SECONDS};
    Bytes answer;

    *found = (SqlSyntaxError){0};
    if (!write_fragments(folder, fragments, error) || !duckdb_execute(folder, &script, error) ||
        !duckdb_read_file(folder, "answer.json", ANSWER_LIMIT, &answer, error))
        return error_context(error, "checking the SQL");
    return answer.size == 0 || read_answer(folder->arena, answer, fragments->count, found, error);
}
