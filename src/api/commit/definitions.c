/* Operations on definitions, from JSON to the model. */
#include "definitions.h"

#include "tarn/base/text.h"

#define OVERLOAD_LIMIT 100
#define PARAMETER_LIMIT 1000
#define ALIAS_LIMIT 10000

/* For a member whose null means something else than its absence. */
static bool require_member(json_t *json, const char *key, Error *error)
{
    if (json_object_get(json, key) != NULL)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "\"%s\" is required; null removes it", key);
    return error_under_key(error, key);
}

static bool decode_dialect(Arena *arena, const char *given, const char **dialect, Error *error)
{
    *dialect = given == NULL ? "duckdb" : text_lower(arena, given);
    return name_check(*dialect, error) || error_under_key(error, "dialect");
}

static bool decode_view(Arena *arena, const RawDefinition *raw, Operation *operation, Error *error)
{
    ViewDefinition *view = &operation->view_definition;

    view->comment = operation->comment;
    if (!sql_check(arena, raw->sql, SQL_QUERY, &view->sql, error))
        return error_under_key(error, "sql");
    if (!decode_dialect(arena, raw->dialect, &view->dialect, error) ||
        !decode_check_count("column_aliases", raw->column_aliases, ALIAS_LIMIT, error) ||
        !decode_texts(arena, "column_aliases", raw->column_aliases, &view->column_aliases, error))
        return false;
    for (size_t i = 0; i < view->column_aliases.count; i++) {
        if (!name_check(view->column_aliases.items[i], error))
            return error_under_item(error, "column_aliases", i);
    }
    return true;
}

/* The type of an untyped parameter's default. */
static const char *type_of_json(const json_t *json)
{
    if (json_is_integer(json))
        return json_integer_value(json) == (int32_t)json_integer_value(json) ? "int32" : "int64";
    return json_is_boolean(json) ? "boolean" : json_is_real(json) ? "float64" : "varchar";
}

static bool decode_parameter(Arena *arena, json_t *json, MacroParameter *parameter, Error *error)
{
    const char *type = "unknown";
    json_t *value = NULL;
    const JsonMember members[] = {
        {"name", MEMBER_TEXT, &parameter->name, true},
        {"type", MEMBER_TEXT, &type, false},
        {"default", MEMBER_ANY, &value, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error))
        return false;
    if (!name_check(parameter->name, error))
        return error_under_key(error, "name");
    bool is_typed = !text_same_name(type, "unknown");
    Column column = {.name = parameter->name};

    if (!type_parse(arena, is_typed ? type : type_of_json(value), &column, error))
        return error_under_key(error, "type");
    if (type_is_nested(column.type) || column.type.id == TYPE_NULL) {
        error_fill(error, ERROR_UNSUPPORTED, "DuckLake cannot store a parameter of type %s", type);
        return error_under_key(error, "type");
    }
    if (!default_parse_literal(arena, value, &column, &parameter->default_value, error))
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

static bool decode_macro(Arena *arena, json_t *implementations, MacroDefinition *macro, Error *error)
{
    if (json_array_size(implementations) == 0) {
        error_fill(error, ERROR_INVALID_REQUEST, "\"implementations\" must not be empty");
        return error_under_key(error, "implementations");
    }
    if (!decode_check_count("implementations", implementations, OVERLOAD_LIMIT, error))
        return false;
    for (size_t i = 0; i < json_array_size(implementations); i++) {
        MacroImplementation *implementation = VECTOR_ADD(arena, macro);

        implementation->id = (int64_t)i;
        if (!decode_implementation(arena, json_array_get(implementations, i), implementation, error))
            return error_under_item(error, "implementations", i);
        if (!text_equal(implementation->type, macro->items[0].type)) {
            error_fill(error, ERROR_INVALID_REQUEST, "a macro's implementations are all scalar or all table");
            return error_under_item(error, "implementations", i);
        }
    }
    return true;
}

static bool decode_added_column(Arena *arena, const RawDefinition *raw, Operation *operation, Error *error)
{
    RawColumn column = {.type = operation->type,
                        .comment = operation->comment,
                        .default_value = operation->default_value,
                        .children = raw->children,
                        .default_is_expression = operation->default_is_expression,
                        .nullable = operation->nullable != TRUTH_FALSE};
    Column *added = VECTOR_ADD(arena, &operation->columns);

    added->name = operation->column;
    return decode_unnamed_column(arena, &column, added, error);
}

static bool decode_nullable(json_t *json, Truth *nullable, Error *error)
{
    bool value;

    if (json == NULL || json_is_null(json))
        return true;
    if (!json_read_value(json, MEMBER_BOOL, &value, error))
        return error_under_key(error, "nullable");
    *nullable = value ? TRUTH_TRUE : TRUTH_FALSE;
    return true;
}

static bool decode_by_kind(Arena *arena, json_t *json, const RawDefinition *raw, Operation *operation, Error *error)
{
    switch (operation->kind) {
    case OP_ADD_COLUMN:
        return decode_added_column(arena, raw, operation, error);
    case OP_ALTER_COLUMN:
        return operation->type != NULL || operation->default_value != NULL || operation->nullable != TRUTH_UNKNOWN ||
               error_set(error, ERROR_INVALID_REQUEST, "alter_column needs \"type\", \"default\" or \"nullable\"");
    case OP_SET_COMMENT:
        if ((operation->table.name == NULL) == (raw->view == NULL))
            return error_set(error, ERROR_INVALID_REQUEST, "set_comment takes either \"table\" or \"view\"");
        return require_member(json, "comment", error);
    case OP_SET_OPTION:
        if (operation->table.name != NULL && operation->schema.count > 0) {
            error_fill(error, ERROR_INVALID_REQUEST, "set_option takes \"schema\" or \"table\", not both");
            return error_hint(error, "a table's name may include its schema");
        }
        return require_member(json, "value", error);
    case OP_CREATE_VIEW:
        return decode_view(arena, raw, operation, error);
    case OP_CREATE_MACRO:
        return decode_macro(arena, raw->implementations, &operation->implementations, error);
    case OP_CREATE_TAG:
    case OP_DROP_TAG:
        return name_check(operation->tag, error) || error_under_key(error, "tag");
    default:
        return true;
    }
}

bool decode_definition(Arena *arena, json_t *json, const RawDefinition *raw, Operation *operation, Error *error)
{
    if (operation->replace && operation->if_not_exists)
        return error_set(error, ERROR_INVALID_REQUEST, "\"replace\" and \"if_not_exists\" exclude each other");
    if (operation->table_id != NONE && operation->table.name == NULL) {
        error_fill(error, ERROR_INVALID_REQUEST, "\"table_id\" needs \"table\"");
        return error_under_key(error, "table_id");
    }
    return text_check_length("comment", operation->comment, error) &&
           (raw->view == NULL || decode_object_name(arena, "view", raw->view, &operation->view, error)) &&
           (raw->macro == NULL || decode_object_name(arena, "macro", raw->macro, &operation->macro, error)) &&
           decode_nullable(raw->nullable, &operation->nullable, error) &&
           decode_by_kind(arena, json, raw, operation, error);
}
