#include "post_gzip.h"

#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16)
#define OUTPUT_SIZE (64 * 1024)

struct Gunzip {
    z_stream stream;
    GunzipSink *sink;
    void *context;
    bool is_in_member;
};

bool gzip_has_magic(Bytes start)
{
    return start.size >= 2 && start.data[0] == '\x1F' && start.data[1] == '\x8B';
}

static void end_stream(void *stream)
{
    inflateEnd(stream);
}

Gunzip *gunzip_new(Arena *arena, GunzipSink *sink, void *context)
{
    Gunzip *gunzip = ARENA_NEW(arena, Gunzip);

    gunzip->sink = sink;
    gunzip->context = context;
    gunzip->is_in_member = true; /* there is at least one */
    if (inflateInit2(&gunzip->stream, GZIP_WINDOW) != Z_OK)
        abort();
    arena_on_free(arena, end_stream, &gunzip->stream);
    return gunzip;
}

bool gunzip_add(Gunzip *gunzip, Bytes piece, bool is_last, Error *error)
{
    z_stream *stream = &gunzip->stream;
    char output[OUTPUT_SIZE];

    stream->next_in = (const Bytef *)piece.data;
    stream->avail_in = (uInt)piece.size;
    for (bool has_more = piece.size > 0; has_more;) {
        stream->next_out = (Bytef *)output;
        stream->avail_out = sizeof output;
        int status = inflate(stream, Z_NO_FLUSH);

        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            return error_set(error, ERROR_INVALID_REQUEST, "the body is not valid gzip: %s",
                             stream->msg != NULL ? stream->msg : zError(status));
        if (!gunzip->sink(gunzip->context, (Bytes){output, sizeof output - stream->avail_out}, error))
            return false;
        gunzip->is_in_member = status != Z_STREAM_END;
        has_more = stream->avail_in > 0 || (gunzip->is_in_member && stream->avail_out == 0);
        if (!gunzip->is_in_member)
            inflateReset(stream);
    }
    return !is_last || !gunzip->is_in_member ||
           error_set(error, ERROR_INVALID_REQUEST, "the body is not valid gzip: it has been cut short");
}
