/* The decoders of the operations on schemas, comments, options, tags and consumers. */
#include <string.h>

#include "decoders.h"

bool decode_create_schema(Arena *arena, json_t *json, CreateSchema *create, Error *error)
{
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("schema", create->schema),
        {"if_not_exists", MEMBER_BOOL, &create->if_not_exists, false},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_target(arena, TARGET_SCHEMA, &create->schema, error);
}

bool decode_drop_schema(Arena *arena, json_t *json, DropSchema *drop, Error *error)
{
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("schema", drop->schema),
        {"if_exists", MEMBER_BOOL, &drop->if_exists, false},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_target(arena, TARGET_SCHEMA, &drop->schema, error);
}

/* ---- Comments and options, which may name a table or something else ---- */

/* For a member whose null means something else than its absence. */
static bool require_member(json_t *json, const char *key, Error *error)
{
    if (json_object_get(json, key) != NULL)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "\"%s\" is required; null removes it", key);
    return error_under_key(error, key);
}

static bool check_id_has_table(const OperationTarget *target, Error *error)
{
    if (target->id == NONE || target->kind == TARGET_TABLE)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "\"table_id\" needs \"table\"");
    return error_under_key(error, "table_id");
}

bool decode_set_comment(Arena *arena, json_t *json, SetComment *set, Error *error)
{
    const char *table = NULL;
    const char *view = NULL;
    const JsonMember members[] = {
        OP_MEMBER,
        {"table", MEMBER_TEXT, &table, false},
        {"table_id", MEMBER_COUNT, &set->object.id, false},
        {"view", MEMBER_TEXT, &view, false},
        {"column", MEMBER_TEXT, &set->column, false},
        {"comment", MEMBER_TEXT, &set->comment, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error))
        return false;
    set->object.name.text = table != NULL ? table : view;
    TargetKind kind = table != NULL ? TARGET_TABLE : view != NULL ? TARGET_VIEW : TARGET_LAKE;

    if (!decode_target(arena, kind, &set->object, error) || !check_id_has_table(&set->object, error) ||
        !text_check_length("comment", set->comment, error))
        return false;
    if ((table == NULL) == (view == NULL))
        return error_set(error, ERROR_INVALID_REQUEST, "set_comment takes either \"table\" or \"view\"");
    return require_member(json, "comment", error);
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

bool decode_set_option(Arena *arena, json_t *json, SetOption *set, Error *error)
{
    const char *name = NULL;
    json_t *value = NULL;
    const char *schema = NULL;
    const char *table = NULL;
    const JsonMember members[] = {
        OP_MEMBER,
        {"name", MEMBER_TEXT, &name, true},
        {"value", MEMBER_ANY, &value, false},
        {"schema", MEMBER_TEXT, &schema, false},
        {"table", MEMBER_TEXT, &table, false},
        {"table_id", MEMBER_COUNT, &set->scope.id, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error))
        return false;
    set->scope.name.text = table != NULL ? table : schema;
    TargetKind kind = table != NULL ? TARGET_TABLE : schema != NULL ? TARGET_SCHEMA : TARGET_LAKE;

    if (!decode_target(arena, kind, &set->scope, error) || !check_id_has_table(&set->scope, error))
        return false;
    if (table != NULL && schema != NULL) {
        error_fill(error, ERROR_INVALID_REQUEST, "set_option takes \"schema\" or \"table\", not both");
        return error_hint(error, "a table's name may include its schema");
    }
    if (!require_member(json, "value", error))
        return false;
    if (!option_find(name, &set->option, error))
        return error_under_key(error, "name");
    return json_is_null(value) ||
           option_parse_value(arena, set->option, scalar_text(arena, value), &set->value, error) ||
           error_under_key(error, "value");
}

/* ---- Tags ---- */

bool decode_create_tag(Arena *arena, json_t *json, CreateTag *create, Error *error)
{
    RawChoice snapshot = {.id = NONE};
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("tag", create->tag),
        {"snapshot", MEMBER_COUNT, &snapshot.id, false},
        {"snapshot_time", MEMBER_TEXT, &snapshot.time_of_id, false},
        {"replace", MEMBER_BOOL, &create->replace, false},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_snapshot_choice(arena, "", &snapshot, &create->snapshot, error) &&
           decode_target(arena, TARGET_TAG, &create->tag, error);
}

bool decode_drop_tag(Arena *arena, json_t *json, DropTag *drop, Error *error)
{
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("tag", drop->tag),
        {"if_exists", MEMBER_BOOL, &drop->if_exists, false},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_target(arena, TARGET_TAG, &drop->tag, error);
}

/* ---- Consumers ---- */

bool decode_move_consumer(Arena *arena, json_t *json, MoveConsumer *move, Error *error)
{
    RawChoice position = {.id = NONE};
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("consumer", move->consumer),
        {"table", MEMBER_TEXT, &move->table.name.text, false},
        {"table_id", MEMBER_COUNT, &move->table.id, false},
        {"snapshot", MEMBER_COUNT, &position.id, true},
        {"snapshot_time", MEMBER_TEXT, &position.time_of_id, false},
        {"expected_snapshot", MEMBER_COUNT, &move->expected, true},
    };

    move->table.id = NONE;
    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_snapshot_choice(arena, "", &position, &move->position, error) ||
        !decode_target(arena, TARGET_CONSUMER, &move->consumer, error))
        return false;
    move->position.is_position = true;
    if (position.id < move->expected) {
        error_fill(error, ERROR_INVALID_REQUEST, "a commit cannot move a consumer back");
        error_fill_hint(error, "POST consumers/{name} can, with \"rewind\": true");
        return error_under_key(error, "snapshot");
    }
    if (move->table.name.text != NULL)
        return decode_target(arena, TARGET_TABLE, &move->table, error);
    return move->table.id != NONE || error_set(error, ERROR_INVALID_REQUEST, "give a table or a table_id");
}
