/* The input formats of Tarn's JSON protocol. */
#include "input.h"

#include <string.h>

#include "tarn/value/json.h"

static bool parse_value(Arena *arena, const Column *column, void *input, Value *value, Error *error)
{
    return value_from_json(arena, column, input, value, error);
}

static bool parse_bound(Arena *arena, const Column *column, void *input, Value *value, Error *error)
{
    return value_nearest_from_json(arena, column, input, value, error);
}

/* The column of an array's item or an object's member, or NULL if it is not a nested one or `parent` has none. */
static const Column *find_child(const Column *parent, const char *key, const json_t *json)
{
    if (parent == NULL || (!json_is_object(json) && !json_is_array(json)))
        return NULL;
    if (key == NULL)
        return parent->type.id == TYPE_LIST ? &parent->children[0] : NULL;
    if (parent->type.id == TYPE_STRUCT)
        return column_find(parent->children, parent->child_count, key);
    return parent->type.id == TYPE_MAP ? &parent->children[1] : NULL;
}

/* `column` may be NULL. Each field of a struct takes a Value and its name, even if the input leaves it out. */
static void add_size(const Column *column, json_t *json, size_t limit, size_t *size)
{
    TypeId type = column == NULL ? TYPE_UNKNOWN : column->type.id;
    const char *key;
    json_t *member;

    *size += 1 + json_string_length(json);
    for (size_t i = 0; type == TYPE_STRUCT && json_is_object(json) && i < column->child_count; i++)
        *size += sizeof(Value) + strlen(column->children[i].name) + sizeof "'': NULL,";
    json_object_foreach (json, key, member) {
        if (*size > limit)
            return;
        add_size(find_child(column, key, member), member, limit, size);
    }
    for (size_t i = 0; i < json_array_size(json) && *size <= limit; i++) {
        json_t *item = json_array_get(json, i);

        if (type == TYPE_MAP && json_array_size(item) == 2) {
            add_size(&column->children[0], json_array_get(item, 0), limit, size);
            add_size(&column->children[1], json_array_get(item, 1), limit, size);
        } else {
            *size += type == TYPE_LIST ? sizeof(Value) : 0;
            add_size(find_child(column, NULL, item), item, limit, size);
        }
    }
}

static size_t estimate_size(const Column *column, void *input, size_t limit)
{
    json_t *json = input;
    size_t size = 0;

    if (!json_is_object(json) && !json_is_array(json))
        return json_string_length(json);
    add_size(column, json, limit, &size);
    return size;
}

static const InputFormat VALUE_FORMAT = {parse_value, estimate_size};
static const InputFormat BOUND_FORMAT = {parse_bound, estimate_size};

InputValue input_unless_null(json_t *json)
{
    return (InputValue){json == NULL || json_is_null(json) ? NULL : &VALUE_FORMAT, json};
}

InputValue input_bound(json_t *json)
{
    return (InputValue){json == NULL ? NULL : &BOUND_FORMAT, json};
}

bool input_record(Arena *arena, json_t *json, InputRecord *record)
{
    size_t count = json_array_size(json);
    const char *key;
    json_t *member;

    record->has_names = json_is_object(json);
    record->fields.count = 0;
    json_object_foreach (json, key, member)
        *VECTOR_ADD(arena, &record->fields) = (InputField){key, {&VALUE_FORMAT, member}};
    for (size_t i = 0; i < count; i++)
        *VECTOR_ADD(arena, &record->fields) = (InputField){NULL, {&VALUE_FORMAT, json_array_get(json, i)}};
    return json_is_object(json) || json_is_array(json);
}

static bool read_row(Arena *arena, void *input, size_t row, InputRecord *record, Error *error)
{
    json_t *json = json_array_get(input, row);

    return input_record(arena, json, record) ||
           error_set(error, ERROR_INVALID_REQUEST, "a row is an object or an array, not %s", json_describe(json));
}

InputRows input_rows(json_t *array)
{
    return (InputRows){json_array_size(array), read_row, array};
}
