/* The ways in which a page stores integers. */
#include <limits.h>

#include "pages.h"

#define GROUP_SIZE 8
#define HYBRID_WIDTH_LIMIT 32
#define DELTA_WIDTH_LIMIT 64

static bool give(const ValueOutput *output, uint64_t value)
{
    return output->sink(output->context, (int64_t)value, output->error);
}

uint64_t encoding_number(Bytes bytes)
{
    uint64_t number = 0;

    for (size_t i = 0; i < bytes.size; i++)
        number |= (uint64_t)(uint8_t)bytes.data[i] << (i * CHAR_BIT);
    return number;
}

/* Writers may leave out the padding after the last value, so this asks only for the bytes that `count` values need. */
static Bytes take_packed(Thrift *input, uint64_t count, unsigned width)
{
    return thrift_take_bytes(input, (count * width + CHAR_BIT - 1) / CHAR_BIT);
}

static uint64_t unpack(Bytes packed, uint64_t index, unsigned width)
{
    uint64_t first = index * width;
    UInt128 bits = 0;

    for (uint64_t at = (first + width + CHAR_BIT - 1) / CHAR_BIT; at > first / CHAR_BIT; at--)
        bits = bits << CHAR_BIT | (uint8_t)packed.data[at - 1];
    return (uint64_t)(bits >> (first % CHAR_BIT) & (((UInt128)1 << width) - 1));
}

bool encoding_read_plain(Bytes bytes, int64_t count, const ValueOutput *output)
{
    if ((uint64_t)count > bytes.size / sizeof(int64_t))
        return pages_refuse_damaged(output->error);
    for (int64_t i = 0; i < count; i++) {
        if (!give(output, encoding_number((Bytes){bytes.data + (size_t)i * sizeof(int64_t), sizeof(int64_t)})))
            return false;
    }
    return true;
}

HybridCursor hybrid_open(Bytes bytes, unsigned width, int64_t count)
{
    return (HybridCursor){.input = thrift_open(bytes), .width = width, .left = (uint64_t)count};
}

static bool begin_run(HybridCursor *cursor)
{
    uint64_t header = thrift_read_varint(&cursor->input);
    uint64_t length = MIN_OF(header >> 1, cursor->left);

    if (cursor->left == 0 || cursor->width > HYBRID_WIDTH_LIMIT)
        return false;
    cursor->is_packed = (header & 1) != 0;
    cursor->length = cursor->is_packed ? MIN_OF(length * GROUP_SIZE, cursor->left) : length;
    cursor->run = take_packed(&cursor->input, cursor->is_packed ? cursor->length : 1, cursor->width);
    cursor->left -= cursor->length;
    cursor->at = 0;
    return !cursor->input.failed;
}

bool hybrid_next(HybridCursor *cursor, uint64_t *value)
{
    while (cursor->at == cursor->length) {
        if (!begin_run(cursor))
            return false;
    }
    *value = cursor->is_packed ? unpack(cursor->run, cursor->at, cursor->width) : encoding_number(cursor->run);
    cursor->at++;
    return true;
}

uint64_t hybrid_skip_repeats(HybridCursor *cursor)
{
    uint64_t repeats = cursor->is_packed ? 0 : cursor->length - cursor->at;

    cursor->at += repeats;
    return repeats;
}

bool encoding_read_hybrid(Bytes bytes, unsigned width, int64_t count, const ValueOutput *output)
{
    HybridCursor cursor = hybrid_open(bytes, width, count);

    for (uint64_t value; count > 0; count--) {
        if (!hybrid_next(&cursor, &value))
            return pages_refuse_damaged(output->error);
        if (!give(output, value))
            return false;
    }
    return true;
}

DeltaCursor deltas_open(Bytes bytes, int64_t count)
{
    DeltaCursor cursor = {.input = thrift_open(bytes), .is_at_first = true};
    uint64_t block_size = thrift_read_varint(&cursor.input);

    cursor.miniblock_count = thrift_read_varint(&cursor.input);
    cursor.miniblock_size = cursor.miniblock_count == 0 ? 0 : block_size / cursor.miniblock_count;
    cursor.left = thrift_read_varint(&cursor.input) - 1;
    cursor.value = (uint64_t)thrift_read_zigzag(&cursor.input);
    cursor.input.failed |= count == 0 || cursor.left + 1 != (uint64_t)count || block_size > UINT32_MAX ||
                           cursor.miniblock_size == 0 || cursor.miniblock_size % GROUP_SIZE != 0;
    return cursor;
}

static bool begin_miniblock(DeltaCursor *cursor)
{
    if (cursor->widths.size == 0) {
        cursor->least = (uint64_t)thrift_read_zigzag(&cursor->input);
        cursor->widths = thrift_take_bytes(&cursor->input, cursor->miniblock_count);
    }
    if (cursor->input.failed || cursor->left == 0)
        return false;
    cursor->width = (uint8_t)cursor->widths.data[0];
    cursor->widths = (Bytes){cursor->widths.data + 1, cursor->widths.size - 1};
    cursor->length = MIN_OF(cursor->miniblock_size, cursor->left);
    cursor->packed = take_packed(&cursor->input, cursor->length, cursor->width);
    cursor->left -= cursor->length;
    cursor->at = 0;
    return !cursor->input.failed && cursor->width <= DELTA_WIDTH_LIMIT;
}

bool deltas_next(DeltaCursor *cursor, uint64_t *value)
{
    if (!cursor->is_at_first) {
        if (cursor->at == cursor->length && !begin_miniblock(cursor))
            return false;
        cursor->value += cursor->least + unpack(cursor->packed, cursor->at++, cursor->width);
    }
    cursor->is_at_first = false;
    *value = cursor->value;
    return !cursor->input.failed;
}

bool deltas_find_rest(DeltaCursor cursor, Bytes *rest)
{
    while (cursor.left > 0) {
        if (!begin_miniblock(&cursor))
            return false;
    }
    /* Where something follows, the last miniblock has its padding. */
    (void)thrift_take_bytes(&cursor.input, cursor.miniblock_size * cursor.width / CHAR_BIT - cursor.packed.size);
    *rest = (Bytes){(const char *)cursor.input.at, (size_t)(cursor.input.end - cursor.input.at)};
    return !cursor.input.failed;
}

bool encoding_read_deltas(Bytes bytes, int64_t count, const ValueOutput *output)
{
    DeltaCursor cursor = deltas_open(bytes, count);

    for (uint64_t value; count > 0; count--) {
        if (!deltas_next(&cursor, &value))
            return pages_refuse_damaged(output->error);
        if (!give(output, value))
            return false;
    }
    return true;
}
