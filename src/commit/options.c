/* set_option: DuckDB's options, stored in the text that it stores. */
#include <ctype.h>
#include <string.h>

#include "definitions.h"
#include "schemas.h"

/* Turns a value, given as text, into its stored form. NULL if it is not valid. */
typedef const char *Normaliser(Arena *arena, const char *text);

static bool parse_as(Arena *arena, TypeId type, const char *text, Value *value)
{
    Error ignored;

    return value_parse(arena, (Type){.id = type}, TEXT_API, bytes_of(text), value, &ignored);
}

static const char *as_boolean(Arena *arena, const char *text)
{
    Value value;

    return !parse_as(arena, TYPE_BOOLEAN, text, &value) ? NULL : value.integer != 0 ? "true" : "false";
}

static const char *as_count(Arena *arena, const char *text)
{
    Value value;

    return parse_as(arena, TYPE_INT64, text, &value) && value.integer >= 0
               ? arena_printf(arena, "%" PRId64, (int64_t)value.integer)
               : NULL;
}

static const char *above_zero(const char *count)
{
    return text_equal(count, "0") ? NULL : count;
}

static const char *as_positive_count(Arena *arena, const char *text)
{
    return above_zero(as_count(arena, text));
}

static const char *as_size(Arena *arena, const char *text)
{
    static const struct {
        const char *names;
        double bytes;
    } UNITS[] = {
        {"  b byte bytes ", 1},
        {" k kb kilobyte kilobytes ", 1e3},
        {" m mb megabyte megabytes ", 1e6},
        {" g gb gigabyte gigabytes ", 1e9},
        {" t tb terabyte terabytes ", 1e12},
        {" kib ", 0x1p10},
        {" mib ", 0x1p20},
        {" gib ", 0x1p30},
        {" tib ", 0x1p40},
    };
    const char *number = text + strspn(text, " ");
    size_t digits = strspn(number, "0123456789.");
    const char *unit = number + digits + strspn(number + digits, " ");
    size_t letters = strcspn(unit, " ");
    const char *word = text_lower(arena, arena_printf(arena, " %.*s ", (int)letters, unit));
    Value value;

    if (unit[letters + strspn(unit + letters, " ")] != '\0' ||
        !parse_as(arena, TYPE_FLOAT64, arena_copy_bytes(arena, (Bytes){number, digits}), &value))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (strstr(UNITS[i].names, word) != NULL && value.real * UNITS[i].bytes < 0x1p63)
            return arena_printf(arena, "%" PRId64, (int64_t)(value.real * UNITS[i].bytes));
    }
    return NULL;
}

static const char *as_positive_size(Arena *arena, const char *text)
{
    return above_zero(as_size(arena, text));
}

static const char *as_codec(Arena *arena, const char *text)
{
    static const char *const CODECS[] = {"uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4", "lz4_raw"};

    (void)arena;
    for (size_t i = 0; i < COUNT_OF(CODECS); i++) {
        if (text_same_name(text, CODECS[i]))
            return CODECS[i];
    }
    return NULL;
}

static const char *as_parquet_version(Arena *arena, const char *text)
{
    const char *number = as_count(arena, text + (tolower((unsigned char)text[0]) == 'v'));

    return text_equal(number, "1") ? "V1" : text_equal(number, "2") ? "V2" : NULL;
}

static const char *as_fraction(Arena *arena, const char *text)
{
    Value value;

    return parse_as(arena, TYPE_FLOAT64, text, &value) && value.real >= 0 && value.real <= 1
               ? arena_printf(arena, "%f", value.real)
               : NULL;
}

/* Tarn reads more spellings than DuckDB does, so the stored one is DuckDB's own. The empty text means never. */
static const char *as_interval(Arena *arena, const char *text)
{
    Buffer out = {0};
    Value value;

    if (text[0] == '\0')
        return text;
    if (!parse_as(arena, TYPE_INTERVAL, text, &value))
        return NULL;
    value_format(&out, (Type){.id = TYPE_INTERVAL}, TEXT_DUCKDB, &value);
    return buffer_finish(&out, arena);
}

typedef struct {
    const char *name;
    Normaliser *normalise;
    const char *expected;
} Option;

