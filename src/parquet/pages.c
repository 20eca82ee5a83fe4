/* Page headers, compression and dictionaries. */
#include "pages.h"

#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "format.h"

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

static bool decompress(Arena *arena, int64_t codec, int64_t wanted, Bytes *bytes, Error *error)
{
    if (codec == CODEC_NONE || wanted == 0)
        return true;
    if (wanted > (int64_t)PARQUET_CHUNK_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a Parquet page is larger than the limit of %zu MiB",
                         PARQUET_CHUNK_LIMIT / MEBIBYTE);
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

typedef struct {
    const ColumnChunk *chunk;
    const ValueOutput *output;
    Bytes dictionary;
} PageReader;

static bool take_level(void *context, int64_t level, Error *error)
{
    (void)context;
    return level == 1 || error_set(error, ERROR_INVALID_FILE, "the column holds a NULL");
}

static bool take_index(void *context, int64_t index, Error *error)
{
    const PageReader *reader = context;

    if ((size_t)index >= reader->dictionary.size / sizeof(int64_t))
        return pages_refuse_damaged(error);
    return encoding_read_plain((Bytes){reader->dictionary.data + (size_t)index * sizeof(int64_t), sizeof(int64_t)}, 1,
                               reader->output);
}

static bool refuse_encoding(int64_t encoding, Error *error)
{
    return error_set(error, ERROR_UNSUPPORTED,
                     "of Parquet's encodings Tarn reads plain, dictionary and delta, not number %" PRId64, encoding);
}

static bool read_values(PageReader *reader, const ParquetPage *page, Bytes bytes)
{
    Error *error = reader->output->error;

    if (page->encoding == ENCODING_PLAIN)
        return encoding_read_plain(bytes, page->count, reader->output);
    if (page->encoding == ENCODING_DELTAS)
        return encoding_read_deltas(bytes, page->count, reader->output);
    if (page->encoding != ENCODING_PLAIN_DICTIONARY && page->encoding != ENCODING_RLE_DICTIONARY)
        return refuse_encoding(page->encoding, error);
    if (bytes.size == 0)
        return page->count == 0 || pages_refuse_damaged(error);
    return encoding_read_hybrid((Bytes){bytes.data + 1, bytes.size - 1}, (uint8_t)bytes.data[0], page->count,
                                &(ValueOutput){take_index, reader, error});
}

/* The first version compresses levels and values together, and the second only the values. */
static bool read_data_page(PageReader *reader, Arena *arena, const ParquetPage *page, Bytes bytes)
{
    const ColumnChunk *chunk = reader->chunk;
    Error *error = reader->output->error;
    bool is_v2 = page->type == PAGE_DATA_V2;
    uint64_t levels_size = (uint64_t)page->definitions_size;

    if (chunk->is_optional && page->level_encoding != ENCODING_RLE)
        return refuse_encoding(page->level_encoding, error);
    if (!is_v2 && !decompress(arena, chunk->codec, page->size, &bytes, error))
        return false;
    Thrift input = thrift_open(bytes);

    if (!is_v2 && chunk->is_optional)
        levels_size = encoding_number(thrift_take_bytes(&input, LEVELS_LENGTH_SIZE));
    Bytes levels = thrift_take_bytes(&input, levels_size);
    Bytes values = {(const char *)input.at, (size_t)(input.end - input.at)};

    if (input.failed || page->repetitions_size != 0 || levels_size > (uint64_t)page->size)
        return pages_refuse_damaged(error);
    return (!chunk->is_optional ||
            encoding_read_hybrid(levels, 1, page->count, &(ValueOutput){take_level, NULL, error})) &&
           (!is_v2 || !page->is_compressed ||
            decompress(arena, chunk->codec, page->size - (int64_t)levels_size, &values, error)) &&
           read_values(reader, page, values);
}

static bool read_dictionary(PageReader *reader, Arena *arena, const ParquetPage *page, Bytes bytes)
{
    Error *error = reader->output->error;

    if (reader->dictionary.data != NULL)
        return pages_refuse_damaged(error);
    if (page->encoding != ENCODING_PLAIN && page->encoding != ENCODING_PLAIN_DICTIONARY)
        return refuse_encoding(page->encoding, error);
    reader->dictionary = bytes;
    return decompress(arena, reader->chunk->codec, page->size, &reader->dictionary, error);
}

bool pages_read(Arena *arena, const ColumnChunk *chunk, const ValueOutput *output)
{
    PageReader reader = {chunk, output, {0}};
    Thrift input = thrift_open(chunk->bytes);
    Arena *page_arena = arena_new();
    bool ok = true;

    for (int64_t left = chunk->value_count; ok && left > 0; arena_reset(page_arena)) {
        ParquetPage page = read_header(&input);
        Bytes bytes = thrift_take_bytes(&input, (uint64_t)page.stored_size);
        bool is_data = page.type == PAGE_DATA || page.type == PAGE_DATA_V2;

        if (input.failed || page.size < 0 || (is_data && (page.count < 0 || page.count > left))) {
            ok = pages_refuse_damaged(output->error);
        } else if (page.type == PAGE_DICTIONARY) {
            ok = read_dictionary(&reader, arena, &page, bytes);
        } else if (is_data) {
            ok = read_data_page(&reader, page_arena, &page, bytes);
            left -= page.count;
        }
    }
    arena_free(page_arena);
    return ok;
}
