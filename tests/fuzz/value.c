/*
 * The input is a line with a type, then a value of it, which is tried in every text form, as a cell and as JSON.
 * Instead of the line, one byte from FIRST_TYPE_BYTE up can pick a scalar type: most mutations of a name only misspell
 * it.
 */
#include "fuzz.h"

#include <ctype.h>
#include <math.h>

#include "tarn/base/text.h"
#include "tarn/value/json.h"

#define FIRST_TYPE_BYTE 0x80
#define SHOWN(bytes) (int)(bytes).size, (bytes).data

/* Stricter than value_compare: it tells the two zeros apart, and takes any type. */
static bool same_scalar(Type type, const Value *a, const Value *b)
{
    if (type.id == TYPE_INTERVAL)
        return a->interval.months == b->interval.months && a->interval.days == b->interval.days &&
               a->interval.micros == b->interval.micros;
    if (type.id == TYPE_TIMETZ)
        return a->timetz.micros == b->timetz.micros && a->timetz.offset_seconds == b->timetz.offset_seconds;
    return value_compare(type, a, b) == 0 && (!type_is_float(type) || !signbit(a->real) == !signbit(b->real));
}

static Bytes trim(Bytes text)
{
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = (Bytes){text.data + 1, text.size - 1};
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

static bool same_value(const Column *column, const Value *a, const Value *b)
{
    if (a->is_null || b->is_null)
        return a->is_null && b->is_null;
    /* A list of json is stored as one JSON array, which cannot keep the blanks around its elements. */
    if (column->type.id == TYPE_JSON && text_equal(column->name, "element"))
        return bytes_compare(trim(a->bytes), trim(b->bytes)) == 0;
    if (!type_is_nested(column->type))
        return same_scalar(column->type, a, b);
    for (size_t i = 0; i < MIN_OF(a->nested.count, b->nested.count); i++) {
        size_t child = column->type.id == TYPE_STRUCT ? i : column->type.id == TYPE_MAP ? i % 2 : 0;

        REQUIRE(child < column->child_count, "an item without a type");
        if (!same_value(&column->children[child], &a->nested.items[i], &b->nested.items[i]))
            return false;
    }
    return a->nested.count == b->nested.count;
}

/* Of exactly its size, so that the sanitizer sees a read past the end. */
static Bytes finish(Buffer *buffer, Arena *arena)
{
    Bytes bytes = {arena_copy(arena, buffer->data, buffer->size), buffer->size};

    buffer_free(buffer);
    return bytes;
}

static void check_text_round_trip(Arena *arena, Type type, TextForm form, const Value *value)
{
    Buffer out = {0};
    Value again;
    Error error;

    value_format(&out, type, form, value);
    Bytes text = finish(&out, arena);

    REQUIRE(value_parse(arena, type, form, text, &again, &error), "form %d: %s", form, error.message);
    REQUIRE(same_scalar(type, value, &again), "form %d: %.*s", form, SHOWN(text));
}

static void check_cell_round_trip(Arena *arena, const Column *column, const Value *value)
{
    Buffer out = {0};
    Value again;
    Error error;

    value_format_cell(&out, column, value);
    Bytes cell = finish(&out, arena);

    REQUIRE(value_parse_cell(arena, column, cell, &again, &error), "%.*s: %s", SHOWN(cell), error.message);
    REQUIRE(same_value(column, value, &again), "%.*s", SHOWN(cell));
}

/* Whatever a value holds, the reply is JSON. */
static json_t *as_json(Arena *arena, const Column *column, const Value *value)
{
    Buffer out = {0};
    json_t *json;
    Error error;

    value_write_json(&(JsonWriter){.out = &out}, column, value);
    Bytes text = finish(&out, arena);

    REQUIRE(json_parse(arena, text, JSON_MEMORY_LIMIT, &json, &error), "%.*s: %s", SHOWN(text), error.message);
    return json;
}

static bool covers(Type type, const Bounds *bounds, const Value *value)
{
    if (value_is_nan(type, value))
        return bounds->may_have_nan;
    return bounds->may_have_value && (!bounds->has_min || value_compare(type, &bounds->min, value) <= 0) &&
           (!bounds->has_max || value_compare(type, value, &bounds->max) <= 0);
}

/* A file is never pruned away from the value that gave it its statistics. */
static void check_stats(Arena *arena, Type type, const Value *value)
{
    ColumnStats stats = {.value_count = 1};

    stats.min = bounds_format(arena, type, value, false, &stats.exact);
    stats.max = bounds_format(arena, type, value, true, &stats.exact);
    Bounds bounds = bounds_from_stats(arena, type, &stats, 1, true);

    REQUIRE(covers(type, &bounds, value), "the value is outside its own statistics");
    if (type_has_exact_key(type)) {
        Value again = value_from_key(type, value_to_key(type, value));

        REQUIRE(value_compare(type, value, &again) == 0, "key %" PRId64, value_to_key(type, value));
    }
}

/* Nor from the value that gave it its partition. */
static void check_partition(Arena *arena, Type type, const Value *value)
{
    PartitionPart parts[TRANSFORM_EPOCH_HOUR];
    size_t count = 0;

    for (TransformKind kind = TRANSFORM_EPOCH_HOUR; kind > TRANSFORM_UNKNOWN; kind--) {
        Transform transform = {kind, kind == TRANSFORM_BUCKET ? 7 : 0};
        Bounds bounds = bounds_unknown(type);
        Buffer out = {0};
        Value result;

        if (!transform_accepts(transform, type) || !transform_apply(transform, type, value, &result))
            continue;
        value_format(&out, transform_result_type(transform, type), TEXT_DUCKDB, &result);
        Bytes text = finish(&out, arena);

        /* The catalog's text cannot hold a NUL. */
        if (memchr(text.data, '\0', text.size) != NULL)
            continue;
        parts[count++] = (PartitionPart){transform, arena_copy_bytes(arena, text)};
        partition_narrow_bounds(arena, type, parts, count, &bounds);
        REQUIRE(covers(type, &bounds, value) && partition_may_hold(type, parts, count, value), "%s is %.*s",
                transform_name(arena, transform), SHOWN(text));
    }
}

static void check_promotions(Arena *arena, const Column *column, const Value *value)
{
    size_t count;
    const Type *types = scalar_types(&count);
    Error error = {0};

    for (size_t i = 0; i < count; i++) {
        Column wider = {.name = column->name, .type = types[i], .type_name = type_name(arena, types[i])};
        Value result;

        if (type_can_promote(column->type, wider.type) &&
            accepted(value_evolve(arena, column, value, &wider, &result, &error), &error))
            check_cell_round_trip(arena, &wider, &result);
    }
}

static void try_scalar(Arena *arena, const Column *column, Bytes text)
{
    Type type = column->type;
    Value value;
    bool is_first = true;
    Error error = {0};

    for (TextForm form = TEXT_API; form <= TEXT_POSTGRES; form++) {
        if (!accepted(value_parse(arena, type, form, text, &value, &error), &error))
            continue;
        /* Tarn cannot spell a variant as DuckDB does. */
        if (type.id != TYPE_VARIANT || form != TEXT_DUCKDB)
            check_text_round_trip(arena, type, form, &value);
        /* The forms mostly agree, and the rest is slow. */
        if (!is_first && !type_holds_bytes(type))
            continue;
        is_first = false;
        check_promotions(arena, column, &value);
        if (type_is_ordered(type)) {
            check_stats(arena, type, &value);
            check_partition(arena, type, &value);
        }
    }
}

/* What a request inserts is what a later reply returns, and that can be sent again. */
static void try_json(Arena *arena, const Column *column, Bytes text)
{
    json_t *json;
    Value value;
    Value again;
    Error error = {0};

    if (!json_parse(arena, text, JSON_MEMORY_LIMIT, &json, &error) ||
        !accepted(value_from_json(arena, column, json, &value, &error), &error) || value.is_null)
        return;
    REQUIRE(value_from_json(arena, column, as_json(arena, column, &value), &again, &error), "%s", error.message);
    REQUIRE(same_value(column, &value, &again), "the reply differs from the request");
    if (column_inlined_type(arena, column) != NULL)
        check_cell_round_trip(arena, column, &value);
}

static void try_cell(Arena *arena, const Column *column, Bytes text)
{
    Value value;
    Value evolved;
    Error error = {0};

    if (!accepted(value_parse_cell(arena, column, text, &value, &error), &error))
        return;
    as_json(arena, column, &value);
    REQUIRE(value_evolve(arena, column, &value, column, &evolved, &error), "%s", error.message);
    REQUIRE(same_value(column, &value, &evolved), "the value changed, and its type did not");
}

static void check_type_names(const Column *column)
{
    REQUIRE(type_equal(type_from_catalog(column->type_name), column->type), "%s", column->type_name);
    for (size_t i = 0; i < column->child_count; i++)
        check_type_names(&column->children[i]);
}

static Column take_column(Arena *arena, Bytes *input)
{
    size_t count;
    const Type *types = scalar_types(&count);
    Column column = {.name = "x"};
    Error error = {0};

    if (input->size > 0 && (unsigned char)input->data[0] >= FIRST_TYPE_BYTE) {
        Type type = types[((unsigned char)input->data[0] - FIRST_TYPE_BYTE) % count];

        *input = (Bytes){input->data + 1, input->size - 1};
        return (Column){.name = "x", .type = type, .type_name = type_name(arena, type)};
    }
    const char *spelling = take_line(arena, input);

    /* A request's types are UTF-8. Any other name can only come from a catalog. */
    if (!text_is_utf8(bytes_of(spelling)) || !accepted(type_parse(arena, spelling, &column, &error), &error))
        return (Column){.name = "x", .type = type_from_catalog(spelling), .type_name = spelling};
    return column;
}

static void fuzz(Arena *arena, Bytes input)
{
    Column column = take_column(arena, &input);
    int64_t next_id = 1;

    check_type_names(&column);
    number_columns(&column, 1, &next_id);
    if (!type_is_nested(column.type))
        try_scalar(arena, &column, input);
    try_cell(arena, &column, input);
    try_json(arena, &column, input);
}
