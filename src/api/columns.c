/* Columns to and from JSON. */
#include <string.h>

#include "codec.h"

static bool decode_literal(Arena *arena, json_t *json, const Column *column, const char **text, Error *error)
{
    Buffer out = {0};
    Value value;

    *text = NULL;
    if (json == NULL || json_is_null(json))
        return true;
    if (type_is_nested(column->type))
        return error_set(error, ERROR_UNSUPPORTED, "DuckLake has no defaults for a %s", column->type_name);
    if (!value_from_json(arena, column, json, &value, error))
        return false;
    value_format(&out, column->type, TEXT_DUCKDB, &value);
    size_t size = out.size;

    *text = buffer_finish(&out, arena);
    if (strlen(*text) != size || text_equal(*text, "NULL"))
        return error_set(error, ERROR_UNSUPPORTED,
                         "DuckLake cannot store a default that is the text NULL or holds a NUL");
    return true;
}

bool decode_default(Arena *arena, json_t *json, bool is_expression, Column *column, Error *error)
{
    column->default_is_expression = is_expression && json != NULL && !json_is_null(json);
    if (column->default_is_expression)
        return reader_read_value(json, MEMBER_TEXT, &column->default_value, error);
    return decode_literal(arena, json, column, &column->default_value, error);
}

static bool decode_at_depth(Arena *arena, json_t *json, const char *implied_name, int depth, Column *column,
                            Error *error);

static bool decode_children(Arena *arena, json_t *children, int depth, Column *column, Error *error)
{
    static const char *const MAP_NAMES[] = {"key", "value"};
    TypeId type = column->type.id;
    size_t count = json_array_size(children);

    if (count > 0 && (!type_is_nested(column->type) || column->child_count > 0))
        return error_set(error, ERROR_INVALID_REQUEST,
                         "only the types list, struct and map, spelt just so, take children");
    if (!type_is_nested(column->type) || column->child_count > 0)
        return true;
    if (type == TYPE_STRUCT ? count == 0 : count != (type == TYPE_LIST ? 1 : 2))
        return error_set(error, ERROR_INVALID_REQUEST, "a %s needs %s", column->type_name,
                         type == TYPE_STRUCT ? "children"
                         : type == TYPE_LIST ? "one child"
                                             : "two children");
    column->children = ARENA_ARRAY(arena, Column, count);
    column->child_count = count;
    for (size_t i = 0; i < count; i++) {
        const char *name = type == TYPE_LIST ? "element" : type == TYPE_MAP ? MAP_NAMES[i] : NULL;

        if (!decode_at_depth(arena, json_array_get(children, i), name, depth + 1, &column->children[i], error))
            return error_under_index(error, i);
    }
    return true;
}

static bool decode_at_depth(Arena *arena, json_t *json, const char *implied_name, int depth, Column *column,
                            Error *error)
{
    const char *type = NULL;
    json_t *value = NULL;
    json_t *initial = NULL;
    json_t *children = NULL;
    bool is_expression = false;
    int64_t ignored_id; /* so that the columns of a reply can be sent back */
    Column given = {.id = NONE, .nullable = true};
    const Member members[] = {
        {"name", MEMBER_TEXT, &given.name, implied_name == NULL},
        {"type", MEMBER_TEXT, &type, true},
        {"nullable", MEMBER_BOOL, &given.nullable, false},
        {"default", MEMBER_ANY, &value, false},
        {"default_is_expression", MEMBER_BOOL, &is_expression, false},
        {"initial_default", MEMBER_ANY, &initial, false},
        {"comment", MEMBER_TEXT, &given.comment, false},
        {"children", MEMBER_ARRAY, &children, false},
        {"id", MEMBER_COUNT, &ignored_id, false},
    };

    if (depth >= COLUMN_DEPTH_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a column is nested deeper than the limit of %d", COLUMN_DEPTH_LIMIT);
    if (!reader_read_members(json, members, COUNT_OF(members), error))
        return false;
    *column = given;
    column->name = implied_name != NULL ? implied_name : given.name;
    /* DuckLake enforces NOT NULL on top-level columns only. */
    column->nullable |= depth > 0;
    if (!name_check(column->name, error))
        return error_under_key(error, "name");
    if (!type_parse(arena, type, column, error))
        return error_under_key(error, "type");
    if (!decode_children(arena, children, depth, column, error))
        return error_under_key(error, "children");
    if (!decode_default(arena, value, is_expression, column, error))
        return error_under_key(error, "default");
    column->initial_default = column->default_is_expression ? NULL : column->default_value;
    return initial == NULL || decode_literal(arena, initial, column, &column->initial_default, error) ||
           error_under_key(error, "initial_default");
}

bool decode_column(Arena *arena, json_t *json, Column *column, Error *error)
{
    return decode_at_depth(arena, json, NULL, 0, column, error);
}

static void encode_literal(JsonWriter *writer, Arena *arena, const char *key, const Column *column, const char *text)
{
    Column holder = *column;
    Value value;
    Error ignored;

    if (text == NULL)
        return;
    holder.initial_default = text;
    writer_key(writer, key);
    if (value_evolve(arena, NULL, NULL, &holder, &value, &ignored))
        value_write_json(writer, column, &value);
    else
        writer_text(writer, text);
}

void encode_column(JsonWriter *writer, Arena *arena, const Column *column)
{
    writer_begin_object(writer);
    writer_member_int(writer, "id", column->id);
    writer_member_text(writer, "name", column->name);
    writer_member_text(writer, "type", column->type_name);
    writer_member_bool(writer, "nullable", column->nullable);
    if (column->default_is_expression) {
        writer_member_text(writer, "default", column->default_value);
        writer_member_bool(writer, "default_is_expression", true);
    } else {
        encode_literal(writer, arena, "default", column, column->default_value);
    }
    encode_literal(writer, arena, "initial_default", column, column->initial_default);
    writer_optional_text(writer, "comment", column->comment);
    if (column->child_count > 0) {
        writer_member_array(writer, "children");
        for (size_t i = 0; i < column->child_count; i++)
            encode_column(writer, arena, &column->children[i]);
        writer_end_array(writer);
    }
    writer_end_object(writer);
}
