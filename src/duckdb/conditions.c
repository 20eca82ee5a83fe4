/* DuckDB's own parser gives the condition as JSON. What is harmless is struck out of that, and the rest is searched. */
#include "tarn/duckdb/conditions.h"

#define CONDITION_NAME "condition.sql"
#define TEXT "\"(?:[^\"\\\\]|\\\\.)*\""
#define PLACE "\"alias\":" TEXT ",(?:\"sample\":null,)?\"query_location\":\\d+,"
/* A file's name has a dot, so this is a WITH query, one of DuckDB's own views, or nothing. */
#define PLAIN_TABLE "\"type\":\"BASE_TABLE\"," PLACE "\"schema_name\":\"\",\"table_name\":\"[^.\"\\\\]+\""
#define GENERATOR                                                                                                      \
    "\"type\":\"TABLE_FUNCTION\"," PLACE "\"function\":\\{\"class\":\"FUNCTION\",\"type\":\"FUNCTION\"," PLACE         \
    "\"function_name\":\"(?:range|generate_series|unnest|json_each|json_tree)\""
#define ANY_SOURCE "\"type\":\"(?:BASE_TABLE|TABLE_FUNCTION|SHOW_REF)\""
#define PRYING_NAME                                                                                                    \
    "(?i)\"table_name\":\"(?:duckdb|pg|pragma|sqlite)_|\"function_name\":\""                                           \
    "(?:current_query|current_setting|getenv|getvariable|json_serialize_plan|stats|write_log)\""

static const char GUARD[] =
    "SET VARIABLE guard = (SELECT"
    " error(coalesce(tree ->> 'error_message', 'a filter may read no file, setting or other table'))"
    " FROM (SELECT json_serialize_sql('SELECT 1 WHERE ' || content) tree FROM read_text('" CONDITION_NAME "'))"
    " WHERE NOT starts_with(tree, '{\"error\":false') OR regexp_matches(tree, '" PRYING_NAME "')"
    " OR regexp_matches(regexp_replace(tree, '" PLAIN_TABLE "|" GENERATOR "', '', 'g'), '" ANY_SOURCE "'));\n";

bool duckdb_guard_condition(const DuckdbFolder *folder, Bytes condition, Buffer *script, Error *error)
{
    buffer_add_text(script, GUARD);
    return duckdb_write_file(folder, CONDITION_NAME, condition, error);
}
