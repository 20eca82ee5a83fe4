/* Converting between types where no value changes. */
#include "number.h"
#include "scalar.h"
#include "temporal.h"
#include "type.h"

#include <math.h>

#include "tarn/base/text.h"
#include "tarn/value/convert.h"

#define ROUNDED "it would have to be rounded"

static bool is_datetime(Type type)
{
    return type.id == TYPE_DATE || type_is_timestamp(type);
}

static bool is_time(Type type)
{
    return type.id == TYPE_TIME || type.id == TYPE_TIME_NS;
}

static ParseProblem convert_temporal(Type from, const Value *value, Type to, Value *result)
{
    int64_t from_units = temporal_units_per_day(from);
    int64_t to_units = temporal_units_per_day(to);

    if (is_time(from) && (value->integer < 0 || value->integer > from_units))
        return PROBLEM_RANGE;
    if (is_datetime(from) &&
        (value->integer == temporal_infinity(from) || value->integer == -temporal_infinity(from))) {
        result->integer = value->integer < 0 ? -temporal_infinity(to) : temporal_infinity(to);
        return NULL;
    }
    if (to_units >= from_units)
        result->integer = value->integer * (to_units / from_units);
    else if (value->integer % (from_units / to_units) == 0)
        result->integer = value->integer / (from_units / to_units);
    else
        return ROUNDED;
    return is_time(to) || temporal_in_range(to, result->integer) ? NULL : PROBLEM_RANGE;
}

static ParseProblem convert_through_text(Type from, const Value *value, Type to, Value *result)
{
    Buffer text = {0};

    value_format(&text, from, TEXT_API, value);
    ParseProblem problem = scalar_read(NULL, to, TEXT_API, (Bytes){text.data, text.size}, result);

    buffer_free(&text);
    return problem;
}

/* A float stands for its shortest digits, so 0.1 is the same number in every type. */
static ParseProblem convert_number(Type from, const Value *value, Type to, Value *result)
{
    Int128 low = 0;
    Int128 high = 0;
    Value back;

    if (type_is_float(from) && type_is_float(to) &&
        (to.id == TYPE_FLOAT64 || isnan(value->real) || (float)value->real == value->real))
        return NULL;
    if (!type_is_float(from) && !type_is_float(to) && from.scale == to.scale && from.id != TYPE_UINT128 &&
        to.id != TYPE_UINT128) {
        type_range(to, &low, &high);
        return value->integer >= low && value->integer <= high ? NULL : PROBLEM_RANGE;
    }
    if (type_is_float(from) && type_is_integer(to) && fabs(value->real) < 0x1p126 &&
        value->real == trunc(value->real)) {
        *result = (Value){.integer = (Int128)value->real};
        return convert_number((Type){.id = TYPE_INT128}, &(Value){.integer = result->integer}, to, result);
    }
    ParseProblem problem = convert_through_text(from, value, to, result);

    if (problem != NULL || !type_is_float(to) || (type_is_integer(from) && (Int128)result->real == value->integer))
        return problem;
    return !type_is_integer(from) && convert_through_text(to, result, from, &back) == NULL &&
                   value_compare(from, value, &back) == 0
               ? NULL
               : ROUNDED;
}

static ParseProblem convert_text(Arena *arena, Bytes text, Type to, Value *result)
{
    if (!text_is_utf8(text))
        return "it is not UTF-8";
    if (to.id == TYPE_JSON && !syntax_is_json(text))
        return "a string must hold a JSON document";
    if (to.id == TYPE_UNKNOWN)
        return "Tarn does not know the type";
    if (to.id == TYPE_VARCHAR || to.id == TYPE_JSON)
        return NULL;
    ParseProblem problem = scalar_read(arena, to, TEXT_API, text, result);

    return problem == NULL && type_is_float(to) &&
                   number_is_rounded_integer(scan_start(text), result->real, to.id == TYPE_FLOAT32)
               ? ROUNDED
               : problem;
}

static ParseProblem convert_blob(Bytes bytes, Type to, Value *result)
{
    if (to.id == TYPE_UUID && bytes.size == sizeof(UInt128)) {
        *result = (Value){.natural = 0};
        for (size_t i = 0; i < bytes.size; i++)
            result->natural = result->natural << 8 | (unsigned char)bytes.data[i];
        return NULL;
    }
    return to.id == TYPE_BLOB ? NULL : "it is binary";
}

static ParseProblem convert(Arena *arena, Type from, const Value *value, Type to, Value *result)
{
    *result = *value;
    if (type_is_numeric(from) && type_is_numeric(to))
        return convert_number(from, value, to, result);
    if (from.id == TYPE_VARCHAR || from.id == TYPE_JSON)
        return convert_text(arena, value->bytes, to, result);
    if ((is_datetime(from) && is_datetime(to)) || (is_time(from) && is_time(to)))
        return convert_temporal(from, value, to, result);
    if (from.id == TYPE_BLOB)
        return convert_blob(value->bytes, to, result);
    return from.id == to.id ? NULL : arena_printf(arena, "it is a %s", type_name(arena, from));
}

bool value_convert(Arena *arena, Type from, const Value *value, Type to, Value *result, Error *error)
{
    ParseProblem problem = convert(arena, from, value, to, result);
    Buffer text = {0};

    if (problem == NULL)
        return true;
    value_format_unchecked(&text, from, value);
    (void)scalar_refuse(to, (Bytes){text.data, text.size}, problem, error);
    buffer_free(&text);
    return false;
}

void value_format_unchecked(Buffer *out, Type type, const Value *value)
{
    Value ignored;

    if ((is_datetime(type) || is_time(type)) && convert_temporal(type, value, type, &ignored) != NULL)
        type = (Type){.id = TYPE_INT128};
    value_format(out, type, TEXT_API, value);
}

bool nested_check_element(const Column *list, const Value *element, Error *error)
{
    if (!element->is_null || list->children->type.id != TYPE_JSON)
        return true;
    error_fill(error, ERROR_SCHEMA_MISMATCH, "DuckDB cannot read NULL in an inlined list of json");
    return error_hint(error, "for JSON's null, send the string \"null\"");
}

static bool check_elements(const Column *column, const Value *value, Error *error)
{
    for (size_t i = 0; type_is_nested(column->type) && !value->is_null && i < value->nested.count; i++) {
        const Value *item = &value->nested.items[i];

        if ((column->type.id == TYPE_LIST && !nested_check_element(column, item, error)) ||
            !check_elements(column_of_item(column, i), item, error))
            return false;
    }
    return true;
}

bool value_check_inlinable(const Column *column, const Value *value, Error *error)
{
    return check_elements(column, value, error) && nested_check_readable(column, value, error);
}

Value value_copy(Arena *arena, const Column *column, const Value *value)
{
    Value copy = *value;

    if (!value->is_null && type_holds_bytes(column->type))
        copy.bytes.data = arena_copy_bytes(arena, value->bytes);
    if (value->is_null || !type_is_nested(column->type))
        return copy;
    copy.nested.items = ARENA_ARRAY(arena, Value, value->nested.count);
    for (size_t i = 0; i < value->nested.count; i++)
        copy.nested.items[i] = value_copy(arena, column_of_item(column, i), &value->nested.items[i]);
    return copy;
}
