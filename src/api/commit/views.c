/* The decoders of the operations on views and macros. */
#include "api/codec/input.h"
#include "decoders.h"
#include "tarn/base/text.h"
#include "tarn/lake/commit/sql_text.h"

#define OVERLOAD_LIMIT 100
#define PARAMETER_LIMIT 1000
#define ALIAS_LIMIT 10000

static bool decode_dialect(Arena *arena, const char *given, const char **dialect, Error *error)
{
    *dialect = given == NULL ? "duckdb" : text_lower(arena, given);
    return name_check(*dialect, error) || error_under_key(error, "dialect");
}

bool decode_create_view(Arena *arena, json_t *json, CreateView *create, Error *error)
{
    ViewDefinition *view = &create->definition;
    const char *sql = NULL;
    const char *dialect = NULL;
    json_t *aliases = NULL;
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("view", create->view),
        {"sql", MEMBER_TEXT, &sql, true},
        {"dialect", MEMBER_TEXT, &dialect, false},
        {"column_aliases", MEMBER_ARRAY, &aliases, false},
        {"comment", MEMBER_TEXT, &view->comment, false},
        {"replace", MEMBER_BOOL, &create->replace, false},
        {"if_not_exists", MEMBER_BOOL, &create->if_not_exists, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_check_replace(create->replace, create->if_not_exists, error) ||
        !text_check_length("comment", view->comment, error) || !decode_target(arena, TARGET_VIEW, &create->view, error))
        return false;
    if (!sql_check(arena, sql, SQL_QUERY, &view->sql, error))
        return error_under_key(error, "sql");
    if (!decode_dialect(arena, dialect, &view->dialect, error) ||
        !decode_check_count("column_aliases", aliases, ALIAS_LIMIT, error) ||
        !decode_texts(arena, "column_aliases", aliases, &view->column_aliases, error))
        return false;
    for (size_t i = 0; i < view->column_aliases.count; i++) {
        if (!name_check(view->column_aliases.items[i], error))
            return error_under_item(error, "column_aliases", i);
    }
    return true;
}

bool decode_drop_view(Arena *arena, json_t *json, DropView *drop, Error *error)
{
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("view", drop->view),
        {"if_exists", MEMBER_BOOL, &drop->if_exists, false},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_target(arena, TARGET_VIEW, &drop->view, error);
}

bool decode_rename_view(Arena *arena, json_t *json, RenameView *rename, Error *error)
{
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("view", rename->view),
        {"to", MEMBER_TEXT, &rename->to, true},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_target(arena, TARGET_VIEW, &rename->view, error);
}

/* ---- Macros ---- */

/* The type of an untyped parameter's default, if the request does not give it. */
static const char *type_of_json(const json_t *json)
{
    if (json_is_integer(json))
        return json_integer_value(json) == (int32_t)json_integer_value(json) ? "int32" : "int64";
    return json_is_boolean(json) ? "boolean" : json_is_real(json) ? "float64" : "varchar";
}

static bool decode_parameter(Arena *arena, json_t *json, MacroParameter *parameter, Error *error)
{
    const char *type = "unknown";
    const char *default_type = NULL;
    json_t *value = NULL;
    const JsonMember members[] = {
        {"name", MEMBER_TEXT, &parameter->name, true},
        {"type", MEMBER_TEXT, &type, false},
        {"default", MEMBER_ANY, &value, false},
        {"default_type", MEMBER_TEXT, &default_type, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error))
        return false;
    if (!name_check(parameter->name, error))
        return error_under_key(error, "name");
    bool is_typed = !text_same_name(type, "unknown");
    Column column = {.name = parameter->name};
    const char *key = is_typed ? "type" : "default_type";

    if (!is_typed)
        type = default_type != NULL ? default_type : type_of_json(value);
    if (!type_parse(arena, type, &column, error))
        return error_under_key(error, key);
    if (type_is_nested(column.type) || column.type.id == TYPE_NULL) {
        error_fill(error, ERROR_UNSUPPORTED, "DuckLake cannot store a parameter of type %s", type);
        return error_under_key(error, key);
    }
    if (!default_to_text(arena, input_unless_null(value), &column, &parameter->default_value, error))
        return error_under_key(error, "default");
    parameter->type = is_typed ? column.type_name : "unknown";
    parameter->default_type = parameter->default_value == NULL ? "unknown" : column.type_name;
    return true;
}