static const Option OPTIONS[] = {
    {"auto_compact", as_boolean, "true or false"},
    {"data_inlining_row_limit", as_count, "a number of rows"},
    {"delete_older_than", as_interval, "an interval such as \"7 days\""},
    {"expire_older_than", as_interval, "an interval such as \"7 days\""},
    {"hive_file_pattern", as_boolean, "true or false"},
    {"parquet_compression", as_codec, "uncompressed, snappy, gzip, zstd, brotli, lz4 or lz4_raw"},
    {"parquet_compression_level", as_count, "a whole number, zero or more"},
    {"parquet_row_group_size", as_positive_count, "a number of rows above zero"},
    {"parquet_row_group_size_bytes", as_positive_size, "a size above zero, such as \"64MB\""},
    {"parquet_version", as_parquet_version, "1 or 2"},
    {"per_thread_output", as_boolean, "true or false"},
    {"require_commit_message", as_boolean, "true or false"},
    {"rewrite_delete_threshold", as_fraction, "a number from 0 to 1"},
    {"sort_on_insert", as_boolean, "true or false"},
    {"target_file_size", as_size, "a size such as \"512MB\""},
    {"write_deletion_vectors", as_boolean, "true or false"},
};

static const Option *find_option(const char *name, Error *error)
{
    static const char *const FIXED[] = {"version", "data_path", "encrypted", "created_by"};
    Suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < COUNT_OF(FIXED); i++) {
        if (text_same_name(name, FIXED[i])) {
            error_fill(error, ERROR_INVALID_REQUEST, "%s describes the lake and cannot be set", FIXED[i]);
            return NULL;
        }
    }
    for (const Option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++) {
        if (text_same_name(name, option->name))
            return option;
        suggestion_offer(&suggestion, option->name);
    }
    error_fill(error, ERROR_INVALID_REQUEST, "there is no option \"%s\"", name);
    if (suggestion.best != NULL)
        error_fill_hint(error, "did you mean \"%s\"?", suggestion.best);
    return NULL;
}

/* NULL for what is no scalar, or holds a NUL. */
static const char *scalar_text(Arena *arena, const json_t *json)
{
    if (json_is_boolean(json))
        return json_is_true(json) ? "true" : "false";
    if (json_is_integer(json))
        return arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(json));
    if (json_is_real(json))
        return arena_printf(arena, "%.17g", json_real_value(json));
    return json_is_string(json) && strlen(json_string_value(json)) == json_string_length(json) ? json_string_value(json)
                                                                                               : NULL;
}

static bool read_value(Arena *arena, const Option *option, const json_t *json, const char **value, Error *error)
{
    const char *text = scalar_text(arena, json);

    *value = text == NULL ? NULL : option->normalise(arena, text);
    return *value != NULL || json_is_null(json) ||
           error_set(error, ERROR_INVALID_REQUEST, "option %s takes %s", option->name, option->expected);
}

bool apply_set_option(Draft *draft, const Operation *operation, Error *error)
{
    const Option *option = find_option(operation->option, error);
    Schema schema = {.id = NONE};
    WorkTable *table = NULL;
    const char *value;

    if (option == NULL)
        return error_under_key(error, "name");
    if (!read_value(draft->arena, option, operation->value, &value, error))
        return error_under_key(error, "value");
    if (operation->schema.count > 0 && !schemas_find(draft, &operation->schema, &schema, error))
        return error_under_key(error, "schema");
    if (operation->table.name != NULL && !draft_find_table(draft, operation, &table, error))
        return false;
    /* DuckDB stores it for any scope but looks only at the lake's, so a narrower one would protect nothing. */
    if (value != NULL && text_equal(option->name, "require_commit_message") && (table != NULL || schema.id != NONE))
        return error_set(error, ERROR_UNSUPPORTED, "require_commit_message applies to the whole lake only") ||
               error_under_key(error, table != NULL ? "table" : "schema");
    store_set_option(draft->store, schema.id, table == NULL ? NONE : table->table.id, option->name, value);
    writer_optional_int(&draft->result, "schema_id", schema.id);
    writer_optional_int(&draft->result, "table_id", table == NULL ? NONE : table->table.id);
    writer_member_text(&draft->result, "value", value);
    return true;
}
