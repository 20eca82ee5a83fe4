/* A variant is held in Parquet's binary encoding: its metadata, then its value. Numbers in it are little-endian. */
#include "scalar.h"
#include "tarn/base/text.h"
#include "type.h"

/* Version 1, with no keys. */
static const char EMPTY_METADATA[] = {1, 0, 0};

enum {
    BASIC_PRIMITIVE,
    BASIC_SHORT_STRING,
    BASIC_OBJECT,
    BASIC_ARRAY
};

enum {
    PRIMITIVE_TRUE = 1,
    PRIMITIVE_FALSE,
    PRIMITIVE_INT8,
    PRIMITIVE_INT16,
    PRIMITIVE_INT32,
    PRIMITIVE_INT64,
    PRIMITIVE_DOUBLE,
    PRIMITIVE_DECIMAL4,
    PRIMITIVE_DECIMAL8,
    PRIMITIVE_DECIMAL16,
    PRIMITIVE_DATE,
    PRIMITIVE_TIMESTAMPTZ,
    PRIMITIVE_TIMESTAMP,
    PRIMITIVE_FLOAT,
    PRIMITIVE_BINARY,
    PRIMITIVE_STRING,
    PRIMITIVE_TIME,
    PRIMITIVE_TIMESTAMPTZ_NS,
    PRIMITIVE_TIMESTAMP_NS,
    PRIMITIVE_UUID,
};

/* Bytes after each primitive's header. For binary and string, those of the length. */
static const uint8_t WIDTHS[] = {0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, 4, 4, 8, 8, 8, 16};

/* ---- Checking ---- */

static bool take_bytes(Bytes *rest, size_t size, Bytes *taken)
{
    if (size > rest->size)
        return false;
    *taken = (Bytes){rest->data, size};
    *rest = (Bytes){rest->data + size, rest->size - size};
    return true;
}

static size_t number_at(Bytes numbers, size_t width, size_t index)
{
    size_t number = 0;

    for (size_t i = 0; i < width; i++)
        number |= (size_t)(unsigned char)numbers.data[index * width + i] << (8 * i);
    return number;
}

static bool take_number(Bytes *rest, size_t width, size_t *number)
{
    Bytes taken;

    if (!take_bytes(rest, width, &taken))
        return false;
    *number = number_at(taken, width, 0);
    return true;
}

static bool take_text(Bytes *rest, size_t size)
{
    Bytes text;

    return take_bytes(rest, size, &text) && text_is_utf8(text);
}

static bool take_metadata(Bytes *rest, size_t *key_count)
{
    size_t header;
    Bytes offsets;

    if (!take_number(rest, 1, &header) || (header & 0xF) != 1)
        return false;
    size_t width = (header >> 6) + 1;

    if (!take_number(rest, width, key_count) || !take_bytes(rest, (*key_count + 1) * width, &offsets))
        return false;
    /* A falling offset wraps to a size that cannot be taken. */
    for (size_t i = 0; i < *key_count; i++) {
        if (!take_text(rest, number_at(offsets, width, i + 1) - number_at(offsets, width, i)))
            return false;
    }
    return number_at(offsets, width, 0) == 0;
}

static bool take_primitive(Bytes *rest, size_t kind)
{
    size_t size;
    Bytes body;

    if (kind == PRIMITIVE_STRING || kind == PRIMITIVE_BINARY)
        return take_number(rest, WIDTHS[kind], &size) &&
               (kind == PRIMITIVE_STRING ? take_text(rest, size) : take_bytes(rest, size, &body));
    return kind < COUNT_OF(WIDTHS) && take_bytes(rest, WIDTHS[kind], &body) &&
           (kind < PRIMITIVE_DECIMAL4 || kind > PRIMITIVE_DECIMAL16 ||
            number_at(body, 1, 0) <= DECIMAL_PRECISION_LIMIT);
}

static bool take_value(Bytes *rest, size_t key_count, int depth);

static bool take_members(Bytes *rest, bool is_object, size_t layout, size_t key_count, int depth)
{
    size_t width = (layout & 3) + 1;
    size_t id_width = is_object ? (layout >> 2 & 3) + 1 : 0;
    bool is_large = (layout >> (is_object ? 4 : 2) & 1) != 0;
    size_t count;
    Bytes ids, offsets, values;

    if (!take_number(rest, is_large ? 4 : 1, &count) || !take_bytes(rest, count * id_width, &ids) ||
        !take_bytes(rest, (count + 1) * width, &offsets) ||
        !take_bytes(rest, number_at(offsets, width, count), &values))
        return false;
    /* Members that shared their bytes could make a small value take without end to read. */
    size_t unclaimed = values.size;

    for (size_t i = 0; i < count; i++) {
        Bytes member = values;
        Bytes skipped;

        if ((is_object && number_at(ids, id_width, i) >= key_count) ||
            !take_bytes(&member, number_at(offsets, width, i), &skipped))
            return false;
        size_t room = member.size = MIN_OF(member.size, unclaimed);

        if (!take_value(&member, key_count, depth + 1))
            return false;
        unclaimed -= room - member.size;
    }
    return true;
}

