/* Each library is given room for its worst case, so it can fail only for lack of memory, which aborts as elsewhere. */
#include "compress.h"

#include <lz4.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "parquet/format.h"

#define GZIP_WINDOW (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

int compress_codec_number(ParquetCodec codec)
{
    static const int NUMBERS[] = {[PARQUET_UNCOMPRESSED] = CODEC_NONE,
                                  [PARQUET_SNAPPY] = CODEC_SNAPPY,
                                  [PARQUET_GZIP] = CODEC_GZIP,
                                  [PARQUET_ZSTD] = CODEC_ZSTD,
                                  [PARQUET_LZ4_RAW] = CODEC_LZ4_RAW};

    return NUMBERS[codec];
}

static void add_snappy(Buffer *out, Bytes page)
{
    size_t size = snappy_max_compressed_length(page.size);

    if (snappy_compress(page.data, page.size, buffer_reserve(out, size), &size) != SNAPPY_OK)
        abort();
    out->size += size;
}

static void add_gzip(Buffer *out, Bytes page)
{
    z_stream stream = {.next_in = (const Bytef *)page.data, .avail_in = (uInt)page.size};

    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        abort();
    stream.avail_out = (uInt)deflateBound(&stream, page.size);
    stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
        abort();
    out->size += stream.total_out;
    deflateEnd(&stream);
}

static void add_zstd(Buffer *out, Bytes page, int level)
{
    size_t room = ZSTD_compressBound(page.size);
    size_t size = ZSTD_compress(buffer_reserve(out, room), room, page.data, page.size, level);

    if (ZSTD_isError(size))
        abort();
    out->size += size;
}

static void add_lz4(Buffer *out, Bytes page)
{
    int room = LZ4_compressBound((int)page.size);
    int size = LZ4_compress_default(page.data, buffer_reserve(out, (size_t)room), (int)page.size, room);

    if (size <= 0)
        abort();
    out->size += (size_t)size;
}

void compress_page(Buffer *out, const ParquetWriteOptions *options, Bytes page)
{
    switch (options->codec) {
    case PARQUET_UNCOMPRESSED:
        buffer_add(out, page.data, page.size);
        break;
    case PARQUET_SNAPPY:
        add_snappy(out, page);
        break;
    case PARQUET_GZIP:
        add_gzip(out, page);
        break;
    case PARQUET_ZSTD:
        add_zstd(out, page, options->zstd_level);
        break;
    case PARQUET_LZ4_RAW:
        add_lz4(out, page);
        break;
    }
}
