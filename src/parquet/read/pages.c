/* Page headers, compression and dictionaries. */
#include "pages.h"

#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "parquet/format.h"

#define GZIP_WINDOW (MAX_WBITS + 16)
#define LEVELS_LENGTH_SIZE 4

enum {
    HEADER_TYPE = 1,
    HEADER_SIZE,
    HEADER_STORED_SIZE,
    HEADER_DATA = 5,
    HEADER_DICTIONARY = 7,
    HEADER_DATA_V2
};
enum {
    DETAIL_COUNT = 1,
    DETAIL_ENCODING,
    DETAIL_LEVEL_ENCODING
};
enum {
    V2_ENCODING = 4,
    V2_DEFINITIONS_SIZE,
    V2_REPETITIONS_SIZE,
    V2_IS_COMPRESSED
};

typedef struct {
    int64_t type, size, stored_size;
    int64_t count, encoding, level_encoding;
    int64_t definitions_size, repetitions_size;
    bool is_compressed;
} ParquetPage;

bool pages_refuse_damaged(Error *error)
{
    return error_set(error, ERROR_INVALID_FILE, "the Parquet column is damaged and cannot be decoded");
}

static void read_details(Thrift *thrift, ThriftField outer, ParquetPage *page)
{
    bool is_v2 = outer.id == HEADER_DATA_V2;

    thrift_enter_struct(thrift, outer);
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        if (field.id == DETAIL_COUNT)
            page->count = thrift_read_int(thrift, field);
        else if (field.id == (is_v2 ? V2_ENCODING : DETAIL_ENCODING))
            page->encoding = thrift_read_int(thrift, field);
        else if (outer.id == HEADER_DATA && field.id == DETAIL_LEVEL_ENCODING)
            page->level_encoding = thrift_read_int(thrift, field);
        else if (is_v2 && field.id == V2_DEFINITIONS_SIZE)
            page->definitions_size = thrift_read_int(thrift, field);
        else if (is_v2 && field.id == V2_REPETITIONS_SIZE)
            page->repetitions_size = thrift_read_int(thrift, field);
        else if (is_v2 && field.id == V2_IS_COMPRESSED)
            page->is_compressed = thrift_read_bool(thrift, field);
        else
            thrift_skip(thrift, field);
    }
}

static ParquetPage read_header(Thrift *thrift)
{
    ParquetPage page = {.type = NONE,
                        .size = NONE,
                        .stored_size = NONE,
                        .count = NONE,
                        .encoding = NONE,
                        .level_encoding = ENCODING_RLE,
                        .is_compressed = true};

    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        if (field.id == HEADER_TYPE)
            page.type = thrift_read_int(thrift, field);
        else if (field.id == HEADER_SIZE)
            page.size = thrift_read_int(thrift, field);
        else if (field.id == HEADER_STORED_SIZE)
            page.stored_size = thrift_read_int(thrift, field);
        else if (field.id == HEADER_DATA || field.id == HEADER_DICTIONARY || field.id == HEADER_DATA_V2)
            read_details(thrift, field, &page);
        else
            thrift_skip(thrift, field);
    }
    return page;
}

static bool gunzip(Bytes packed, void *out, size_t size)
{
    z_stream stream = {
        .next_in = (const Bytef *)packed.data, .avail_in = (uInt)packed.size, .next_out = out, .avail_out = (uInt)size};
    bool ok = inflateInit2(&stream, GZIP_WINDOW) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END &&
              stream.avail_out == 0;

    inflateEnd(&stream);
    return ok;
}

bool pages_spend(int64_t *allowance, int64_t size, Error *error)
{
    if (allowance == NULL)
        return true;
    *allowance -= size;
    return *allowance >= 0 ||
           error_set(error, ERROR_TOO_LARGE, "the Parquet pages hold far more bytes than their rows can need");
}

static bool decompress(Arena *arena, const ColumnChunk *chunk, int64_t wanted, Bytes *bytes, Error *error)
{
    int64_t codec = chunk->codec;

    if (codec == CODEC_NONE || wanted == 0)
        return true;
    if (wanted > (int64_t)PARQUET_CHUNK_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a Parquet page is larger than the limit of %zu MiB",
                         PARQUET_CHUNK_LIMIT / MEBIBYTE);
    if (!pages_spend(chunk->allowance, wanted, error))
        return false;
    size_t size = (size_t)wanted;
    char *out = arena_alloc(arena, size);
    bool ok;

    if (codec == CODEC_SNAPPY)
        ok = snappy_uncompress(bytes->data, bytes->size, out, &size) == SNAPPY_OK && size == (size_t)wanted;
    else if (codec == CODEC_GZIP)
        ok = gunzip(*bytes, out, size);
    else if (codec == CODEC_ZSTD)
        ok = ZSTD_decompress(out, size, bytes->data, bytes->size) == size;
    else if (codec == CODEC_LZ4_RAW)
        ok = LZ4_decompress_safe(bytes->data, out, (int)bytes->size, (int)size) == (int)size;
    else
        return error_set(error, ERROR_UNSUPPORTED,
                         "of Parquet's compressions Tarn reads snappy, gzip, zstd and lz4_raw, not number %" PRId64,
                         codec);
    *bytes = (Bytes){out, size};
    return ok || pages_refuse_damaged(error);
}

bool pages_refuse_encoding(int64_t encoding, Error *error)
{
    return error_set(error, ERROR_UNSUPPORTED,
                     "of Parquet's encodings Tarn reads plain, dictionary and delta, not number %" PRId64, encoding);
}

