/* Values in requests and replies. */
#include "number.h"
#include "scalar.h"
#include "temporal.h"
#include "type.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tarn/base/text.h"
#include "tarn/value/json.h"

/* ---- Writing ---- */

static void write_real(JsonWriter *writer, double real, bool is_float32)
{
    Buffer text = {0};

    number_write_real(&text, real, is_float32);
    if (isfinite(real))
        json_write_raw(writer, (Bytes){text.data, text.size});
    else
        json_write_bytes(writer, (Bytes){text.data, text.size});
    buffer_free(&text);
}

static void write_scalar(JsonWriter *writer, Type type, const Value *value)
{
    Buffer text = {0};

    switch (type.id) {
    case TYPE_BOOLEAN:
        json_write_bool(writer, value->integer != 0);
        break;
    case TYPE_INT8:
    case TYPE_INT16:
    case TYPE_INT32:
    case TYPE_UINT8:
    case TYPE_UINT16:
    case TYPE_UINT32:
        json_write_int(writer, (int64_t)value->integer);
        break;
    case TYPE_FLOAT32:
    case TYPE_FLOAT64:
        write_real(writer, value->real, type.id == TYPE_FLOAT32);
        break;
    case TYPE_VARCHAR:
    case TYPE_JSON:
        json_write_bytes(writer, value->bytes);
        break;
    default:
        value_format(&text, type, TEXT_API, value);
        json_write_text(writer, buffer_text(&text));
        buffer_free(&text);
    }
}

static void write_array(JsonWriter *writer, const Column *column, const Value *items, size_t count)
{
    json_begin_array(writer);
    for (size_t i = 0; i < count; i++)
        value_write_json(writer, column_of_item(column, i), &items[i]);
    json_end_array(writer);
}

void value_write_json(JsonWriter *writer, const Column *column, const Value *value)
{
    if (value->is_null) {
        json_write_null(writer);
    } else if (column->type.id == TYPE_LIST) {
        write_array(writer, column, value->nested.items, value->nested.count);
    } else if (column->type.id == TYPE_MAP) {
        json_begin_array(writer);
        for (size_t i = 0; i < value->nested.count; i += 2)
            write_array(writer, column, &value->nested.items[i], 2);
        json_end_array(writer);
    } else if (column->type.id == TYPE_STRUCT) {
        json_begin_object(writer);
        for (size_t i = 0; i < value->nested.count; i++) {
            json_write_key(writer, column->children[i].name);
            value_write_json(writer, &column->children[i], &value->nested.items[i]);
        }
        json_end_object(writer);
    } else {
        write_scalar(writer, column->type, value);
    }
}

static Bytes string_of(const json_t *json)
{
    return (Bytes){json_string_value(json), json_string_length(json)};
}

/* jansson's own dump would turn 0.1 into 0.10000000000000001. */
static void dump(JsonWriter *writer, json_t *json)
{
    const char *key = NULL;
    json_t *item = NULL;

    switch (json_typeof(json)) {
    case JSON_OBJECT:
        json_begin_object(writer);
        json_object_foreach (json, key, item) {
            json_write_key(writer, key);
            dump(writer, item);
        }
        json_end_object(writer);
        break;
    case JSON_ARRAY:
        json_begin_array(writer);
        for (size_t i = 0; i < json_array_size(json); i++)
            dump(writer, json_array_get(json, i));
        json_end_array(writer);
        break;
    case JSON_STRING:
        json_write_bytes(writer, string_of(json));
        break;
    case JSON_INTEGER:
        json_write_int(writer, json_integer_value(json));
        break;
    case JSON_REAL:
        json_write_raw(writer, bytes_of(json_real_text(json)));
        break;
    case JSON_NULL:
        json_write_null(writer);
        break;
    default:
        json_write_bool(writer, json_is_true(json));
    }
}

/* ---- Reading scalars ---- */

static bool refuse_kind(Type type, json_t *json, const char *wanted, Error *error)
{
    Buffer text = {0};
    char problem[160];

    if (json_is_string(json))
        buffer_add(&text, json_string_value(json), json_string_length(json));
    else
        dump(&(JsonWriter){.out = &text}, json);
    (void)snprintf(problem, sizeof problem, "expected %s, not %s", wanted, json_describe(json));
    scalar_refuse(type, (Bytes){text.data, text.size}, problem, error);
    buffer_free(&text);
    return false;
}

static bool is_numeric(Type type)
{
    return type_is_integer(type) || type_is_float(type) || type.id == TYPE_DECIMAL;
}

/* Up to 15 digits come unchanged through a double, which is what most senders had. */
static bool real_is_exact(double real)
{
    return fabs(real) < 1e15 && number_of_real(real, false).digits < (UInt128)number_power_of_ten(DBL_DIG);
}

