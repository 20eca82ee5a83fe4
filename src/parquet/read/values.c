/* Reading a top-level scalar column as typed values. A stored value has the same bytes as a bound in the footer. */
#include <endian.h>

#include "byte_arrays.h"
#include "column.h"
#include "parquet/format.h"

/* Pages can unpack to any size, and row groups can share their bytes. A read handles this much besides the file. */
#define ALLOWANCE ((int64_t)(16 * PARQUET_CHUNK_LIMIT))

typedef struct {
    const LeafColumn *leaf;
    Type type;
    size_t width; /* of a stored value; 0 for byte arrays, which each have their own */
    ValueSink *sink;
    void *context;
    ByteArrayCursor cursor; /* for values of a fixed width, only its pages, indexes, sizes and data are used */
    uint64_t number;        /* the last one that deltas gave, little-endian */
} ValueReader;

static bool uses_dictionary(const DataPage *page)
{
    return page->encoding == ENCODING_PLAIN_DICTIONARY || page->encoding == ENCODING_RLE_DICTIONARY;
}

static bool begin_fixed_page(ValueReader *reader, Error *error)
{
    ByteArrayCursor *cursor = &reader->cursor;
    DataPage *page = &cursor->page;
    PhysicalType physical = reader->leaf->physical;

    if (!pages_next(&cursor->pages, page, error))
        return false;
    Bytes bytes = page->values;

    if (page->count == 0)
        return true;
    if (page->encoding == ENCODING_PLAIN)
        cursor->data = thrift_open(bytes);
    else if (page->encoding == ENCODING_DELTAS && (physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64))
        cursor->sizes = deltas_open(bytes, page->count);
    else if (!uses_dictionary(page))
        return pages_refuse_encoding(page->encoding, error);
    else if (bytes.size > 0)
        cursor->indexes = hybrid_open((Bytes){bytes.data + 1, bytes.size - 1}, (uint8_t)bytes.data[0], page->count);
    else
        return pages_refuse_damaged(error);
    return true;
}

static bool next_fixed(ValueReader *reader, Bytes *stored)
{
    ByteArrayCursor *cursor = &reader->cursor;
    Bytes dictionary = cursor->pages.dictionary;
    uint64_t number = 0;

    if (cursor->page.encoding == ENCODING_PLAIN) {
        *stored = thrift_take_bytes(&cursor->data, reader->width);
        return !cursor->data.failed;
    }
    if (uses_dictionary(&cursor->page)) {
        if (!hybrid_next(&cursor->indexes, &number) || number >= dictionary.size / reader->width)
            return false;
        *stored = (Bytes){dictionary.data + number * reader->width, reader->width};
        return true;
    }
    bool is_sound = deltas_next(&cursor->sizes, &number);

    reader->number = htole64(number);
    *stored = (Bytes){(const char *)&reader->number, reader->width};
    return is_sound;
}

static bool give_value(ValueReader *reader, Error *error)
{
    Bytes stored = {0};
    Value value;

    if (reader->width == 0 ? !byte_arrays_next(&reader->cursor, &stored, error)
                           : !(next_fixed(reader, &stored) || pages_refuse_damaged(error)))
        return false;
    if (!leaf_decode_bound(reader->leaf, stored, &value))
        return reader->sink(reader->context, NULL, error);
    value = leaf_widen_value(reader->leaf->type, reader->type, value);
    return reader->sink(reader->context, &value, error);
}

static bool read_page(ValueReader *reader, Error *error)
{
    const DataPage *page = &reader->cursor.page;

    if (!(reader->width == 0 ? byte_arrays_begin_page(&reader->cursor, error) : begin_fixed_page(reader, error)))
        return false;
    HybridCursor levels = hybrid_open(page->levels, 1, page->row_count);
    bool has_nulls = page->count < page->row_count;

    for (int64_t row = 0; row < page->row_count; row++) {
        uint64_t level = 1;

        /* The page's levels have been checked. */
        if (has_nulls)
            (void)hybrid_next(&levels, &level);
        if (!(level == 0 ? reader->sink(reader->context, &(Value){.is_null = true}, error) : give_value(reader, error)))
            return false;
    }
    return true;
}

static size_t stored_width(const SchemaElement *element)
{
    switch (element->physical) {
    case PHYSICAL_INT32:
    case PHYSICAL_FLOAT:
        return sizeof(int32_t);
    case PHYSICAL_INT64:
    case PHYSICAL_DOUBLE:
        return sizeof(int64_t);
    case PHYSICAL_FIXED_BYTES:
        return (size_t)MAX_OF(element->type_length, 1);
    default:
        return 0;
    }
}

static bool read_row_groups(ValueReader *reader, const ParquetSource *source, WantedColumn *wanted, Error *error)
{
    int64_t allowance = ALLOWANCE + MIN_OF(source->size, INT64_MAX / 2);
    Arena *arena = arena_new();
    bool ok = true;

    for (size_t i = 0; ok && i < wanted->row_group_count; i++, arena_reset(arena)) {
        ColumnChunk chunk;

        ok = column_next_chunk(arena, source, wanted, &allowance, &chunk, error);
        chunk.allows_nulls = true;
        reader->cursor = byte_arrays_open(arena, &chunk);
        while (ok && reader->cursor.pages.left > 0)
            ok = read_page(reader, error);
    }
    arena_free(arena);
    return ok;
}

bool parquet_read_values(const ParquetSource *source, const ParquetFile *file, size_t field, Type type, ValueSink *sink,
                         void *context, Error *error)
{
    const FileField *stored = &file->root.children[field];
    const LeafColumn *leaf = stored->leaf;
    WantedColumn wanted = {.leaf = NONE};

    if (leaf != NULL && stored->problem == NULL && leaf->form != BOUND_UNUSABLE && leaf->form != BOUND_BOOLEAN &&
        type_is_ordered(type) && leaf_fits_type(leaf, type) &&
        !column_open(source->footer, stored->id, stored->name, leaf->physical, &wanted, error))
        return false;
    /* The two differ if fields share an id or a name. */
    if (wanted.leaf == NONE || wanted.leaf != leaf - file->leaves)
        return error_set(error, ERROR_UNSUPPORTED, "Tarn does not read the values of field %s", stored->name);
    ValueReader reader = {
        .leaf = leaf, .type = type, .width = stored_width(&wanted.element), .sink = sink, .context = context};

    return read_row_groups(&reader, source, &wanted, error);
}
