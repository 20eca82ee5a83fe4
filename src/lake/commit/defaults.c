/* Defaults, from a request to the catalog's text. */
#include "tarn/lake/commit/defaults.h"

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/lake/names.h"

static bool refuse_type(const Column *column, Error *error)
{
    return error_set(error, ERROR_UNSUPPORTED, "DuckLake has no defaults for a %s", column->type_name);
}

bool default_to_text(Arena *arena, InputValue given, const Column *column, const char **text, Error *error)
{
    Buffer out = {0};
    Value value;

    *text = NULL;
    if (given.format == NULL)
        return true;
    /* DuckDB would read a geometry's default as WKT, and fail to load the catalog. */
    if (type_is_nested(column->type) || column->type.id == TYPE_GEOMETRY)
        return refuse_type(column, error);
    if (!given.format->parse(arena, column, given.input, &value, error))
        return false;
    if (value.is_null)
        return true;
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

bool column_set_default(Arena *arena, const ColumnDefault *given, Column *column, Error *error)
{
    column->default_is_expression = given->expression != NULL;
    if (given->expression == NULL)
        return default_to_text(arena, given->value, column, &column->default_value, error);
    column->default_value = given->expression;
    return !type_is_nested(column->type) || refuse_type(column, error);
}
