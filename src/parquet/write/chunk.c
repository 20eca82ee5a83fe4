#include "chunk.h"

#include "compress.h"
#include "dictionary.h"
#include "encode.h"
#include "parquet/format.h"
#include "parquet/read/pages.h"
#include "statistics.h"

/* A page ends with the row that brings it to either of these. */
#define PAGE_BYTES MEBIBYTE
#define PAGE_ENTRIES 20000

enum {
    HEADER_TYPE = 1,
    HEADER_SIZE,
    HEADER_STORED_SIZE,
    HEADER_DATA = 5,
    HEADER_DICTIONARY = 7,
};

enum {
    DETAIL_COUNT = 1,
    DETAIL_ENCODING,
    DETAIL_DEFINITION_ENCODING,
    DETAIL_REPETITION_ENCODING,
};

enum {
    CHUNK_FILE_OFFSET = 2,
    CHUNK_META_DATA,
};

enum {
    META_TYPE = 1,
    META_ENCODINGS,
    META_PATH,
    META_CODEC,
    META_NUM_VALUES,
    META_UNCOMPRESSED_SIZE,
    META_COMPRESSED_SIZE,
    META_DATA_PAGE_OFFSET = 9,
    META_DICTIONARY_PAGE_OFFSET = 11,
    META_STATISTICS,
};

typedef struct {
    const SchemaNode *leaf;
    const ParquetWriteOptions *options;
    Arena *arena;
    Buffer *file;
    const Bytes *values;
    ChunkDictionary dictionary; /* without entries if there is none */
    Buffer page, compressed;
    unsigned used_encodings; /* a bit for each */
    int64_t start, data_start, uncompressed_size;
} ChunkWriter;

/* The entries of one page, and those of them that have a value. */
typedef struct {
    size_t first_entry, entry_count;
    size_t first_value, value_count;
} PageSpan;

static const Bytes *split_values(Arena *arena, const SchemaNode *leaf)
{
    Bytes *values = ARENA_ARRAY(arena, Bytes, leaf->value_count);
    const char *at = leaf->values.data;

    for (size_t i = 0; i < leaf->value_count; i++) {
        if (leaf->stored.physical == PHYSICAL_BYTES)
            values[i] = (Bytes){at + sizeof(uint32_t), encoding_number((Bytes){at, sizeof(uint32_t)})};
        else
            values[i] = (Bytes){at, leaf->stored.width};
        at = values[i].data + values[i].size;
    }
    return values;
}

/* Moves `writer->page` into the file, behind its header. */
static void finish_page(ChunkWriter *writer, int type, size_t count, int encoding)
{
    OpenStruct header = {.out = writer->file};
    size_t start = writer->file->size;

    compress_page(&writer->compressed, writer->options, (Bytes){writer->page.data, writer->page.size});
    emit_i32(&header, HEADER_TYPE, type);
    emit_i32(&header, HEADER_SIZE, (int64_t)writer->page.size);
    emit_i32(&header, HEADER_STORED_SIZE, (int64_t)writer->compressed.size);
    OpenStruct details = emit_struct(&header, type == PAGE_DATA ? HEADER_DATA : HEADER_DICTIONARY);

    emit_i32(&details, DETAIL_COUNT, (int64_t)count);
    emit_i32(&details, DETAIL_ENCODING, encoding);
    if (type == PAGE_DATA) {
        emit_i32(&details, DETAIL_DEFINITION_ENCODING, ENCODING_RLE);
        emit_i32(&details, DETAIL_REPETITION_ENCODING, ENCODING_RLE);
    }
    emit_end(&details);
    emit_end(&header);
    writer->uncompressed_size += (int64_t)(writer->file->size - start + writer->page.size);
    writer->used_encodings |= 1U << encoding;
    buffer_add(writer->file, writer->compressed.data, writer->compressed.size);
    writer->page.size = writer->compressed.size = 0;
}

static void write_dictionary_page(ChunkWriter *writer)
{
    const ChunkDictionary *dictionary = &writer->dictionary;

    encode_values(&writer->page, ENCODING_PLAIN, &writer->leaf->stored, dictionary->entries, dictionary->count);
    finish_page(writer, PAGE_DICTIONARY, dictionary->count,
                writer->options->is_version_2 ? ENCODING_PLAIN : ENCODING_PLAIN_DICTIONARY);
}

static void add_levels(ChunkWriter *writer, const Buffer *levels, uint8_t highest, const PageSpan *span)
{
    if (highest == 0)
        return;
    uint32_t *numbers = ARENA_ARRAY(writer->arena, uint32_t, span->entry_count);
    Buffer encoded = {0};

    for (size_t i = 0; i < span->entry_count; i++)
        numbers[i] = (uint8_t)levels->data[span->first_entry + i];
    encode_hybrid(&encoded, numbers, span->entry_count, encode_bit_width(highest));
    emit_little_endian(&writer->page, encoded.size, sizeof(uint32_t));
    buffer_add(&writer->page, encoded.data, encoded.size);
    buffer_free(&encoded);
    writer->used_encodings |= 1U << ENCODING_RLE;
}

