/* Choosing the decoder of an operation, and the checks that several decoders share. */
#include "decoders.h"
#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

#define KIND_OF(kind, name, Struct) kind,

static bool find_kind(json_t *json, OperationKind *kind, Error *error)
{
    static const OperationKind KINDS[] = {REQUEST_OPERATIONS(KIND_OF)};
    const char *name = json_string_value(json_object_get(json, "op"));
    Suggestion suggestion = {.typed = name};

    if (name == NULL) {
        error_fill(error, ERROR_INVALID_REQUEST, "an operation is an object whose \"op\" names it");
        if (json_is_object(json))
            error_prefix_key(error, "op");
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        *kind = KINDS[i];
        if (text_same_name(operation_name(*kind), name))
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        suggestion_offer(&suggestion, operation_name(KINDS[i]));
    error_fill(error, ERROR_INVALID_REQUEST, "there is no operation \"%s\"", name);
    if (suggestion.best != NULL)
        error_fill_hint(error, "did you mean \"%s\"?", suggestion.best);
    return error_under_key(error, "op");
}

#define DECODE_CASE(kind, name, Struct)                                                                                \
    case kind:                                                                                                         \
        operation->name = (Struct){0};                                                                                 \
        operation->target.id = NONE;                                                                                   \
        return decode_##name(arena, json, &operation->name, error);

bool decode_operation(Arena *arena, json_t *json, Operation *operation, Error *error)
{
    if (!find_kind(json, &operation->kind, error))
        return false;
    switch (operation->kind) {
        REQUEST_OPERATIONS(DECODE_CASE)
    default:
        return error_set(error, ERROR_INTERNAL, "%s has no decoder", operation_name(operation->kind));
    }
}

bool decode_target(Arena *arena, TargetKind kind, OperationTarget *target, Error *error)
{
    ObjectName *name = &target->name;

    target->kind = kind;
    switch (kind) {
    case TARGET_SCHEMA:
        if (!schema_name_parse(arena, name->text, &name->schema, error))
            return error_under_key(error, "schema");
        name->text = name_join(arena, &name->schema, NULL);
        return true;
    case TARGET_TABLE:
        return decode_object_name(arena, "table", name->text, name, error);
    case TARGET_VIEW:
        return decode_object_name(arena, "view", name->text, name, error);
    case TARGET_MACRO:
        return decode_object_name(arena, "macro", name->text, name, error);
    case TARGET_TAG:
        return name_check(name->text, error) || error_under_key(error, "tag");
    case TARGET_CONSUMER:
        return name_check(name->text, error) || error_under_key(error, "consumer");
    default:
        return true;
    }
}

bool decode_check_not_empty(const char *key, const json_t *array, Error *error)
{
    if (json_array_size(array) > 0)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "\"%s\" must not be empty", key);
    return error_under_key(error, key);
}

bool decode_check_replace(bool replace, bool if_not_exists, Error *error)
{
    return !replace || !if_not_exists ||
           error_set(error, ERROR_INVALID_REQUEST, "\"replace\" and \"if_not_exists\" exclude each other");
}