static bool take_value(Bytes *rest, size_t key_count, int depth)
{
    size_t header;

    if (depth > COLUMN_DEPTH_LIMIT || !take_number(rest, 1, &header))
        return false;
    switch (header & 3) {
    case BASIC_PRIMITIVE:
        return take_primitive(rest, header >> 2);
    case BASIC_SHORT_STRING:
        return take_text(rest, header >> 2);
    default:
        return take_members(rest, (header & 3) == BASIC_OBJECT, header >> 2, key_count, depth);
    }
}

ParseProblem variant_check(Bytes bytes)
{
    size_t key_count;

    return take_metadata(&bytes, &key_count) && take_value(&bytes, key_count, 0) && bytes.size == 0
               ? NULL
               : "expected the metadata and then the value of a Parquet variant, at most 64 levels deep";
}

size_t variant_metadata_size(Bytes variant)
{
    Bytes rest = variant;
    size_t key_count;

    return take_metadata(&rest, &key_count) ? variant.size - rest.size : 0;
}

/* ---- Making one from a scalar ---- */

static void add_number(Buffer *out, UInt128 number, size_t width)
{
    for (size_t i = 0; i < width; i++)
        buffer_add_char(out, (char)(number >> (8 * i)));
}

static void add_primitive(Buffer *out, int kind, UInt128 body)
{
    add_number(out, (UInt128)kind << 2, 1);
    add_number(out, body, WIDTHS[kind]);
}

static void add_decimal(Buffer *out, uint8_t scale, Int128 unscaled)
{
    add_number(out, (UInt128)PRIMITIVE_DECIMAL16 << 2 | (UInt128)scale << 8, 2);
    add_number(out, (UInt128)unscaled, sizeof unscaled);
}

static void add_real(Buffer *out, Type type, double real)
{
    float narrow = (float)real;
    uint32_t narrow_bits;
    uint64_t bits;

    memcpy(&narrow_bits, &narrow, sizeof narrow);
    memcpy(&bits, &real, sizeof real);
    if (type.id == TYPE_FLOAT32)
        add_primitive(out, PRIMITIVE_FLOAT, narrow_bits);
    else
        add_primitive(out, PRIMITIVE_DOUBLE, bits);
}

/* False for a type that the encoding lacks. */
static bool add_scalar(Buffer *out, Type type, const Value *value)
{
    static const uint8_t AS_THEY_ARE[TYPE_MAP + 1] = {
        [TYPE_INT8] = PRIMITIVE_INT8,
        [TYPE_INT16] = PRIMITIVE_INT16,
        [TYPE_INT32] = PRIMITIVE_INT32,
        [TYPE_INT64] = PRIMITIVE_INT64,
        [TYPE_UINT8] = PRIMITIVE_INT16,
        [TYPE_UINT16] = PRIMITIVE_INT32,
        [TYPE_UINT32] = PRIMITIVE_INT64,
        [TYPE_DATE] = PRIMITIVE_DATE,
        [TYPE_TIME] = PRIMITIVE_TIME,
        [TYPE_TIMESTAMP] = PRIMITIVE_TIMESTAMP,
        [TYPE_TIMESTAMP_NS] = PRIMITIVE_TIMESTAMP_NS,
        [TYPE_TIMESTAMPTZ] = PRIMITIVE_TIMESTAMPTZ,
    };

    if (AS_THEY_ARE[type.id] != 0) {
        add_primitive(out, AS_THEY_ARE[type.id], (UInt128)value->integer);
    } else if (type.id == TYPE_BOOLEAN) {
        add_primitive(out, value->integer != 0 ? PRIMITIVE_TRUE : PRIMITIVE_FALSE, 0);
    } else if (type.id == TYPE_DECIMAL || type.id == TYPE_UINT64) {
        add_decimal(out, type.scale, value->integer);
    } else if (type_is_float(type)) {
        add_real(out, type, value->real);
    } else if (type.id == TYPE_UUID) {
        add_primitive(out, PRIMITIVE_UUID,
                      (UInt128)__builtin_bswap64((uint64_t)value->natural) << 64 |
                          __builtin_bswap64((uint64_t)(value->natural >> 64)));
    } else if (type.id == TYPE_VARCHAR || type.id == TYPE_BLOB) {
        add_primitive(out, type.id == TYPE_BLOB ? PRIMITIVE_BINARY : PRIMITIVE_STRING, value->bytes.size);
        buffer_add(out, value->bytes.data, value->bytes.size);
    } else {
        return false;
    }
    return true;
}

Bytes variant_of_scalar(Arena *arena, Type type, const Value *value)
{
    Buffer out = {0};
    Buffer text = {0};

    buffer_add(&out, EMPTY_METADATA, sizeof EMPTY_METADATA);
    if (!add_scalar(&out, type, value)) {
        value_format(&text, type, TEXT_DUCKDB, value);
        add_scalar(&out, (Type){.id = TYPE_VARCHAR}, &(Value){.bytes = {text.data, text.size}});
        buffer_free(&text);
    }
    size_t size = out.size;

    return (Bytes){buffer_finish(&out, arena), size};
}
