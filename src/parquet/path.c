/* Hive-style folders. DuckDB parses the path again on every read, so these rules must be the same as its own. */
#include <string.h>

#include "file.h"
#include "tarn/base/text.h"

static void add_folder(Arena *arena, Bytes folder, PathValues *values)
{
    char *name = arena_copy_bytes(arena, folder);
    char *equals = strchr(name, '=');

    if (equals == NULL || equals == name || strchr(equals + 1, '=') != NULL || strpbrk(name, "?\n") != NULL)
        return;
    *equals = '\0';
    if (path_find_value(values, name) != NULL)
        return;
    PathValue *value = VECTOR_ADD(arena, values);
    const char *encoded = equals + 1;

    value->name = name;
    if (text_same_name(encoded, "null") || text_equal(encoded, "__HIVE_DEFAULT_PARTITION__"))
        return;
    Bytes decoded = text_percent_decode(arena, bytes_of(encoded));

    value->value = arena_copy_bytes(arena, decoded);
    value->is_binary = strlen(value->value) != decoded.size || !text_is_utf8(decoded);
}

PathValues parquet_path_values(Arena *arena, const char *path)
{
    PathValues values = {0};

    for (const char *end; (end = strpbrk(path, "/\\")) != NULL; path = end + 1)
        add_folder(arena, (Bytes){path, (size_t)(end - path)}, &values);
    return values;
}

const PathValue *path_find_value(const PathValues *values, const char *name)
{
    for (size_t i = 0; values != NULL && i < values->count; i++) {
        if (text_same_name(values->items[i].name, name))
            return &values->items[i];
    }
    return NULL;
}

static const char *usual_spelling(Arena *arena, Type type, const Value *value)
{
    Buffer text = {0};

    value_format(&text, type, TEXT_DUCKDB, value);
    return buffer_finish(&text, arena);
}

static bool survives_as(Arena *arena, Type type, const char *text)
{
    Value value;
    Error ignored;

    return value_parse(arena, type, TEXT_DUCKDB, bytes_of(text), &value, &ignored) &&
           text_equal(usual_spelling(arena, type, &value), text);
}

/* Only a spelling that the type gives back counts, so that `007` stays text. */
Type path_value_type(Arena *arena, const PathValue *value)
{
    static const Type CANDIDATES[] = {{.id = TYPE_INT64}, {.id = TYPE_DATE}, {.id = TYPE_TIMESTAMP}};

    for (size_t i = 0; value->value != NULL && i < COUNT_OF(CANDIDATES); i++) {
        if (survives_as(arena, CANDIDATES[i], value->value))
            return CANDIDATES[i];
    }
    return (Type){.id = TYPE_VARCHAR};
}

/* Moves past `shape`, in which a 9 stands for one digit or more, or leaves `*text` alone. */
static bool skip_shape(const char **text, const char *shape)
{
    const char *at = *text;

    for (; *shape != '\0'; shape++) {
        size_t size = *shape == '9' ? strspn(at, "0123456789") : *at == *shape;

        if (size == 0)
            return false;
        at += size;
    }
    *text = at;
    return true;
}

/* A timestamptz needs its offset, or each reader would use its own time zone. */
static bool is_plain_datetime(TypeId type, const char *text)
{
    if (!skip_shape(&text, "9-9-9"))
        return false;
    bool has_time = skip_shape(&text, " 9:9:9") || skip_shape(&text, "T9:9:9");

    if (has_time)
        skip_shape(&text, ".9");
    if (type == TYPE_TIMESTAMPTZ) {
        if (!has_time || !(skip_shape(&text, "Z") || skip_shape(&text, "+9:9") || skip_shape(&text, "-9:9") ||
                           skip_shape(&text, "+9") || skip_shape(&text, "-9")))
            return false;
    }
    return *text == '\0';
}

/* Tarn forgives more spellings than DuckDB does. These are the ones besides its own output that both read alike. */
static bool is_plain_spelling(TypeId type, const char *text)
{
    if (type == TYPE_DATE || (type >= TYPE_TIMESTAMP && type <= TYPE_TIMESTAMPTZ))
        return is_plain_datetime(type, text);
    if (type < TYPE_BOOLEAN || type > TYPE_DECIMAL)
        return false;
    skip_shape(&text, "-");
    return (skip_shape(&text, "9.9") || skip_shape(&text, "9")) && *text == '\0';
}

bool parquet_read_path_value(Arena *arena, const PathValue *folder, Type type, Value *value, Error *error)
{
    *value = (Value){.is_null = true};
    if (type_is_nested(type))
        return error_set(error, ERROR_SCHEMA_MISMATCH, "a folder's name cannot hold this type");
    return folder->value == NULL || (folder->value[0] == '\0' && type.id != TYPE_VARCHAR) ||
           value_parse(arena, type, TEXT_DUCKDB, bytes_of(folder->value), value, error) ||
           value_parse(arena, type, TEXT_API, bytes_of(folder->value), value, error);
}

static bool parse_value(Arena *arena, const PathValue *folder, Type type, Value *value, Error *error)
{
    if (type_is_nested(type) || type.id == TYPE_JSON || type.id == TYPE_VARIANT || type.id == TYPE_GEOMETRY ||
        type.id == TYPE_UNKNOWN)
        return error_set(error, ERROR_SCHEMA_MISMATCH, "a folder's name cannot hold this type");
    if (folder->is_binary)
        return error_set(error, ERROR_SCHEMA_MISMATCH, "it does not decode to UTF-8 text");
    if (!parquet_read_path_value(arena, folder, type, value, error))
        return false;
    if (value->is_null)
        return true;
    const char *usual = usual_spelling(arena, type, value);

    if (!text_same_name(usual, folder->value) && !is_plain_spelling(type.id, folder->value))
        return error_set(error, ERROR_SCHEMA_MISMATCH, "DuckDB may read '%s' differently; spell it '%s'", folder->value,
                         usual);
    return true;
}

bool path_column_stats(Arena *arena, const PathValue *value, const Column *column, int64_t record_count,
                       ColumnStats *stats, Error *error)
{
    Type type = column->type;
    Value parsed;

    if (!parse_value(arena, value, type, &parsed, error))
        return false;
    *stats = (ColumnStats){
        .column_id = column->id,
        .value_count = parsed.is_null ? 0 : record_count,
        .null_count = parsed.is_null ? record_count : 0,
    };
    if (type_is_float(type))
        stats->contains_nan = !parsed.is_null && value_is_nan(type, &parsed) ? TRUTH_TRUE : TRUTH_FALSE;
    if (parsed.is_null || record_count == 0 || !type_is_ordered(type))
        return true;
    bool min_is_whole = true;
    bool max_is_whole = true;

    stats->min = bounds_format(arena, type, &parsed, false, &min_is_whole);
    stats->max = bounds_format(arena, type, &parsed, true, &max_is_whole);
    stats->exact = min_is_whole && max_is_whole && stats->min != NULL && stats->max != NULL;
    return true;
}
