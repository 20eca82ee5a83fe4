#include "thrift.h"

#define SKIP_DEPTH_LIMIT 32
#define LONG_LIST 15

static void fail(Thrift *thrift)
{
    thrift->failed = true;
    thrift->at = thrift->end;
}

static size_t bytes_left(const Thrift *thrift)
{
    return (size_t)(thrift->end - thrift->at);
}

static uint8_t read_byte(Thrift *thrift)
{
    if (thrift->at < thrift->end)
        return *thrift->at++;
    fail(thrift);
    return 0;
}

uint64_t thrift_read_varint(Thrift *thrift)
{
    uint64_t number = 0;

    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = read_byte(thrift);

        if (shift == 63 && byte > 1)
            break;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    fail(thrift);
    return 0;
}

int64_t thrift_read_zigzag(Thrift *thrift)
{
    uint64_t number = thrift_read_varint(thrift);

    return (int64_t)(number >> 1) ^ -(int64_t)(number & 1);
}

/* Every item takes a byte or more, so a larger count is false. */
static size_t checked_count(Thrift *thrift, uint64_t count)
{
    if (count <= bytes_left(thrift))
        return (size_t)count;
    fail(thrift);
    return 0;
}

Bytes thrift_take_bytes(Thrift *thrift, uint64_t wanted)
{
    size_t size = checked_count(thrift, wanted);
    Bytes bytes = {(const char *)thrift->at, size};

    thrift->at += size;
    return bytes;
}

static size_t read_list_header(Thrift *thrift, ThriftType *item_type)
{
    uint8_t header = read_byte(thrift);
    uint64_t count = header >> 4;

    *item_type = (ThriftType)(header & 0x0F);
    return checked_count(thrift, count == LONG_LIST ? thrift_read_varint(thrift) : count);
}

static void expect(Thrift *thrift, bool condition)
{
    if (!condition)
        fail(thrift);
}

Thrift thrift_open(Bytes bytes)
{
    const uint8_t *start = (const uint8_t *)(bytes.size == 0 ? "" : bytes.data);

    return (Thrift){.at = start, .end = start + bytes.size};
}

bool thrift_next_field(Thrift *thrift, ThriftField *field)
{
    uint8_t header = read_byte(thrift);

    if (header == THRIFT_STOP)
        return false;
    int64_t id = header >> 4 == 0 ? thrift_read_zigzag(thrift) : field->id + (header >> 4);

    expect(thrift, id >= INT16_MIN && id <= INT16_MAX);
    *field = (ThriftField){(int)id, (ThriftType)(header & 0x0F)};
    return !thrift->failed;
}

bool thrift_read_bool(Thrift *thrift, ThriftField field)
{
    expect(thrift, field.type == THRIFT_TRUE || field.type == THRIFT_FALSE);
    return field.type == THRIFT_TRUE;
}

int64_t thrift_read_int(Thrift *thrift, ThriftField field)
{
    expect(thrift, field.type >= THRIFT_I8 && field.type <= THRIFT_I64);
    return field.type == THRIFT_I8 ? (read_byte(thrift) ^ 0x80) - 0x80 : thrift_read_zigzag(thrift);
}

Bytes thrift_read_bytes(Thrift *thrift, ThriftField field)
{
    expect(thrift, field.type == THRIFT_BINARY);
    return thrift_take_bytes(thrift, thrift_read_varint(thrift));
}

void thrift_enter_struct(Thrift *thrift, ThriftField field)
{
    expect(thrift, field.type == THRIFT_STRUCT);
}

static size_t enter_list(Thrift *thrift, ThriftField field, ThriftType wanted)
{
    ThriftType item_type;

    expect(thrift, field.type == THRIFT_LIST);
    size_t count = read_list_header(thrift, &item_type);

    /* Some writers give an empty list no item type. */
    expect(thrift, count == 0 || item_type == wanted || (wanted == THRIFT_I32 && item_type == THRIFT_I16));
    return thrift->failed ? 0 : count;
}

size_t thrift_enter_struct_list(Thrift *thrift, ThriftField field)
{
    return enter_list(thrift, field, THRIFT_STRUCT);
}

size_t thrift_enter_int_list(Thrift *thrift, ThriftField field)
{
    return enter_list(thrift, field, THRIFT_I32);
}

static void skip_value(Thrift *thrift, ThriftType type, int depth);

/* A boolean field lives in its header, but a boolean item takes a byte. */
static void skip_item(Thrift *thrift, ThriftType type, int depth)
{
    skip_value(thrift, type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_I8 : type, depth);
}

static void skip_list(Thrift *thrift, int depth)
{
    ThriftType item_type;

    for (size_t left = read_list_header(thrift, &item_type); left > 0 && !thrift->failed; left--)
        skip_item(thrift, item_type, depth);
}

static void skip_map(Thrift *thrift, int depth)
{
    size_t left = checked_count(thrift, thrift_read_varint(thrift));
    uint8_t types = left == 0 ? 0 : read_byte(thrift);

    for (; left > 0 && !thrift->failed; left--) {
        skip_item(thrift, (ThriftType)(types >> 4), depth);
        skip_item(thrift, (ThriftType)(types & 0x0F), depth);
    }
}

static void skip_value(Thrift *thrift, ThriftType type, int depth)
{
    expect(thrift, depth <= SKIP_DEPTH_LIMIT);
    switch (type) {
    case THRIFT_TRUE:
    case THRIFT_FALSE:
        break;
    case THRIFT_I8:
        read_byte(thrift);
        break;
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        thrift_read_varint(thrift);
        break;
    case THRIFT_DOUBLE:
        thrift_take_bytes(thrift, 8);
        break;
    case THRIFT_UUID:
        thrift_take_bytes(thrift, 16);
        break;
    case THRIFT_BINARY:
        thrift_take_bytes(thrift, thrift_read_varint(thrift));
        break;
    case THRIFT_LIST:
    case THRIFT_SET:
        skip_list(thrift, depth + 1);
        break;
    case THRIFT_MAP:
        skip_map(thrift, depth + 1);
        break;
    case THRIFT_STRUCT:
        for (ThriftField field = {0}; thrift_next_field(thrift, &field);)
            skip_value(thrift, field.type, depth + 1);
        break;
    default:
        fail(thrift);
    }
}

void thrift_skip(Thrift *thrift, ThriftField field)
{
    skip_value(thrift, field.type, 0);
}

int thrift_read_union_tag(Thrift *thrift)
{
    ThriftField member = {0};

    while (thrift_next_field(thrift, &member))
        thrift_skip(thrift, member);
    return member.id;
}
