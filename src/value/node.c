/* From JSON's values to a column's. */
#include "number.h"
#include "scalar.h"
#include "temporal.h"
#include "type.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/value/convert.h"
#include "tarn/value/node.h"

static void dump(Buffer *out, const JsonNode *node)
{
    bool is_object = node->kind == NODE_OBJECT;

    if (node->kind == NODE_STRING) {
        json_write_bytes(&(JsonWriter){.out = out}, node->text);
    } else if (!is_object && node->kind != NODE_ARRAY) {
        buffer_add(out, node->text.data, node->text.size);
    } else {
        buffer_add_char(out, is_object ? '{' : '[');
        NODE_EACH (child, node) {
            buffer_add_text(out, child == node->first ? "" : ",");
            if (is_object) {
                json_write_bytes(&(JsonWriter){.out = out}, child->key);
                buffer_add_char(out, ':');
            }
            dump(out, child);
        }
        buffer_add_char(out, is_object ? '}' : ']');
    }
}

Bytes node_to_text(Arena *arena, const JsonNode *node)
{
    Buffer text = {0};

    if (node->kind != NODE_OBJECT && node->kind != NODE_ARRAY)
        return node->text;
    dump(&text, node);
    size_t size = text.size;

    return (Bytes){buffer_finish(&text, arena), size};
}

/* ---- Scalars ---- */

static bool refuse_kind(const NodeReader *reader, Type type, const JsonNode *node, const char *wanted, Error *error)
{
    char problem[160];

    (void)snprintf(problem, sizeof problem, "expected %s, not %s", wanted, json_describe_kind(node->kind));
    return scalar_refuse(type, node_to_text(reader->arena, node), problem, error);
}

/* Up to 15 digits come unchanged through a double, which is what most senders had. */
static bool real_is_exact(Bytes text)
{
    double real = 0;

    return number_read_real((Type){.id = TYPE_FLOAT64}, scan_start(text), &real) == NULL && fabs(real) < 1e15 &&
           number_of_real(real, false).digits < (UInt128)number_power_of_ten(DBL_DIG);
}

static bool read_text(Arena *arena, Type type, Bytes text, Value *value, Error *error)
{
    if (type.id == TYPE_JSON && !syntax_is_json(text))
        return scalar_refuse(type, text, "a string must hold a JSON document", error);
    return value_parse(arena, type, TEXT_API, text, value, error);
}

static bool read_scalar(const NodeReader *reader, Type type, const JsonNode *node, Value *value, Error *error)
{
    if (node->kind == NODE_STRING)
        return read_text(reader->arena, type, node->text, value, error);
    if (type.id == TYPE_BOOLEAN) {
        *value = (Value){.integer = node->kind == NODE_BOOLEAN && node->text.data[0] == 't'};
        return node->kind == NODE_BOOLEAN || refuse_kind(reader, type, node, "true or false", error);
    }
    if (type.id == TYPE_JSON || (type.id == TYPE_VARCHAR && reader->takes_json_as_text))
        return read_text(reader->arena, type, node_to_text(reader->arena, node), value, error);
    if (!type_is_numeric(type))
        return refuse_kind(reader, type, node, "a string", error);
    if (node->kind != NODE_INTEGER && node->kind != NODE_REAL)
        return refuse_kind(reader, type, node, "a number or a string", error);
    if (node->kind == NODE_REAL && !reader->is_scanned && !type_is_float(type) && !real_is_exact(node->text))
        return scalar_refuse(type, node->text, "a JSON number this long may have lost digits; send it as a string",
                             error);
    return value_parse(reader->arena, type, TEXT_API, node->text, value, error);
}

/* A fraction takes the nearest float. An integer is a count or a key, and its neighbour would be another. */
static bool check_float_holds(Type type, Bytes text, const Value *value, Error *error)
{
    if (!number_is_rounded_integer(scan_start(text), value->real, type.id == TYPE_FLOAT32))
        return true;
    scalar_refuse(type, text, "it would have to be rounded", error);
    return error_hint(error, "to store the nearest float, write it with a fraction, such as .0");
}

static bool read_timestamptz_ns(const NodeReader *reader, const JsonNode *node, Value *value, Error *error)
{
    const Type utc = {.id = TYPE_TIMESTAMP_NS};
    Buffer text = {0};

    if (!read_scalar(reader, utc, node, value, error))
        return false;
    value_format(&text, utc, TEXT_DUCKDB, value);
    if (!temporal_is_infinite(utc, value))
        buffer_add_text(&text, "+00");
    *value = (Value){.bytes = bytes_of(buffer_finish(&text, reader->arena))};
    return true;
}

/* ---- Nested values ---- */

