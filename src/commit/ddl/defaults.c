/* Defaults, from a request's JSON to the catalog's text. */
#include <string.h>

#include "tarn/base/text.h"
#include "tarn/commit.h"
#include "tarn/value/json.h"

bool default_parse_literal(Arena *arena, json_t *json, const Column *column, const char **text, Error *error)
{
    Buffer out = {0};
    Value value;

    *text = NULL;
    if (json == NULL || json_is_null(json))
        return true;
    /* DuckDB would read a geometry's default as WKT, and fail to load the catalog. */
    if (type_is_nested(column->type) || column->type.id == TYPE_GEOMETRY)
        return error_set(error, ERROR_UNSUPPORTED, "DuckLake has no defaults for a %s", column->type_name);
    if (!value_from_json(arena, column, json, &value, error))
        return false;
    value_format(&out, column->type, TEXT_DUCKDB, &value);
    size_t size = out.size;

    *text = buffer_finish(&out, arena);
    if (size > TEXT_LENGTH_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a default is longer than the limit of %zu bytes", TEXT_LENGTH_LIMIT);
    if (strlen(*text) != size || text_equal(*text, "NULL"))
        return error_set(error, ERROR_UNSUPPORTED,
                         "DuckLake cannot store a default that is the text NULL or holds a NUL");
    return true;
}

bool default_parse(Arena *arena, json_t *json, bool is_expression, Column *column, Error *error)
{
    const char *sql;

    column->default_is_expression = is_expression && json != NULL && !json_is_null(json);
    if (!column->default_is_expression || type_is_nested(column->type))
        return default_parse_literal(arena, json, column, &column->default_value, error);
    return json_read_value(json, MEMBER_TEXT, &sql, error) &&
           sql_check(arena, sql, SQL_EXPRESSION, &column->default_value, error);
}