static bool read_string(Arena *arena, Type type, Bytes text, Value *value, Error *error)
{
    if (type.id == TYPE_JSON && !syntax_is_json(text))
        return scalar_refuse(type, text, "a string must hold a JSON document", error);
    return value_parse(arena, type, TEXT_API, text, value, error);
}

static bool read_scalar(Arena *arena, Type type, json_t *json, Value *value, Error *error)
{
    if (json_is_string(json))
        return read_string(arena, type, string_of(json), value, error);
    if (type.id == TYPE_BOOLEAN) {
        *value = (Value){.integer = json_is_true(json)};
        return json_is_boolean(json) || refuse_kind(type, json, "true or false", error);
    }
    if (type.id != TYPE_JSON && !(is_numeric(type) && json_is_number(json)))
        return refuse_kind(type, json, is_numeric(type) ? "a number or a string" : "a string", error);
    Buffer dumped = {0};

    dump(&(JsonWriter){.out = &dumped}, json);
    Bytes text = {dumped.data, dumped.size};
    bool exact =
        !json_is_real(json) || type.id == TYPE_JSON || type_is_float(type) || real_is_exact(json_real_value(json));
    bool read =
        exact ? value_parse(arena, type, TEXT_API, text, value, error)
              : scalar_refuse(type, text, "a JSON number this long may have lost digits; send it as a string", error);

    buffer_free(&dumped);
    return read;
}

/* A fraction takes the nearest float. An integer is a count or a key, and its neighbour would be another. */
static bool check_float_holds(Type type, json_t *json, const Value *value, Error *error)
{
    char digits[24];
    Bytes text = string_of(json);

    if (json_is_integer(json))
        text = (Bytes){digits, (size_t)snprintf(digits, sizeof digits, "%lld", json_integer_value(json))};
    if (!type_is_float(type) || !number_is_rounded_integer(scan_start(text), value->real, type.id == TYPE_FLOAT32))
        return true;
    scalar_refuse(type, text, "it would have to be rounded", error);
    return error_hint(error, "to store the nearest float, write it with a fraction, such as .0");
}

static bool read_timestamptz_ns(Arena *arena, json_t *json, Value *value, Error *error)
{
    const Type utc = {.id = TYPE_TIMESTAMP_NS};
    Buffer text = {0};

    if (!read_scalar(arena, utc, json, value, error))
        return false;
    value_format(&text, utc, TEXT_DUCKDB, value);
    if (!temporal_is_infinite(utc, value))
        buffer_add_text(&text, "+00");
    *value = (Value){.bytes = bytes_of(buffer_finish(&text, arena))};
    return true;
}

/* ---- Reading nested values ---- */

static bool read_value(Arena *arena, const Column *column, json_t *json, Value *value, Error *error);

static bool read_list(Arena *arena, const Column *column, json_t *json, Value *value, Error *error)
{
    if (!json_is_array(json))
        return refuse_kind(column->type, json, "an array", error);
    size_t count = json_array_size(json);
    Value *items = ARENA_ARRAY(arena, Value, count);

    *value = (Value){.nested = {items, count}};
    for (size_t i = 0; i < count; i++) {
        if (!read_value(arena, column->children, json_array_get(json, i), &items[i], error))
            return error_under_index(error, i);
        if (items[i].is_null && column->children->type.id == TYPE_JSON) {
            error_fill(error, ERROR_SCHEMA_MISMATCH, "DuckDB cannot read NULL in an inlined list of json");
            error_fill_hint(error, "for JSON's null, send the string \"null\"");
            return error_under_index(error, i);
        }
    }
    return true;
}

static bool read_struct(Arena *arena, const Column *column, json_t *json, Value *value, Error *error)
{
    const char *key = NULL;
    json_t *member = NULL;

    if (!json_is_object(json))
        return refuse_kind(column->type, json, "an object", error);
    bool *given = ARENA_ARRAY(arena, bool, column->child_count);

    *value = nested_null_fields(arena, column);
    json_object_foreach (json, key, member) {
        const Column *field = NULL;

        if (!column_require_field(column, key, &field, error))
            return error_under_key(error, key);
        ptrdiff_t index = field - column->children;

        if (given[index]) {
            error_fill(error, ERROR_SCHEMA_MISMATCH, "the field \"%s\" is given twice", field->name);
            return error_under_key(error, key);
        }
        given[index] = true;
        if (!read_value(arena, field, member, &value->nested.items[index], error))
            return error_under_key(error, key);
    }
    return true;
}

