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

bool encoding_read_hybrid(Bytes bytes, unsigned width, int64_t count, const ValueOutput *output)
{
    Thrift input = thrift_open(bytes);

    if (width > HYBRID_WIDTH_LIMIT)
        return pages_refuse_damaged(output->error);
    for (uint64_t left = (uint64_t)count; left > 0;) {
        uint64_t header = thrift_read_varint(&input);
        bool is_packed = (header & 1) != 0;
        uint64_t length = MIN_OF(header >> 1, left);

        length = is_packed ? MIN_OF(length * GROUP_SIZE, left) : length;
        Bytes run = take_packed(&input, is_packed ? length : 1, width);

        if (input.failed)
            return pages_refuse_damaged(output->error);
        for (uint64_t i = 0; i < length; i++) {
            if (!give(output, is_packed ? unpack(run, i, width) : encoding_number(run)))
                return false;
        }
        left -= length;
    }
    return true;
}

typedef struct {
    Thrift input;
    uint64_t miniblock_count, miniblock_size;
    uint64_t value, left; /* sums wrap around, by design */
} Deltas;

static bool read_delta_block(Deltas *deltas, const ValueOutput *output)
{
    uint64_t least = (uint64_t)thrift_read_zigzag(&deltas->input);
    Bytes widths = thrift_take_bytes(&deltas->input, deltas->miniblock_count);

    for (size_t block = 0; block < widths.size && deltas->left > 0; block++) {
        unsigned width = (uint8_t)widths.data[block];
        uint64_t length = MIN_OF(deltas->miniblock_size, deltas->left);
        Bytes packed = take_packed(&deltas->input, length, width);

        if (deltas->input.failed || width > DELTA_WIDTH_LIMIT)
            return pages_refuse_damaged(output->error);
        for (uint64_t i = 0; i < length; i++) {
            deltas->value += least + unpack(packed, i, width);
            if (!give(output, deltas->value))
                return false;
        }
        deltas->left -= length;
    }
    return !deltas->input.failed || pages_refuse_damaged(output->error);
}

bool encoding_read_deltas(Bytes bytes, int64_t count, const ValueOutput *output)
{
    Deltas deltas = {.input = thrift_open(bytes)};
    uint64_t block_size = thrift_read_varint(&deltas.input);

    deltas.miniblock_count = thrift_read_varint(&deltas.input);
    deltas.miniblock_size = deltas.miniblock_count == 0 ? 0 : block_size / deltas.miniblock_count;
    deltas.left = thrift_read_varint(&deltas.input);
    deltas.value = (uint64_t)thrift_read_zigzag(&deltas.input);
    if (count == 0)
        return true;
    if (deltas.input.failed || deltas.left != (uint64_t)count || deltas.miniblock_size == 0 ||
        deltas.miniblock_size % GROUP_SIZE != 0)
        return pages_refuse_damaged(output->error);
    bool ok = give(output, deltas.value);

    for (deltas.left--; ok && deltas.left > 0;)
        ok = read_delta_block(&deltas, output);
    return ok;
}
