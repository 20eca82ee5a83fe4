/* Replies produced piece by piece. The next piece is asked for only when the last one has gone to the socket. */
#include "server.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLOCK_SIZE ((size_t)32 * 1024)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

static bool accepts_gzip(HttpRequest *request)
{
    char *codings = arena_copy_text(request->arena, http_header(request, MHD_HTTP_HEADER_ACCEPT_ENCODING));

    for (char *coding; (coding = strsep(&codings, ",")) != NULL;) {
        coding += strspn(coding, " \t");
        if (strcspn(coding, "; \t") == strlen("gzip") && strncasecmp(coding, "gzip", strlen("gzip")) == 0) {
            const char *weight = strcasestr(coding, "q=");

            return weight == NULL || strtod(weight + strlen("q="), NULL) > 0;
        }
    }
    return false;
}

static void start_gzip(HttpRequest *request)
{
    z_stream *gzip = ARENA_NEW(request->arena, z_stream);

    if (deflateInit2(gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return;
    request->gzip = gzip;
    http_add_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
}

static void compress_piece(z_stream *gzip, const Buffer *piece, bool last, Buffer *out)
{
    size_t left = piece->size;

    gzip->next_in = (Bytef *)piece->data;
    do {
        uInt offered = (uInt)MIN_OF(left, UINT_MAX);

        gzip->avail_in = offered;
        gzip->next_out = (Bytef *)buffer_reserve(out, BLOCK_SIZE);
        gzip->avail_out = BLOCK_SIZE;
        deflate(gzip, last && offered == left ? Z_FINISH : Z_SYNC_FLUSH);
        left -= offered - gzip->avail_in;
        out->size += BLOCK_SIZE - gzip->avail_out;
    } while (left > 0 || gzip->avail_out == 0);
}

void http_stream_send(HttpRequest *request, Buffer *piece, bool last)
{
    buffer_free(&request->piece);
    if (request->gzip != NULL) {
        compress_piece(request->gzip, piece, last, &request->piece);
        buffer_free(piece);
    } else {
        request->piece = *piece;
        *piece = (Buffer){0};
    }
    request->piece_sent = 0;
    request->last_piece = last;
    request_hand_back(request);
}

void http_stream_fail(HttpRequest *request)
{
    request->failed = true;
    request_hand_back(request);
}

static void ask_for_more(HttpRequest *request)
{
    request->stream->more(request->stream);
}

/* Returns 0 only with the connection suspended; otherwise the library would call again at once, for ever. */
static ssize_t read_stream(void *context, uint64_t position, char *out, size_t capacity)
{
    HttpRequest *request = context;

    (void)position;
    while (request->piece_sent == request->piece.size) {
        if (request->last_piece)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (request->failed || request->server->grace_over)
            return MHD_CONTENT_READER_END_WITH_ERROR;
        if (!request_call_application(request, ask_for_more))
            return 0;
    }
    size_t size = MIN_OF(capacity, request->piece.size - request->piece_sent);

    memcpy(out, request->piece.data + request->piece_sent, size);
    request->piece_sent += size;
    return (ssize_t)size;
}

void http_stream_begin(HttpRequest *request, const char *content_type, HttpStream *stream, Buffer *first)
{
    request->stream = stream;
    if (accepts_gzip(request))
        start_gzip(request);
    http_add_header(request, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    reply_set_response(request, MHD_HTTP_OK, content_type,
                       MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_SIZE, read_stream, request, NULL));
    http_stream_send(request, first, false);
}

void stream_close(HttpRequest *request)
{
    if (request->gzip != NULL)
        deflateEnd(request->gzip);
    buffer_free(&request->piece);
    request->stream->close(request->stream);
}