/* Adds bytes that are the same for two keys just when DuckDB takes them for equal. */
static void add_fingerprint(Buffer *out, const Column *column, const Value *value)
{
    size_t start = out->size;

    if (value->is_null) {
        buffer_add_char(out, 'N');
        return;
    }
    if (type_is_nested(column->type)) {
        for (size_t i = 0; i < value->nested.count; i++)
            add_fingerprint(out, column_of_item(column, i), &value->nested.items[i]);
    } else if (column->type.id == TYPE_INTERVAL) {
        Int128 micros =
            ((Int128)value->interval.months * 30 + value->interval.days) * MICROS_PER_DAY + value->interval.micros;

        buffer_add(out, &micros, sizeof micros);
    } else if (!type_is_float(column->type) || value->real != 0) {
        value_format(out, column->type, TEXT_DUCKDB, value);
    }
    buffer_printf(out, ":%zu;", out->size - start);
}

typedef struct {
    Bytes fingerprint;
    const Value *key;
} MapKey;

static int compare_keys(const void *a, const void *b)
{
    return bytes_compare(((const MapKey *)a)->fingerprint, ((const MapKey *)b)->fingerprint);
}

static bool check_distinct_keys(Arena *arena, const Column *key_column, const Value *map, Error *error)
{
    size_t count = map->nested.count / 2;
    MapKey *keys = ARENA_ARRAY(arena, MapKey, count);
    Buffer text = {0};
    bool distinct = true;

    for (size_t i = 0; i < count; i++) {
        text.size = 0;
        add_fingerprint(&text, key_column, &map->nested.items[2 * i]);
        keys[i] = (MapKey){{arena_copy(arena, text.data, text.size), text.size}, &map->nested.items[2 * i]};
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 1; distinct && i < count; i++) {
        if (compare_keys(&keys[i - 1], &keys[i]) != 0)
            continue;
        text.size = 0;
        value_write_json(&(JsonWriter){.out = &text}, key_column, keys[i].key);
        distinct = error_set(error, ERROR_SCHEMA_MISMATCH, "a map holds the same key twice: %s", buffer_text(&text));
    }
    buffer_free(&text);
    return distinct;
}

static bool read_pair(Arena *arena, const Column *column, json_t *pair, Value *items, Error *error)
{
    if (json_array_size(pair) != 2)
        return error_set(error, ERROR_SCHEMA_MISMATCH, "an entry of a map must be an array of a key and a value");
    if (json_is_null(json_array_get(pair, 0))) {
        error_fill(error, ERROR_SCHEMA_MISMATCH, "a key of a map cannot be NULL");
        return error_under_index(error, 0);
    }
    for (size_t i = 0; i < 2; i++)
        if (!read_value(arena, &column->children[i], json_array_get(pair, i), &items[i], error))
            return error_under_index(error, i);
    return true;
}

static bool read_map(Arena *arena, const Column *column, json_t *json, Value *value, Error *error)
{
    const char *key = NULL;
    json_t *member = NULL;

    if (!json_is_array(json) && !json_is_object(json))
        return refuse_kind(column->type, json, "an array of [key, value] or an object", error);
    size_t count = 2 * (json_array_size(json) + json_object_size(json));
    Value *items = ARENA_ARRAY(arena, Value, count);

    *value = (Value){.nested = {items, count}};
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!read_pair(arena, column, json_array_get(json, i), &items[2 * i], error))
            return error_under_index(error, i);
    json_object_foreach (json, key, member) {
        if (!read_string(arena, column->children[0].type, bytes_of(key), &items[0], error) ||
            !read_value(arena, &column->children[1], member, &items[1], error))
            return error_under_key(error, key);
        items += 2;
    }
    return check_distinct_keys(arena, &column->children[0], value, error);
}

static bool read_value(Arena *arena, const Column *column, json_t *json, Value *value, Error *error)
{
    if (json == NULL || json_is_null(json)) {
        *value = (Value){.is_null = true};
        return true;
    }
    if (!column_check_children(column, error))
        return false;
    if (column_is_timestamptz_ns(column))
        return read_timestamptz_ns(arena, json, value, error);
    switch (column->type.id) {
    case TYPE_LIST:
        return read_list(arena, column, json, value, error);
    case TYPE_STRUCT:
        return read_struct(arena, column, json, value, error);
    case TYPE_MAP:
        return read_map(arena, column, json, value, error);
    default:
        return read_scalar(arena, column->type, json, value, error) &&
               check_float_holds(column->type, json, value, error);
    }
}

bool value_nearest_from_json(Arena *arena, const Column *column, json_t *json, Value *value, Error *error)
{
    if (type_is_float(column->type) && json != NULL && !json_is_null(json))
        return read_scalar(arena, column->type, json, value, error);
    return value_from_json(arena, column, json, value, error);
}

bool value_from_json(Arena *arena, const Column *column, json_t *json, Value *value, Error *error)
{
    return read_value(arena, column, json, value, error) && nested_check_readable(column, value, error);
}
