/* Values in requests and replies. */
#include "number.h"
#include "scalar.h"
#include "type.h"

#include <math.h>
#include <stdio.h>

#include "tarn/base/text.h"
#include "tarn/value/json.h"
#include "tarn/value/node.h"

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

/* ---- Reading jansson's values, by way of nodes ---- */

/* An integer's digits need room, which for a value that is not nested is on the stack. */
typedef struct {
    JsonNode node;
    char digits[sizeof "-9223372036854775808"];
} SpeltNode;

static void convert(Arena *scratch, json_t *json, SpeltNode *spelt);

static JsonNode **add_child(Arena *scratch, JsonNode **tail, const char *key, json_t *json)
{
    SpeltNode *child = ARENA_NEW(scratch, SpeltNode);

    convert(scratch, json, child);
    child->node.key = bytes_of(key);
    *tail = &child->node;
    return &child->node.next;
}

static void convert(Arena *scratch, json_t *json, SpeltNode *spelt)
{
    JsonNode *node = &spelt->node;
    JsonNode **tail = &node->first;
    const char *key = NULL;
    json_t *member = NULL;

    if (json_is_string(json)) {
        *node = (JsonNode){.kind = NODE_STRING, .text = {json_string_value(json), json_string_length(json)}};
    } else if (json_is_integer(json)) {
        (void)snprintf(spelt->digits, sizeof spelt->digits, "%lld", json_integer_value(json));
        *node = (JsonNode){.kind = NODE_INTEGER, .text = bytes_of(spelt->digits)};
    } else if (json_is_real(json)) {
        *node = (JsonNode){.kind = NODE_REAL, .text = bytes_of(json_real_text(json))};
    } else if (json_is_boolean(json)) {
        *node = (JsonNode){.kind = NODE_BOOLEAN, .text = bytes_of(json_is_true(json) ? "true" : "false")};
    } else if (json_is_array(json)) {
        *node = (JsonNode){.kind = NODE_ARRAY, .count = json_array_size(json)};
        for (size_t i = 0; i < node->count; i++)
            tail = add_child(scratch, tail, "", json_array_get(json, i));
    } else if (json_is_object(json)) {
        *node = (JsonNode){.kind = NODE_OBJECT, .count = json_object_size(json)};
        json_object_foreach (json, key, member)
            tail = add_child(scratch, tail, key, member);
    } else {
        *node = (JsonNode){.kind = NODE_NULL, .text = bytes_of("null")};
    }
}

static bool read_converted(const NodeReader *reader, const Column *column, json_t *json, Value *value, Error *error)
{
    Arena *scratch = json_is_array(json) || json_is_object(json) ? arena_new() : NULL;
    SpeltNode spelt;

    convert(scratch, json, &spelt);
    bool read = value_from_node(reader, column, &spelt.node, value, error);

    arena_free(scratch);
    return read && nested_check_readable(column, value, error);
}

bool value_nearest_from_json(Arena *arena, const Column *column, json_t *json, Value *value, Error *error)
{
    NodeReader reader = {.arena = arena, .memory_limit = SIZE_MAX, .rounds_integers = type_is_float(column->type)};

    return read_converted(&reader, column, json, value, error);
}

bool value_from_json(Arena *arena, const Column *column, json_t *json, Value *value, Error *error)
{
    return read_converted(&(NodeReader){.arena = arena, .memory_limit = SIZE_MAX}, column, json, value, error);
}