static int add_indexes(ChunkWriter *writer, const PageSpan *span)
{
    unsigned width = MAX_OF(encode_bit_width(writer->dictionary.count - 1), 1);

    buffer_add_char(&writer->page, (char)width);
    encode_hybrid(&writer->page, writer->dictionary.indexes + span->first_value, span->value_count, width);
    return writer->options->is_version_2 ? ENCODING_RLE_DICTIONARY : ENCODING_PLAIN_DICTIONARY;
}

static int add_values(ChunkWriter *writer, const PageSpan *span)
{
    const StoredType *type = &writer->leaf->stored;
    int encoding = writer->options->is_version_2 && span->value_count > 0 ? encode_choose_for_version_2(type->physical)
                                                                          : ENCODING_PLAIN;

    encode_values(&writer->page, encoding, type, writer->values + span->first_value, span->value_count);
    return encoding;
}

static void write_data_page(ChunkWriter *writer, const PageSpan *span)
{
    const SchemaNode *leaf = writer->leaf;

    add_levels(writer, &leaf->repetitions, leaf->repetition_level, span);
    add_levels(writer, &leaf->definitions, leaf->definition_level, span);
    int encoding = writer->dictionary.count > 0 ? add_indexes(writer, span) : add_values(writer, span);

    finish_page(writer, PAGE_DATA, span->entry_count, encoding);
}

static PageSpan next_span(const ChunkWriter *writer, const PageSpan *last)
{
    const SchemaNode *leaf = writer->leaf;
    PageSpan span = {.first_entry = last->first_entry + last->entry_count,
                     .first_value = last->first_value + last->value_count};
    size_t size = 0;

    for (size_t entry = span.first_entry; entry < leaf->entry_count; entry++, span.entry_count++) {
        bool begins_row = leaf->repetition_level == 0 || leaf->repetitions.data[entry] == 0;

        if (begins_row && (span.entry_count >= PAGE_ENTRIES || size >= PAGE_BYTES))
            break;
        if (leaf->definition_level > 0 && (uint8_t)leaf->definitions.data[entry] < leaf->definition_level)
            continue;
        if (writer->dictionary.count == 0)
            size += writer->values[span.first_value + span.value_count].size;
        span.value_count++;
    }
    return span;
}

static void emit_metadata(const ChunkWriter *writer, OpenStruct *chunk)
{
    const SchemaNode *leaf = writer->leaf;
    OpenStruct metadata = emit_struct(chunk, CHUNK_META_DATA);

    emit_i32(&metadata, META_TYPE, leaf->stored.physical);
    emit_list(&metadata, META_ENCODINGS, THRIFT_I32, (size_t)__builtin_popcount(writer->used_encodings));
    for (int encoding = 0; encoding < ENCODING_UNKNOWN; encoding++) {
        if ((writer->used_encodings & 1U << encoding) != 0)
            emit_zigzag(metadata.out, encoding);
    }
    tree_emit_path(leaf, &metadata, META_PATH);
    emit_i32(&metadata, META_CODEC, compress_codec_number(writer->options->codec));
    emit_i64(&metadata, META_NUM_VALUES, (int64_t)leaf->entry_count);
    emit_i64(&metadata, META_UNCOMPRESSED_SIZE, writer->uncompressed_size);
    emit_i64(&metadata, META_COMPRESSED_SIZE, (int64_t)writer->file->size - writer->start);
    emit_i64(&metadata, META_DATA_PAGE_OFFSET, writer->data_start);
    if (writer->dictionary.count > 0)
        emit_i64(&metadata, META_DICTIONARY_PAGE_OFFSET, writer->start);
    statistics_emit(writer->arena, leaf, writer->values, &metadata, META_STATISTICS);
    emit_end(&metadata);
}

int64_t chunk_write(const SchemaNode *leaf, const ParquetWriteOptions *options, Buffer *file, Buffer *footer)
{
    ChunkWriter writer = {
        .leaf = leaf, .options = options, .arena = arena_new(), .file = file, .start = (int64_t)file->size};
    OpenStruct chunk = {.out = footer};

    writer.values = split_values(writer.arena, leaf);
    if (dictionary_build(writer.arena, &leaf->stored, writer.values, leaf->value_count, PAGE_BYTES, &writer.dictionary))
        write_dictionary_page(&writer);
    writer.data_start = (int64_t)file->size;
    for (PageSpan span = next_span(&writer, &(PageSpan){0}); span.entry_count > 0; span = next_span(&writer, &span))
        write_data_page(&writer, &span);
    emit_i64(&chunk, CHUNK_FILE_OFFSET, 0);
    emit_metadata(&writer, &chunk);
    emit_end(&chunk);
    buffer_free(&writer.page);
    buffer_free(&writer.compressed);
    arena_free(writer.arena);
    return writer.uncompressed_size;
}
