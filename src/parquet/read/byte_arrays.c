#include "byte_arrays.h"

#include <string.h>

#include "parquet/format.h"

#define LENGTH_SIZE 4

ByteArrayCursor byte_arrays_open(Arena *arena, const ColumnChunk *chunk)
{
    return (ByteArrayCursor){.pages = pages_open(arena, chunk), .last = arena_alloc(arena, BYTE_ARRAY_LIMIT)};
}

static Bytes take_plain(Thrift *input)
{
    return thrift_take_bytes(input, encoding_number(thrift_take_bytes(input, LENGTH_SIZE)));
}

static bool index_dictionary(ByteArrayCursor *cursor)
{
    Thrift input = thrift_open(cursor->pages.dictionary);
    const uint8_t *start = input.at;

    for (Thrift counted = input; counted.at < counted.end; cursor->dictionary_count++)
        (void)take_plain(&counted);
    cursor->dictionary_offsets = ARENA_ARRAY(cursor->pages.arena, uint32_t, cursor->dictionary_count);
    for (size_t i = 0; i < cursor->dictionary_count; i++) {
        cursor->dictionary_offsets[i] = (uint32_t)(input.at - start);
        (void)take_plain(&input);
    }
    return !input.failed;
}

static bool open_indexes(ByteArrayCursor *cursor, Bytes bytes)
{
    if (bytes.size == 0)
        return false;
    cursor->indexes = hybrid_open((Bytes){bytes.data + 1, bytes.size - 1}, (uint8_t)bytes.data[0], cursor->page.count);
    return cursor->dictionary_offsets != NULL || index_dictionary(cursor);
}

/* Moves `bytes` past the sizes. */
static bool open_sizes(DeltaCursor *sizes, int64_t count, Bytes *bytes)
{
    *sizes = deltas_open(*bytes, count);
    return deltas_find_rest(*sizes, bytes);
}

bool byte_arrays_begin_page(ByteArrayCursor *cursor, Error *error)
{
    DataPage *page = &cursor->page;
    bool ok = true;

    if (!pages_next(&cursor->pages, page, error))
        return false;
    if (page->count == 0)
        return true;
    Bytes bytes = page->values;

    if (page->encoding == ENCODING_PLAIN_DICTIONARY || page->encoding == ENCODING_RLE_DICTIONARY)
        ok = open_indexes(cursor, bytes);
    else if (page->encoding == ENCODING_DELTA_STRINGS)
        ok = open_sizes(&cursor->prefix_sizes, page->count, &bytes) && open_sizes(&cursor->sizes, page->count, &bytes);
    else if (page->encoding == ENCODING_DELTA_LENGTHS)
        ok = open_sizes(&cursor->sizes, page->count, &bytes);
    else if (page->encoding != ENCODING_PLAIN)
        return pages_refuse_encoding(page->encoding, error);
    cursor->data = thrift_open(bytes);
    return ok || pages_refuse_damaged(error);
}

static bool look_up(ByteArrayCursor *cursor, Bytes *value)
{
    uint64_t index;

    if (!hybrid_next(&cursor->indexes, &index) || index >= cursor->dictionary_count)
        return false;
    Thrift input = thrift_open(cursor->pages.dictionary);

    input.at += cursor->dictionary_offsets[index];
    *value = take_plain(&input);
    return true;
}

/* Sizes have 32 bits, and their sums wrap around there. */
static bool next_size(DeltaCursor *sizes, size_t *size)
{
    uint64_t number = 0;
    bool ok = deltas_next(sizes, &number);

    *size = (uint32_t)number;
    return ok;
}

/* A value is the first `prefix_size` bytes of the last one, and then `suffix`. */
static bool decode(ByteArrayCursor *cursor, size_t *prefix_size, Bytes *suffix)
{
    int64_t encoding = cursor->page.encoding;
    size_t size;

    if (encoding == ENCODING_PLAIN_DICTIONARY || encoding == ENCODING_RLE_DICTIONARY)
        return look_up(cursor, suffix);
    if (encoding == ENCODING_DELTA_STRINGS && !next_size(&cursor->prefix_sizes, prefix_size))
        return false;
    if (encoding == ENCODING_PLAIN)
        *suffix = take_plain(&cursor->data);
    else if (next_size(&cursor->sizes, &size))
        *suffix = thrift_take_bytes(&cursor->data, size);
    else
        return false;
    return !cursor->data.failed && *prefix_size <= cursor->last_size;
}

bool byte_arrays_next(ByteArrayCursor *cursor, Bytes *value, Error *error)
{
    size_t prefix_size = 0;

    if (cursor->page.count == 0 && !byte_arrays_begin_page(cursor, error))
        return false;
    cursor->page.count--;
    if (!decode(cursor, &prefix_size, value))
        return pages_refuse_damaged(error);
    if (prefix_size + value->size > BYTE_ARRAY_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a value has %zu bytes, and the limit is %d",
                         prefix_size + value->size, BYTE_ARRAY_LIMIT);
    if (cursor->page.encoding == ENCODING_DELTA_STRINGS) {
        memcpy(cursor->last + prefix_size, value->data, value->size);
        cursor->last_size = prefix_size + value->size;
        *value = (Bytes){cursor->last, cursor->last_size};
    }
    return true;
}
