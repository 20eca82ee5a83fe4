/* Columns to and from JSON. */
#include "columns.h"

#include "codec.h"
#include "input.h"
#include "tarn/lake/commit/sql_text.h"
#include "tarn/value/json.h"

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

bool decode_default(Arena *arena, json_t *json, bool is_expression, ColumnDefault *given, Error *error)
{
    const char *sql;

    *given = (ColumnDefault){.value = input_unless_null(json)};
    if (!is_expression || given->value.format == NULL)
        return true;
    given->value = (InputValue){0};
    return json_read_value(json, MEMBER_TEXT, &sql, error) &&
           sql_check(arena, sql, SQL_EXPRESSION, &given->expression, error);
}

static bool decode_body(Arena *arena, const RawColumn *raw, int depth, Column *column, Error *error)
{
    ColumnDefault given;

    column->id = NONE;
    column->comment = raw->comment;
    /* DuckLake enforces NOT NULL on top-level columns only. */
    column->nullable = raw->nullable || depth > 0;
    if (!text_check_length("comment", raw->comment, error))
        return false;
    if (!type_parse(arena, raw->type, column, error))
        return error_under_key(error, "type");
    if (!decode_children(arena, raw->children, depth, column, error))
        return error_under_key(error, "children");
    if (!decode_default(arena, raw->default_value, raw->default_is_expression, &given, error) ||
        !column_set_default(arena, &given, column, error))
        return error_under_key(error, "default");
    column->initial_default = column->default_is_expression ? NULL : column->default_value;
    return raw->initial_default == NULL ||
           default_to_text(arena, input_unless_null(raw->initial_default), column, &column->initial_default, error) ||
           error_under_key(error, "initial_default");
}

static bool decode_at_depth(Arena *arena, json_t *json, const char *implied_name, int depth, Column *column,
                            Error *error)
{
    const char *name = NULL;
    int64_t ignored_id; /* so that the columns of a reply can be sent back */
    RawColumn raw = {.nullable = true};
    const JsonMember members[] = {
        {"name", MEMBER_TEXT, &name, implied_name == NULL},
        {"type", MEMBER_TEXT, &raw.type, true},
        {"nullable", MEMBER_BOOL, &raw.nullable, false},
        {"default", MEMBER_ANY, &raw.default_value, false},
        {"default_is_expression", MEMBER_BOOL, &raw.default_is_expression, false},
        {"initial_default", MEMBER_ANY, &raw.initial_default, false},
        {"comment", MEMBER_TEXT, &raw.comment, false},
        {"children", MEMBER_ARRAY, &raw.children, false},
        {"id", MEMBER_COUNT, &ignored_id, false},
    };

    if (depth >= COLUMN_DEPTH_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a column is nested deeper than the limit of %d", COLUMN_DEPTH_LIMIT);
    if (!json_read_members(json, members, COUNT_OF(members), error))
        return false;
    *column = (Column){.name = implied_name != NULL ? implied_name : name};
    if (!name_check(column->name, error))
        return error_under_key(error, "name");
    return decode_body(arena, &raw, depth, column, error);
}

bool decode_column(Arena *arena, json_t *json, Column *column, Error *error)
{
    return decode_at_depth(arena, json, NULL, 0, column, error);
}

bool decode_unnamed_column(Arena *arena, const RawColumn *raw, Column *column, Error *error)
{
    return decode_body(arena, raw, 0, column, error);
}

static void encode_literal(JsonWriter *writer, Arena *arena, const char *key, const Column *column, const char *text)
{
    Column holder = *column;
    Value value;
    Error ignored;

    if (text == NULL)
        return;
    holder.initial_default = text;
    json_write_key(writer, key);
    if (value_evolve(arena, NULL, NULL, &holder, &value, &ignored))
        value_write_json(writer, column, &value);
    else
        json_write_text(writer, text);
}

void encode_column(JsonWriter *writer, Arena *arena, const Column *column)
{
    json_begin_object(writer);
    json_write_member_int(writer, "id", column->id);
    json_write_member_text(writer, "name", column->name);
    json_write_member_text(writer, "type", column->type_name);
    json_write_member_bool(writer, "nullable", column->nullable);
    if (column->default_is_expression) {
        json_write_member_text(writer, "default", column->default_value);
        json_write_member_bool(writer, "default_is_expression", true);
    } else {
        encode_literal(writer, arena, "default", column, column->default_value);
    }
    encode_literal(writer, arena, "initial_default", column, column->initial_default);
    json_write_optional_text(writer, "comment", column->comment);
    if (column->child_count > 0) {
        json_begin_member_array(writer, "children");
        for (size_t i = 0; i < column->child_count; i++)
            encode_column(writer, arena, &column->children[i]);
        json_end_array(writer);
    }
    json_end_object(writer);
}
