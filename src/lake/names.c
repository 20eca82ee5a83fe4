/* Parsing, checking and joining names. */
#include "tarn/lake/names.h"

#include <string.h>

#include "tarn/base/digest.h"
#include "tarn/base/text.h"

#define SCHEMA_DEPTH_LIMIT 16

bool name_check(const char *name, Error *error)
{
    if (name[0] == '\0')
        return error_set(error, ERROR_INVALID_REQUEST, "a name must not be empty");
    if (strlen(name) > NAME_LENGTH_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a name is longer than the limit of %d bytes", NAME_LENGTH_LIMIT);
    return text_is_utf8(bytes_of(name)) || error_set(error, ERROR_INVALID_REQUEST, "a name must be UTF-8");
}

bool text_check_length(const char *key, const char *text, Error *error)
{
    if (text == NULL || strlen(text) <= TEXT_LENGTH_LIMIT)
        return true;
    error_fill(error, ERROR_TOO_LARGE, "\"%s\" is longer than the limit of %zu bytes", key, TEXT_LENGTH_LIMIT);
    return error_under_key(error, key);
}

bool schema_name_parse(Arena *arena, const char *text, TextList *parts, Error *error)
{
    *parts = (TextList){0};
    if (!name_split(arena, text, parts, error))
        return false;
    if (parts->count > SCHEMA_DEPTH_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a name has more than the limit of %d parts", SCHEMA_DEPTH_LIMIT);
    VECTOR_EACH (part, parts) {
        if (!name_check(*part, error))
            return false;
    }
    return true;
}

bool object_name_parse(Arena *arena, const char *text, ObjectName *name, Error *error)
{
    if (!schema_name_parse(arena, text, &name->schema, error))
        return false;
    name->name = name->schema.items[--name->schema.count];
    if (name->schema.count == 0)
        *VECTOR_ADD(arena, &name->schema) = "main";
    name->text = name_join(arena, &name->schema, name->name);
    return true;
}

const char *name_join(Arena *arena, const TextList *parts, const char *last)
{
    Buffer out = {0};

    for (size_t i = 0; i < parts->count + (last != NULL); i++) {
        if (i > 0)
            buffer_add_char(&out, '.');
        name_write(&out, i < parts->count ? parts->items[i] : last);
    }
    return buffer_finish(&out, arena);
}

const char *name_as_expression(Arena *arena, const char *name)
{
    static const char KEYWORDS[] =
        " all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast"
        " check collate collation column columns concurrently constraint create cross default deferrable desc"
        " describe distinct do else end except false fetch for foreign freeze from full generated glob group having"
        " ilike in initially inner intersect into is isnull join lambda lateral leading left like limit map natural"
        " not notnull null offset on only or order outer overlaps pivot pivot_longer pivot_wider placing positional"
        " primary qualify references returning right select semi show similar some struct summarize symmetric table"
        " tablesample then to trailing true try_cast union unique unpack unpivot using variadic verbose when where"
        " window with"
        " ";
    Buffer out = {0};

    if (strstr(KEYWORDS, arena_printf(arena, " %s ", text_lower(arena, name))) != NULL)
        buffer_add_quoted(&out, name, '"');
    else
        name_write(&out, name);
    return buffer_finish(&out, arena);
}

const char *path_resolve(Arena *arena, const char *folder, const char *path, bool is_relative)
{
    if (path == NULL)
        return folder;
    size_t start = is_relative ? strlen(folder) : 0;
    size_t size = strlen(path);
    char *complete = arena_alloc(arena, start + size + 1);

    memcpy(mempcpy(complete, folder, start), path, size + 1);
    return complete;
}

const char *uuid_random(Arena *arena)
{
    const UInt128 version_and_variant = (UInt128)0xF << 76 | (UInt128)0x3 << 62;
    Value uuid = {0};
    Buffer text = {0};

    random_fill(&uuid.natural, sizeof uuid.natural);
    uuid.natural = (uuid.natural & ~version_and_variant) | (UInt128)4 << 76 | (UInt128)2 << 62;
    value_format(&text, (Type){.id = TYPE_UUID}, TEXT_DUCKDB, &uuid);
    return buffer_finish(&text, arena);
}

size_t name_plain_size(const char *name)
{
    return strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
}

bool name_is_plain(const char *name)
{
    return name[0] != '\0' && name[name_plain_size(name)] == '\0';
}