/* A run is one step, since a few bytes can hold one of any length. */
static bool count_values(const ColumnChunk *chunk, DataPage *page, Error *error)
{
    HybridCursor cursor = hybrid_open(page->levels, 1, page->row_count);

    for (int64_t left = page->row_count, run; left > 0; left -= run) {
        uint64_t level;

        if (!hybrid_next(&cursor, &level) || level > 1)
            return pages_refuse_damaged(error);
        if (level == 0 && !chunk->allows_nulls)
            return error_set(error, ERROR_INVALID_FILE, "the column holds a NULL");
        run = 1 + (int64_t)hybrid_skip_repeats(&cursor);
        page->count -= level == 0 ? run : 0;
    }
    return true;
}

/* The first version compresses levels and values together, and the second only the values. */
static bool read_data_page(ChunkCursor *cursor, const ParquetPage *page, Bytes bytes, DataPage *data, Error *error)
{
    const ColumnChunk *chunk = &cursor->chunk;
    bool is_v2 = page->type == PAGE_DATA_V2;
    uint64_t levels_size = (uint64_t)page->definitions_size;

    if (chunk->is_optional && page->level_encoding != ENCODING_RLE)
        return pages_refuse_encoding(page->level_encoding, error);
    if (!is_v2 && !decompress(cursor->page_arena, chunk, page->size, &bytes, error))
        return false;
    Thrift input = thrift_open(bytes);

    if (!is_v2 && chunk->is_optional)
        levels_size = encoding_number(thrift_take_bytes(&input, LEVELS_LENGTH_SIZE));
    data->levels = thrift_take_bytes(&input, levels_size);
    data->values = (Bytes){(const char *)input.at, (size_t)(input.end - input.at)};
    if (input.failed || page->repetitions_size != 0 || levels_size > (uint64_t)page->size)
        return pages_refuse_damaged(error);
    return (!chunk->is_optional || count_values(chunk, data, error)) &&
           (!is_v2 || !page->is_compressed ||
            decompress(cursor->page_arena, chunk, page->size - (int64_t)levels_size, &data->values, error));
}

static bool read_dictionary(ChunkCursor *cursor, const ParquetPage *page, Bytes bytes, Error *error)
{
    if (cursor->dictionary.data != NULL)
        return pages_refuse_damaged(error);
    if (page->encoding != ENCODING_PLAIN && page->encoding != ENCODING_PLAIN_DICTIONARY)
        return pages_refuse_encoding(page->encoding, error);
    cursor->dictionary = bytes;
    return decompress(cursor->arena, &cursor->chunk, page->size, &cursor->dictionary, error);
}

static void free_page_arena(void *arena)
{
    arena_free(arena);
}

ChunkCursor pages_open(Arena *arena, const ColumnChunk *chunk)
{
    ChunkCursor cursor = {.chunk = *chunk,
                          .arena = arena,
                          .page_arena = arena_new(),
                          .input = thrift_open(chunk->bytes),
                          .left = chunk->value_count};

    arena_on_free(arena, free_page_arena, cursor.page_arena);
    return cursor;
}

bool pages_next(ChunkCursor *cursor, DataPage *data, Error *error)
{
    arena_reset(cursor->page_arena);
    for (;;) {
        ParquetPage page = read_header(&cursor->input);
        Bytes bytes = thrift_take_bytes(&cursor->input, (uint64_t)page.stored_size);
        bool is_data = page.type == PAGE_DATA || page.type == PAGE_DATA_V2;

        if (cursor->input.failed || page.size < 0 || (is_data && (page.count < 0 || page.count > cursor->left)))
            return pages_refuse_damaged(error);
        if (page.type == PAGE_DICTIONARY && !read_dictionary(cursor, &page, bytes, error))
            return false;
        if (is_data && page.count > 0) {
            cursor->left -= page.count;
            *data = (DataPage){.encoding = page.encoding, .row_count = page.count, .count = page.count};
            return read_data_page(cursor, &page, bytes, data, error);
        }
    }
}

typedef struct {
    Bytes values;
    const ValueOutput *output;
} Int64Dictionary;

static bool take_index(void *context, int64_t index, Error *error)
{
    const Int64Dictionary *dictionary = context;

    if ((size_t)index >= dictionary->values.size / sizeof(int64_t))
        return pages_refuse_damaged(error);
    return encoding_read_plain((Bytes){dictionary->values.data + (size_t)index * sizeof(int64_t), sizeof(int64_t)}, 1,
                               dictionary->output);
}

static bool read_values(const DataPage *page, Bytes dictionary, const ValueOutput *output)
{
    Bytes bytes = page->values;

    if (page->encoding == ENCODING_PLAIN)
        return encoding_read_plain(bytes, page->count, output);
    if (page->encoding == ENCODING_DELTAS)
        return encoding_read_deltas(bytes, page->count, output);
    if (page->encoding != ENCODING_PLAIN_DICTIONARY && page->encoding != ENCODING_RLE_DICTIONARY)
        return pages_refuse_encoding(page->encoding, output->error);
    if (bytes.size == 0)
        return pages_refuse_damaged(output->error);
    return encoding_read_hybrid((Bytes){bytes.data + 1, bytes.size - 1}, (uint8_t)bytes.data[0], page->count,
                                &(ValueOutput){take_index, &(Int64Dictionary){dictionary, output}, output->error});
}

bool pages_read(Arena *arena, const ColumnChunk *chunk, const ValueOutput *output)
{
    for (ChunkCursor cursor = pages_open(arena, chunk); cursor.left > 0;) {
        DataPage page;

        if (!pages_next(&cursor, &page, output->error) || !read_values(&page, cursor.dictionary, output))
            return false;
    }
    return true;
}