static bool read_list(const NodeReader *reader, const Column *column, const JsonNode *node, Value *value, Error *error)
{
    size_t index = 0;

    if (node->kind != NODE_ARRAY)
        return refuse_kind(reader, column->type, node, "an array", error);
    Value *items = ARENA_ARRAY(reader->arena, Value, node->count);

    *value = (Value){.nested = {items, node->count}};
    NODE_EACH (item, node) {
        if (!value_from_node(reader, column->children, item, &items[index], error) ||
            (!reader->is_scanned && !nested_check_element(column, &items[index], error)))
            return error_under_index(error, index);
        index++;
    }
    return true;
}

static bool read_struct(const NodeReader *reader, const Column *column, const JsonNode *node, Value *value,
                        Error *error)
{
    size_t next = 0;

    if (node->kind != NODE_OBJECT)
        return refuse_kind(reader, column->type, node, "an object", error);
    if (arena_size(reader->arena) > reader->memory_limit)
        return error_set(error, ERROR_TOO_LARGE, "it needs more than the limit of %zu bytes of memory",
                         reader->memory_limit);
    bool *given = ARENA_ARRAY(reader->arena, bool, column->child_count);

    *value = nested_null_fields(reader->arena, column);
    NODE_EACH (member, node) {
        const char *key = arena_copy_bytes(reader->arena, member->key);
        /* Fields usually come in their order. */
        const Column *field = next < column->child_count && text_same_name(column->children[next].name, key)
                                  ? &column->children[next]
                                  : column_find(column->children, column->child_count, key);

        if (field == NULL && reader->ignores_extra_fields)
            continue;
        if (field == NULL && !column_require_field(column, key, &field, error))
            return error_under_key(error, key);
        next = (size_t)(field - column->children);
        if (given[next]) {
            error_fill(error, ERROR_SCHEMA_MISMATCH, "the field \"%s\" is given twice", field->name);
            return error_under_key(error, key);
        }
        given[next] = true;
        if (!value_from_node(reader, field, member, &value->nested.items[next++], error))
            return error_under_key(error, key);
    }
    return true;
}

static bool read_pair(const NodeReader *reader, const Column *column, const JsonNode *pair, Value *items, Error *error)
{
    if (pair->kind != NODE_ARRAY || pair->count != 2)
        return error_set(error, ERROR_SCHEMA_MISMATCH, "an entry of a map must be an array of a key and a value");
    if (pair->first->kind == NODE_NULL) {
        error_fill(error, ERROR_SCHEMA_MISMATCH, "a key of a map cannot be NULL");
        return error_under_index(error, 0);
    }
    if (!value_from_node(reader, &column->children[0], pair->first, &items[0], error))
        return error_under_index(error, 0);
    return value_from_node(reader, &column->children[1], pair->first->next, &items[1], error) ||
           error_under_index(error, 1);
}

static bool read_map(const NodeReader *reader, const Column *column, const JsonNode *node, Value *value, Error *error)
{
    size_t index = 0;

    if (node->kind != NODE_ARRAY && node->kind != NODE_OBJECT)
        return refuse_kind(reader, column->type, node, "an array of [key, value] or an object", error);
    Value *items = ARENA_ARRAY(reader->arena, Value, 2 * node->count);

    *value = (Value){.nested = {items, 2 * node->count}};
    NODE_EACH (entry, node) {
        Value *pair = &items[2 * index];

        if (node->kind == NODE_ARRAY && !read_pair(reader, column, entry, pair, error))
            return error_under_index(error, index);
        if (node->kind == NODE_OBJECT &&
            (!read_text(reader->arena, column->children[0].type, entry->key, pair, error) ||
             !value_from_node(reader, &column->children[1], entry, pair + 1, error)))
            return error_under_key(error, arena_copy_bytes(reader->arena, entry->key));
        index++;
    }
    return value_check_map_keys(reader->arena, &column->children[0], value, error);
}

bool value_from_node(const NodeReader *reader, const Column *column, const JsonNode *node, Value *value, Error *error)
{
    Type type = column->type;

    if (node->kind == NODE_NULL) {
        *value = (Value){.is_null = true};
        return true;
    }
    if (type.id == TYPE_VARCHAR && node->kind == NODE_STRING && reader->is_scanned) {
        *value = (Value){.bytes = node->text};
        return true;
    }
    if (column_is_timestamptz_ns(column))
        return read_timestamptz_ns(reader, node, value, error);
    if (!type_is_nested(type))
        return read_scalar(reader, type, node, value, error) &&
               (!type_is_float(type) || reader->rounds_integers || check_float_holds(type, node->text, value, error));
    return column_check_children(column, error) &&
           (type.id == TYPE_LIST  ? read_list
            : type.id == TYPE_MAP ? read_map
                                  : read_struct)(reader, column, node, value, error);
}
