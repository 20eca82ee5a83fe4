#include "flatbuffer.h"

#include <endian.h>
#include <string.h>

#define OFFSET_SIZE sizeof(uint32_t)

int64_t little_endian_read(const char *data, size_t width)
{
    uint64_t wide;
    uint32_t narrow;

    switch (width) {
    case sizeof wide:
        memcpy(&wide, data, sizeof wide);
        return (int64_t)le64toh(wide);
    case sizeof narrow:
        memcpy(&narrow, data, sizeof narrow);
        return (int32_t)le32toh(narrow);
    case sizeof(int16_t):
        return (int16_t)((unsigned char)data[0] | (unsigned char)data[1] << 8);
    default:
        return (int8_t)data[0];
    }
}

static bool holds(FlatBuffer *buffer, size_t at, size_t size)
{
    bool is_inside = at <= buffer->bytes.size && size <= buffer->bytes.size - at;

    buffer->is_damaged |= !is_inside;
    return is_inside;
}

static int64_t number_at(FlatBuffer *buffer, size_t at, size_t width)
{
    return holds(buffer, at, width) ? little_endian_read(buffer->bytes.data + at, width) : 0;
}

static size_t follow(FlatBuffer *buffer, size_t at)
{
    return at + (uint32_t)number_at(buffer, at, OFFSET_SIZE);
}

/* Zero if it is absent. */
static size_t find_field(FlatTable table, int field)
{
    if (table.at == 0)
        return 0;
    size_t offsets = table.at - (size_t)number_at(table.buffer, table.at, OFFSET_SIZE);
    size_t entry = sizeof(uint16_t) * ((size_t)field + 2);

    if (entry >= (uint16_t)number_at(table.buffer, offsets, sizeof(uint16_t)))
        return 0;
    size_t offset = (uint16_t)number_at(table.buffer, offsets + entry, sizeof(uint16_t));

    return offset == 0 ? 0 : table.at + offset;
}

FlatTable flat_root(FlatBuffer *buffer)
{
    return (FlatTable){buffer, follow(buffer, 0)};
}

int64_t flat_number(FlatTable table, int field, size_t width, int64_t otherwise)
{
    size_t at = find_field(table, field);

    return at == 0 ? otherwise : number_at(table.buffer, at, width);
}

FlatTable flat_table(FlatTable table, int field)
{
    size_t at = find_field(table, field);

    return (FlatTable){table.buffer, at == 0 ? 0 : follow(table.buffer, at)};
}

FlatVector flat_vector(FlatTable table, int field, size_t item_size)
{
    size_t at = flat_table(table, field).at;
    size_t count = at == 0 ? 0 : (uint32_t)number_at(table.buffer, at, OFFSET_SIZE);

    if (count == 0 || !holds(table.buffer, at + OFFSET_SIZE, count * item_size))
        return (FlatVector){table.buffer, 0, 0};
    return (FlatVector){table.buffer, at + OFFSET_SIZE, count};
}

Bytes flat_string(FlatTable table, int field)
{
    FlatVector text = flat_vector(table, field, 1);

    return (Bytes){table.buffer->bytes.data + text.at, text.count};
}

FlatVector flat_tables(FlatTable table, int field)
{
    return flat_vector(table, field, OFFSET_SIZE);
}

FlatTable flat_table_at(FlatVector tables, size_t index)
{
    return (FlatTable){tables.buffer, follow(tables.buffer, tables.at + index * OFFSET_SIZE)};
}

int64_t flat_long_at(FlatVector vector, size_t offset)
{
    return number_at(vector.buffer, vector.at + offset, sizeof(int64_t));
}
