/* The schema and the table that a request's path names. */
#include <string.h>

#include "handlers.h"

TextList iceberg_split_namespace(Arena *arena, const char *text)
{
    TextList levels = {0};

    for (const char *end = text;; text = end + 1) {
        end = strchrnul(text, '\x1F');
        *VECTOR_ADD(arena, &levels) = arena_copy_bytes(arena, (Bytes){text, (size_t)(end - text)});
        if (*end == '\0')
            return levels;
    }
}

TextList iceberg_namespace_of(const Call *call)
{
    return iceberg_split_namespace(call->arena, http_find_parameter(&call->captures, "namespace"));
}

ObjectName iceberg_table_of(const Call *call)
{
    ObjectName name = {.schema = iceberg_namespace_of(call), .name = http_find_parameter(&call->captures, "table")};

    name.text = name_join(call->arena, &name.schema, name.name);
    return name;
}
