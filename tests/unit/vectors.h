/* Reads the test vectors in spec/, which the Python and Java clients run too. Tests run at the top of the repository.
 */
#ifndef TARN_TESTS_VECTORS_H
#define TARN_TESTS_VECTORS_H

#include <jansson.h>
#include <string.h>

#include "tarn/base/text.h"
#include "tarn/value.h"
#include "unit/unit.h"

/* Declares `item` for each item of a JSON array, which may be NULL. */
#define JSON_EACH(item, array)                                                                                         \
    for (json_t * item, *item##_array = (array); item##_array != NULL; item##_array = NULL)                            \
        for (size_t item##_index = 0; (item = json_array_get(item##_array, item##_index)) != NULL; item##_index++)

/* The cases of spec/NAME.json. They stay until the next call. */
static inline json_t *vectors_load(const char *name)
{
    static json_t *cases;
    json_error_t error;

    json_decref(cases);
    cases = json_load_file(arena_printf(arena, "spec/%s.json", name), 0, &error);
    ck_assert_msg(json_array_size(cases) > 0, "%s has no cases: %s", name, error.text);
    return cases;
}

/* NULL if the member is null or absent. */
static inline const char *vector_text(const json_t *object, const char *member)
{
    return json_string_value(json_object_get(object, member));
}

/* The member, which is a value in the API's text, of the type that the member `type` names. */
static inline Value vector_value(const json_t *object, const char *member)
{
    const char *text = vector_text(object, member);
    Value value = {.is_null = true};
    Error error;

    ck_assert_msg(text == NULL || value_parse(arena, type_from_catalog(vector_text(object, "type")), TEXT_API,
                                              bytes_of(text), &value, &error),
                  "%s", error.message);
    return value;
}

/* A column as the API describes it, or a file's field. A missing id is NONE. */
static inline Column vector_column(const json_t *described);

static inline Column *vector_columns(const json_t *array, size_t *count)
{
    *count = json_array_size(array);
    Column *columns = ARENA_ARRAY(arena, Column, *count);

    for (size_t i = 0; i < *count; i++)
        columns[i] = vector_column(json_array_get(array, i));
    return columns;
}

static inline Column vector_column(const json_t *described)
{
    json_t *id = json_object_get(described, "id");
    Column column = {.id = json_is_integer(id) ? json_integer_value(id) : NONE,
                     .name = vector_text(described, "name"),
                     .type = type_from_catalog(vector_text(described, "type")),
                     .type_name = vector_text(described, "type"),
                     .nullable = true,
                     .initial_default = vector_text(described, "initial_default")};

    column.children = vector_columns(json_object_get(described, "children"), &column.child_count);
    return column;
}

/* A partition value as the catalog stores it. NULL for NULL, and where the transform gives none. */
static inline const char *vector_partition_value(Transform transform, Type type, Value value)
{
    Buffer text = {0};
    Value result;

    if (value.is_null || !transform_apply(transform, type, &value, &result))
        return NULL;
    value_format(&text, transform_result_type(transform, type), TEXT_DUCKDB, &result);
    return buffer_finish(&text, arena);
}

#endif
