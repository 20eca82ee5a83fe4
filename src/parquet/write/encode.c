#include "encode.h"

#include "emit.h"
#include "parquet/format.h"
#include "parquet/read/pages.h"

#define PACKED_GROUP 8
#define MINIBLOCK_VALUES 32
#define MINIBLOCKS 4
#define BLOCK_VALUES ((size_t)MINIBLOCK_VALUES * MINIBLOCKS)

/* Packs numbers from the lowest bit of each byte. Every eight numbers end on a whole byte. */
typedef struct {
    Buffer *out;
    UInt128 pending;
    unsigned pending_bits;
} BitPacker;

static void pack(BitPacker *packer, uint64_t number, unsigned width)
{
    packer->pending |= (UInt128)number << packer->pending_bits;
    packer->pending_bits += width;
    unsigned whole_bytes = packer->pending_bits / 8;

    emit_little_endian(packer->out, (uint64_t)packer->pending, whole_bytes);
    packer->pending >>= 8 * whole_bytes;
    packer->pending_bits %= 8;
}

static size_t round_up(size_t count, size_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

unsigned encode_bit_width(uint64_t number)
{
    return number == 0 ? 0 : 64 - (unsigned)__builtin_clzll(number);
}

static size_t run_length(const uint32_t *numbers, size_t count)
{
    size_t length = 1;

    while (length < count && numbers[length] == numbers[0])
        length++;
    return length;
}

/* Only the last group may be padded, so a run can begin only where a group ends. */
static size_t add_packed_groups(Buffer *out, const uint32_t *numbers, size_t count, unsigned width)
{
    BitPacker packer = {.out = out};
    size_t taken = PACKED_GROUP;

    while (taken < count && run_length(numbers + taken, MIN_OF(count - taken, PACKED_GROUP)) < PACKED_GROUP)
        taken += PACKED_GROUP;
    emit_varint(out, taken / PACKED_GROUP << 1 | 1);
    for (size_t i = 0; i < taken; i++)
        pack(&packer, i < count ? numbers[i] : 0, width);
    return taken;
}

void encode_hybrid(Buffer *out, const uint32_t *numbers, size_t count, unsigned width)
{
    for (size_t at = 0; at < count;) {
        size_t length = run_length(numbers + at, count - at);

        if (length >= PACKED_GROUP || at + length == count) {
            emit_varint(out, length << 1);
            emit_little_endian(out, numbers[at], round_up(width, 8) / 8);
            at += length;
        } else {
            at += add_packed_groups(out, numbers + at, count - at, width);
        }
    }
}

static void add_plain(Buffer *out, const StoredType *type, const Bytes *values, size_t count)
{
    BitPacker packer = {.out = out};

    if (type->physical == PHYSICAL_BOOLEAN) {
        for (size_t i = 0; i < round_up(count, 8); i++)
            pack(&packer, i < count && values[i].data[0] != 0, 1);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (type->physical == PHYSICAL_BYTES)
            emit_little_endian(out, values[i].size, sizeof(uint32_t));
        buffer_add(out, values[i].data, values[i].size);
    }
}

/* Differences wrap around in the width of the type, so that none needs more bits than a value has. */
static int64_t wrap(const StoredType *type, uint64_t number)
{
    return type->physical == PHYSICAL_INT64 ? (int64_t)number : (int32_t)(uint32_t)number;
}

/* Of a string it is the length that is stored as a delta. */
static uint64_t number_of(const StoredType *type, Bytes value)
{
    return type->physical == PHYSICAL_BYTES ? value.size : encoding_number(value);
}

/* `values` has one more than `count`: the value before the block comes first. */
static void add_delta_block(Buffer *out, const StoredType *type, const Bytes *values, size_t count)
{
    uint64_t deltas[BLOCK_VALUES] = {0};
    uint64_t bits_in_use[MINIBLOCKS] = {0};
    int64_t least = INT64_MAX;
    BitPacker packer = {.out = out};

    for (size_t i = 0; i < count; i++) {
        int64_t delta = wrap(type, number_of(type, values[i + 1]) - number_of(type, values[i]));

        deltas[i] = (uint64_t)delta;
        least = MIN_OF(least, delta);
    }
    for (size_t i = 0; i < count; i++) {
        deltas[i] -= (uint64_t)least;
        bits_in_use[i / MINIBLOCK_VALUES] |= deltas[i];
    }
    emit_zigzag(out, least);
    for (size_t i = 0; i < MINIBLOCKS; i++)
        buffer_add_char(out, (char)encode_bit_width(bits_in_use[i]));
    for (size_t i = 0; i < round_up(count, MINIBLOCK_VALUES); i++)
        pack(&packer, deltas[i], encode_bit_width(bits_in_use[i / MINIBLOCK_VALUES]));
}

static void add_deltas(Buffer *out, const StoredType *type, const Bytes *values, size_t count)
{
    emit_varint(out, BLOCK_VALUES);
    emit_varint(out, MINIBLOCKS);
    emit_varint(out, count);
    emit_zigzag(out, count == 0 ? 0 : wrap(type, number_of(type, values[0])));
    for (size_t at = 1; at < count; at += BLOCK_VALUES)
        add_delta_block(out, type, values + at - 1, MIN_OF(count - at, BLOCK_VALUES));
    for (size_t i = 0; type->physical == PHYSICAL_BYTES && i < count; i++)
        buffer_add(out, values[i].data, values[i].size);
}

static void add_byte_streams(Buffer *out, size_t width, const Bytes *values, size_t count)
{
    char *streams = buffer_reserve(out, width * count);

    for (size_t i = 0; i < count; i++) {
        for (size_t stream = 0; stream < width; stream++)
            streams[stream * count + i] = values[i].data[stream];
    }
    out->size += width * count;
}

int encode_choose_for_version_2(PhysicalType physical)
{
    if (physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64)
        return ENCODING_DELTAS;
    if (physical == PHYSICAL_FLOAT || physical == PHYSICAL_DOUBLE)
        return ENCODING_BYTE_STREAM_SPLIT;
    return physical == PHYSICAL_BYTES ? ENCODING_DELTA_LENGTHS : ENCODING_PLAIN;
}

void encode_values(Buffer *out, int encoding, const StoredType *type, const Bytes *values, size_t count)
{
    if (encoding == ENCODING_PLAIN)
        add_plain(out, type, values, count);
    else if (encoding == ENCODING_BYTE_STREAM_SPLIT)
        add_byte_streams(out, type->width, values, count);
    else
        add_deltas(out, type, values, count);
}
