/* Reading a value that was stored under an earlier definition of its column. */
#include "number.h"
#include "scalar.h"
#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "temporal.h"
#include "type.h"

static bool is_exact_number(Type type)
{
    return type_is_integer(type) || type.id == TYPE_DECIMAL || type.id == TYPE_BOOLEAN;
}

static bool is_datetime(Type type)
{
    return type.id == TYPE_DATE || type_is_timestamp(type);
}

static Int128 divide_rounding(Int128 number, Int128 divisor)
{
    return (number + (number < 0 ? -divisor : divisor) / 2) / divisor;
}

/* As in DuckDB, nanoseconds are cut and microseconds rounded. */
static ParseProblem convert_datetime(Type from, const Value *value, Type to, Value *result)
{
    int64_t from_units = temporal_units_per_day(from);
    int64_t to_units = temporal_units_per_day(to);

    if (temporal_is_infinite(from, value)) {
        result->integer = value->integer < 0 ? -temporal_infinity(to) : temporal_infinity(to);
        return NULL;
    }
    if (to_units >= from_units)
        result->integer = value->integer * (to_units / from_units);
    else if (to_units == MICROS_PER_DAY)
        result->integer = value->integer / (from_units / to_units);
    else
        result->integer = divide_rounding(value->integer, from_units / to_units);
    return temporal_in_range(to, result->integer) ? NULL : PROBLEM_RANGE;
}

/* Text is exact for every number, and parsing it checks the range. */
static ParseProblem convert_through_text(Arena *arena, Type from, Value value, Type to, Value *result)
{
    Buffer text = {0};
    bool bare = is_exact_number(from) || type_is_float(from) || from.id == TYPE_VARCHAR;

    if (from.id == TYPE_DECIMAL && to.id == TYPE_DECIMAL && to.scale < from.scale) {
        value.integer = divide_rounding(value.integer, number_power_of_ten(from.scale - to.scale));
        from.scale = to.scale;
    }
    if (from.id == TYPE_DECIMAL)
        from.precision = (uint8_t)(from.scale + 1); /* JSON needs the zero before the point */
    value_format(&text, from, is_exact_number(to) ? TEXT_STATS : TEXT_DUCKDB, &value);
    if (to.id == TYPE_JSON && !bare) {
        Buffer quoted = {0};

        json_write_text(&(JsonWriter){.out = &quoted}, buffer_text(&text));
        buffer_free(&text);
        text = quoted;
    }
    ParseProblem problem = scalar_read(arena, to, TEXT_DUCKDB, (Bytes){text.data, text.size}, result);

    buffer_free(&text);
    return problem;
}

static ParseProblem convert_scalar(Arena *arena, Type from, const Value *value, Type to, Value *result)
{
    *result = *value;
    if (type_equal(from, to) || (from.id == TYPE_JSON && to.id == TYPE_VARCHAR))
        return NULL;
    if (from.id == TYPE_FLOAT32 && to.id == TYPE_FLOAT64)
        return NULL;
    if (to.id == TYPE_VARIANT && type_can_promote(from, to)) {
        result->bytes = variant_of_scalar(arena, from, value);
        return NULL;
    }
    if (from.id == TYPE_VARIANT)
        return "Tarn does not decode variants";
    if (is_datetime(from) && type_is_timestamp(to))
        return convert_datetime(from, value, to, result);
    if (type_can_promote(from, to) || (is_exact_number(from) && is_exact_number(to)))
        return convert_through_text(arena, from, *value, to, result);
    return "there is no such promotion";
}

static bool read_initial_default(Arena *arena, const Column *column, Value *result, Error *error)
{
    const char *text = column->initial_default;

    if (text == NULL || (!type_holds_bytes(column->type) && text_same_name(text, "NULL"))) {
        *result = (Value){.is_null = true};
        return true;
    }
    bool read = type_is_nested(column->type)
                    ? nested_read(arena, column, bytes_of(text), result, error)
                    : value_parse(arena, column->type, TEXT_DUCKDB, bytes_of(text), result, error);

    return read || error_context(error, "the initial default of column \"%s\"", column->name);
}

static bool evolve_struct(Arena *arena, const Column *from, const Value *value, const Column *to, Value *result,
                          Error *error)
{
    *result = nested_null_fields(arena, to);
    for (size_t i = 0; i < to->child_count; i++) {
        size_t old = 0;

        while (old < from->child_count && from->children[old].id != to->children[i].id)
            old++;
        bool found = old < from->child_count;

        if (!value_evolve(arena, found ? &from->children[old] : NULL, found ? &value->nested.items[old] : NULL,
                          &to->children[i], &result->nested.items[i], error))
            return false;
    }
    return true;
}

static bool evolve_items(Arena *arena, const Column *from, const Value *value, const Column *to, Value *result,
                         Error *error)
{
    size_t count = value->nested.count;

    if (!column_check_children(to, error))
        return false;
    *result = (Value){.nested = {ARENA_ARRAY(arena, Value, count), count}};
    for (size_t i = 0; i < count; i++)
        if (!value_evolve(arena, column_of_item(from, i), &value->nested.items[i], column_of_item(to, i),
                          &result->nested.items[i], error))
            return false;
    return true;
}

bool value_evolve(Arena *arena, const Column *from, const Value *value, const Column *to, Value *result, Error *error)
{
    if (from == NULL)
        return read_initial_default(arena, to, result, error);
    Value stored = *value; /* `result` may be `value` */

    if (stored.is_null) {
        *result = stored;
        return true;
    }
    if (from->type.id == TYPE_STRUCT && to->type.id == TYPE_STRUCT)
        return evolve_struct(arena, from, &stored, to, result, error);
    if (type_is_nested(to->type) && from->type.id == to->type.id)
        return evolve_items(arena, from, &stored, to, result, error);
    ParseProblem problem = convert_scalar(arena, from->type, &stored, to->type, result);

    return problem == NULL ||
           error_set(error, ERROR_SCHEMA_MISMATCH, "a value of column \"%s\" stored as %s cannot be read as %s: %s",
                     to->name, type_name(arena, from->type), type_name(arena, to->type), problem);
}
