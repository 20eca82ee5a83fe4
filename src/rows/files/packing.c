/* A value is a tag and then a word: a number, or the size of the bytes or the count of the items that follow. */
#include "packing.h"

#include <string.h>

enum {
    TAG_NULL,
    TAG_INT32,
    TAG_INT64,
    TAG_REAL,
    TAG_WIDE
};

static inline void add_tagged(Buffer *out, char tag, const void *word, size_t size)
{
    char *room = buffer_reserve(out, 1 + size);

    room[0] = tag;
    memcpy(room + 1, word, size);
    out->size += 1 + size;
}

static inline void add_integer(Buffer *out, Int128 number)
{
    if (number == (int32_t)number)
        add_tagged(out, TAG_INT32, &(int32_t){(int32_t)number}, sizeof(int32_t));
    else if (number == (int64_t)number)
        add_tagged(out, TAG_INT64, &(int64_t){(int64_t)number}, sizeof(int64_t));
    else
        add_tagged(out, TAG_WIDE, &number, sizeof number);
}

void value_pack(Buffer *out, const Column *column, const Value *value)
{
    if (value->is_null) {
        buffer_add_char(out, TAG_NULL);
    } else if (type_is_nested(column->type)) {
        add_integer(out, (Int128)value->nested.count);
        for (size_t i = 0; i < value->nested.count; i++)
            value_pack(out, &column->children[i % column->child_count], &value->nested.items[i]);
    } else if (type_holds_bytes(column->type)) {
        add_integer(out, (Int128)value->bytes.size);
        buffer_add(out, value->bytes.data, value->bytes.size);
    } else if (type_is_float(column->type)) {
        add_tagged(out, TAG_REAL, &value->real, sizeof value->real);
    } else {
        add_integer(out, value->integer); /* which spans every other member of the union */
    }
}

static inline const char *take_word(const char *at, Value *value)
{
    char tag = *at++;
    int32_t narrow;
    int64_t wide;

    *value = (Value){.is_null = tag == TAG_NULL};
    switch (tag) {
    case TAG_INT32:
        memcpy(&narrow, at, sizeof narrow);
        value->integer = narrow;
        return at + sizeof narrow;
    case TAG_INT64:
        memcpy(&wide, at, sizeof wide);
        value->integer = wide;
        return at + sizeof wide;
    case TAG_REAL:
        memcpy(&value->real, at, sizeof value->real);
        return at + sizeof value->real;
    case TAG_WIDE:
        memcpy(&value->integer, at, sizeof value->integer);
        return at + sizeof value->integer;
    default:
        return at;
    }
}

const char *value_unpack(Arena *arena, const Column *column, const char *at, Value *value)
{
    at = take_word(at, value);
    size_t size = (size_t)value->integer;

    if (!value->is_null && type_holds_bytes(column->type)) {
        value->bytes = (Bytes){at, size};
        return at + size;
    }
    if (value->is_null || !type_is_nested(column->type))
        return at;
    *value = (Value){.nested = {ARENA_ARRAY(arena, Value, size), size}};
    for (size_t i = 0; i < size; i++)
        at = value_unpack(arena, &column->children[i % column->child_count], at, &value->nested.items[i]);
    return at;
}

void row_pack(Buffer *out, const Column *columns, size_t count, const Value *values)
{
    for (size_t i = 0; i < count; i++)
        value_pack(out, &columns[i], &values[i]);
}

const char *row_unpack(Arena *arena, const Column *columns, size_t count, const char *at, Value *values)
{
    for (size_t i = 0; i < count; i++)
        at = value_unpack(arena, &columns[i], at, &values[i]);
    return at;
}