static bool check_last_parameter(const MacroImplementation *implementation, Error *error)
{
    const MacroParameter *last = &implementation->parameters.items[implementation->parameters.count - 1];

    for (const MacroParameter *earlier = implementation->parameters.items; earlier < last; earlier++) {
        if (text_same_name(earlier->name, last->name))
            return error_set(error, ERROR_INVALID_REQUEST, "two parameters are named %s", last->name);
        if (earlier->default_value != NULL && last->default_value == NULL)
            return error_set(error, ERROR_INVALID_REQUEST, "parameter %s needs a default, since %s before it has one",
                             last->name, earlier->name);
    }
    return true;
}

static bool decode_implementation(Arena *arena, json_t *json, MacroImplementation *implementation, Error *error)
{
    const char *dialect = NULL;
    const char *sql = NULL;
    const char *type = "scalar";
    json_t *parameters = NULL;
    const JsonMember members[] = {
        {"sql", MEMBER_TEXT, &sql, true},
        {"dialect", MEMBER_TEXT, &dialect, false},
        {"type", MEMBER_TEXT, &type, false},
        {"parameters", MEMBER_ARRAY, &parameters, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_dialect(arena, dialect, &implementation->dialect, error) ||
        !decode_check_count("parameters", parameters, PARAMETER_LIMIT, error))
        return false;
    bool is_table = text_same_name(type, "table");

    if (!is_table && !text_same_name(type, "scalar")) {
        error_fill(error, ERROR_INVALID_REQUEST, "expected scalar or table, not \"%s\"", type);
        return error_under_key(error, "type");
    }
    implementation->type = is_table ? "table" : "scalar";
    if (!sql_check(arena, sql, is_table ? SQL_QUERY : SQL_EXPRESSION, &implementation->sql, error))
        return error_under_key(error, "sql");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        if (!decode_parameter(arena, json_array_get(parameters, i), VECTOR_ADD(arena, &implementation->parameters),
                              error) ||
            !check_last_parameter(implementation, error))
            return error_under_item(error, "parameters", i);
    }
    return true;
}

bool decode_create_macro(Arena *arena, json_t *json, CreateMacro *create, Error *error)
{
    json_t *array = NULL;
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("macro", create->macro),
        {"implementations", MEMBER_ARRAY, &array, true},
        {"replace", MEMBER_BOOL, &create->replace, false},
        {"if_not_exists", MEMBER_BOOL, &create->if_not_exists, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_check_replace(create->replace, create->if_not_exists, error) ||
        !decode_target(arena, TARGET_MACRO, &create->macro, error) ||
        !decode_check_not_empty("implementations", array, error) ||
        !decode_check_count("implementations", array, OVERLOAD_LIMIT, error))
        return false;
    for (size_t i = 0; i < json_array_size(array); i++) {
        MacroImplementation *implementation = VECTOR_ADD(arena, &create->implementations);

        implementation->id = (int64_t)i;
        if (!decode_implementation(arena, json_array_get(array, i), implementation, error))
            return error_under_item(error, "implementations", i);
        if (!text_equal(implementation->type, create->implementations.items[0].type)) {
            error_fill(error, ERROR_INVALID_REQUEST, "a macro's implementations are all scalar or all table");
            return error_under_item(error, "implementations", i);
        }
    }
    return true;
}

bool decode_drop_macro(Arena *arena, json_t *json, DropMacro *drop, Error *error)
{
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("macro", drop->macro),
        {"if_exists", MEMBER_BOOL, &drop->if_exists, false},
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_target(arena, TARGET_MACRO, &drop->macro, error);
}
