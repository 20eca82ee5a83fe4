#include "emit.h"

/* The most that fits in half a byte. As the size of a list, it says that the size follows. */
#define NIBBLE_MAX 15

void emit_little_endian(Buffer *out, uint64_t number, size_t size)
{
    char *room = buffer_reserve(out, sizeof number);

    for (size_t i = 0; i < sizeof number; i++)
        room[i] = (char)(number >> (8 * i));
    out->size += size;
}

void emit_varint(Buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_add_char(out, (char)(number | 0x80));
    buffer_add_char(out, (char)number);
}

void emit_zigzag(Buffer *out, int64_t number)
{
    emit_varint(out, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
}

void emit_sized_bytes(Buffer *out, Bytes bytes)
{
    emit_varint(out, bytes.size);
    buffer_add(out, bytes.data, bytes.size);
}

static void emit_field(OpenStruct *parent, int id, ThriftType type)
{
    int step = id - parent->last_id;

    buffer_add_char(parent->out, (char)((step <= NIBBLE_MAX ? step << 4 : 0) | (int)type));
    if (step > NIBBLE_MAX)
        emit_zigzag(parent->out, id);
    parent->last_id = id;
}

void emit_bool(OpenStruct *parent, int id, bool value)
{
    emit_field(parent, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void emit_i8(OpenStruct *parent, int id, int64_t value)
{
    emit_field(parent, id, THRIFT_I8);
    buffer_add_char(parent->out, (char)value);
}

void emit_i32(OpenStruct *parent, int id, int64_t value)
{
    emit_field(parent, id, THRIFT_I32);
    emit_zigzag(parent->out, value);
}

void emit_i64(OpenStruct *parent, int id, int64_t value)
{
    emit_field(parent, id, THRIFT_I64);
    emit_zigzag(parent->out, value);
}

void emit_bytes(OpenStruct *parent, int id, Bytes value)
{
    emit_field(parent, id, THRIFT_BINARY);
    emit_sized_bytes(parent->out, value);
}

void emit_list(OpenStruct *parent, int id, ThriftType item_type, size_t count)
{
    emit_field(parent, id, THRIFT_LIST);
    buffer_add_char(parent->out, (char)(MIN_OF(count, NIBBLE_MAX) << 4 | item_type));
    if (count >= NIBBLE_MAX)
        emit_varint(parent->out, count);
}

OpenStruct emit_struct(OpenStruct *parent, int id)
{
    emit_field(parent, id, THRIFT_STRUCT);
    return (OpenStruct){.out = parent->out};
}

void emit_empty_struct(OpenStruct *parent, int id)
{
    OpenStruct empty = emit_struct(parent, id);

    emit_end(&empty);
}

void emit_end(const OpenStruct *finished)
{
    buffer_add_char(finished->out, THRIFT_STOP);
}
