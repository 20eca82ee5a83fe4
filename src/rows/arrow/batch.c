/* The numbers here are those of Arrow's Message.fbs. */
#include "batch.h"

#include <lz4frame.h>
#include <stdlib.h>
#include <zstd.h>

/* Both a FieldNode and a Buffer are two longs. */
#define PAIR_SIZE (2 * sizeof(int64_t))
#define NOT_COMPRESSED (-1)

enum {
    BATCH_LENGTH,
    BATCH_NODES,
    BATCH_BUFFERS,
    BATCH_COMPRESSION,
    BATCH_VARIADIC_COUNTS
};
enum {
    CODEC_LZ4_FRAME,
    CODEC_ZSTD
};

typedef struct {
    const ArrowBatch *batch;
    FlatVector nodes, buffers, variadic_counts; /* what is left of each */
    FlatTable compression;
    Error *error;
} BatchLoader;

static bool take_longs(BatchLoader *loader, FlatVector *vector, int64_t *longs, size_t count)
{
    if (vector->count == 0)
        return arrow_refuse("a batch has fewer arrays or buffers than its schema", loader->error);
    for (size_t i = 0; i < count; i++, vector->at += sizeof(int64_t))
        longs[i] = flat_long_at(*vector, 0);
    vector->count--;
    for (size_t i = 0; i < count; i++) {
        if (longs[i] < 0)
            return arrow_refuse("a length or an offset is negative", loader->error);
    }
    return true;
}

static void *allocate(const BatchLoader *loader, size_t size)
{
    void *memory = arena_try_alloc(loader->batch->arena, size, loader->batch->memory_limit);

    if (memory == NULL) {
        error_fill(loader->error, ERROR_TOO_LARGE,
                   "an Arrow batch, or all dictionaries, unpack to more than the limit of %zu MiB",
                   ARROW_MEMORY_LIMIT / MEBIBYTE);
        error_fill_hint(loader->error, "write smaller batches, or leave them uncompressed");
    }
    return memory;
}

static bool unpack_lz4(Bytes packed, char *out, size_t size)
{
    LZ4F_dctx *context;
    size_t written = size;
    size_t read = packed.size;

    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)))
        abort();
    size_t wanted = LZ4F_decompress(context, out, &written, packed.data, &read, NULL);

    (void)LZ4F_freeDecompressionContext(context);
    return wanted == 0 && written == size;
}

static bool unpack(const BatchLoader *loader, Bytes *buffer)
{
    int64_t codec = flat_number(loader->compression, 0, 1, CODEC_LZ4_FRAME);
    int64_t size = buffer->size < sizeof size ? NOT_COMPRESSED - 1 : little_endian_read(buffer->data, sizeof size);

    if (size < NOT_COMPRESSED)
        return arrow_refuse("a compressed buffer lacks its length", loader->error);
    Bytes packed = {buffer->data + sizeof size, size == 0 ? 0 : buffer->size - sizeof size};

    *buffer = packed;
    if (size <= 0)
        return true;
    char *out = allocate(loader, (size_t)size);

    if (out == NULL)
        return false;
    *buffer = (Bytes){out, (size_t)size};
    return (codec == CODEC_ZSTD ? ZSTD_decompress(out, buffer->size, packed.data, packed.size) == buffer->size
                                : codec == CODEC_LZ4_FRAME && unpack_lz4(packed, out, buffer->size)) ||
           arrow_refuse("a compressed buffer is damaged", loader->error);
}

static bool take_buffer(BatchLoader *loader, Bytes *buffer)
{
    Bytes body = loader->batch->body;
    int64_t span[2] = {0};

    if (!take_longs(loader, &loader->buffers, span, COUNT_OF(span)))
        return false;
    if ((uint64_t)span[0] + (uint64_t)span[1] > body.size)
        return arrow_refuse("a buffer lies outside its batch", loader->error);
    *buffer = (Bytes){body.data + span[0], (size_t)span[1]};
    return loader->compression.at == 0 || buffer->size == 0 || unpack(loader, buffer);
}

static bool take_buffers(BatchLoader *loader, ArrowArray *array)
{
    ArrowLayout layout = array->field->layout;
    int64_t extra_count = layout == LAYOUT_BYTES || layout == LAYOUT_LIST_VIEW;

    if (!take_buffer(loader, &array->validity) ||
        (layout != LAYOUT_STRUCT && layout != LAYOUT_FIXED_LIST && !take_buffer(loader, &array->values)) ||
        (layout == LAYOUT_BYTES_VIEW && !take_longs(loader, &loader->variadic_counts, &extra_count, 1)))
        return false;
    if ((uint64_t)extra_count > loader->buffers.count)
        return arrow_refuse("a batch has fewer buffers than its schema", loader->error);
    array->extra_count = (size_t)extra_count;
    array->extra = allocate(loader, array->extra_count * sizeof(Bytes));
    for (size_t i = 0; array->extra != NULL && i < array->extra_count; i++) {
        if (!take_buffer(loader, &array->extra[i]))
            return false;
    }
    return array->extra != NULL;
}

static bool take_arrays(BatchLoader *loader, const ArrowField *fields, size_t count, ArrowArray *parent)
{
    parent->children = allocate(loader, count * sizeof(ArrowArray));
    for (size_t i = 0; parent->children != NULL && i < count; i++) {
        ArrowArray *array = &parent->children[i];
        int64_t node[2] = {0}; /* its length, and its count of NULLs */

        if (!take_longs(loader, &loader->nodes, node, COUNT_OF(node)))
            return false;
        *array = (ArrowArray){.field = &fields[i], .length = node[0]};
        if ((fields[i].layout != LAYOUT_NULL && !take_buffers(loader, array)) ||
            !take_arrays(loader, fields[i].children, fields[i].child_count, array))
            return false;
        if (node[1] == 0)
            array->validity.size = 0;
        else if (array->validity.size == 0 && fields[i].layout != LAYOUT_NULL)
            return arrow_refuse("an array with NULLs does not say where they are", loader->error);
    }
    return parent->children != NULL;
}

bool arrow_load_batch(const ArrowBatch *batch, const ArrowField *fields, size_t count, ArrowArray *root, Error *error)
{
    FlatTable header = batch->header;
    BatchLoader loader = {.batch = batch,
                          .nodes = flat_vector(header, BATCH_NODES, PAIR_SIZE),
                          .buffers = flat_vector(header, BATCH_BUFFERS, PAIR_SIZE),
                          .variadic_counts = flat_vector(header, BATCH_VARIADIC_COUNTS, sizeof(int64_t)),
                          .compression = flat_table(header, BATCH_COMPRESSION),
                          .error = error};

    *root = (ArrowArray){.length = flat_number(header, BATCH_LENGTH, sizeof(int64_t), 0)};
    if (!take_arrays(&loader, fields, count, root))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (root->children[i].length != root->length)
            return arrow_refuse("the columns of a batch differ in length", error);
    }
    return (root->length >= 0 && loader.nodes.count + loader.buffers.count == 0 && !header.buffer->is_damaged) ||
           arrow_refuse("a batch does not fit its schema", error);
}
