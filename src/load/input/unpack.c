/* Undoing a file's compression and its encoding. */
#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "formats.h"
#include "tarn/base/text.h"

#define PIECE_SIZE ((size_t)64 * 1024)
#define GZIP_WINDOW (16 + MAX_WBITS)
/* A file may grow to the larger of these. Gzip cannot reach the ratio. */
#define UNPACKED_RATIO_LIMIT 1100
#define UNPACKED_SIZE_FLOOR ((int64_t)1 << 30)

typedef enum {
    STREAM_FAILED,
    STREAM_INSIDE, /* a member, a frame or a character */
    STREAM_BETWEEN,
} StreamStep;

/* Takes what it can of `in`, and sets `made` to what it has put in the PIECE_SIZE bytes of `out`. */
typedef StreamStep StreamFunction(void *state, Bytes *in, char *out, size_t *made);

static bool pump(LoadRun *run, const LoadInput *input, FILE *from, FILE *to, StreamFunction *function, void *state,
                 bool *is_sound, Error *error)
{
    int64_t room = MAX_OF(UNPACKED_SIZE_FLOOR, input->size * UNPACKED_RATIO_LIMIT);
    StreamStep step = STREAM_BETWEEN;
    char source[PIECE_SIZE];
    char target[PIECE_SIZE];
    Bytes in = {source, 0};

    while (step != STREAM_FAILED && !ferror(to)) {
        size_t made = 0;

        memmove(source, in.data, in.size);
        in = (Bytes){source, in.size + fread(source + in.size, 1, sizeof source - in.size, from)};
        size_t offered = in.size;

        if (offered == 0 && step == STREAM_BETWEEN)
            break;
        step = function(state, &in, target, &made);
        if (made == 0 && in.size == offered && !(offered == 0 && step == STREAM_BETWEEN))
            step = STREAM_FAILED;
        (void)fwrite(target, 1, made, to);
        room -= (int64_t)made;
        if (room < 0) {
            error_fill(error, ERROR_TOO_LARGE, "unpacked, it is past the limit of %d times its size",
                       UNPACKED_RATIO_LIMIT);
            return input_blame(input, NONE, error);
        }
        if (!load_report(run, input - run->inputs.items, (int64_t)run->inputs.count, error))
            return false;
    }
    *is_sound = step != STREAM_FAILED;
    return true;
}

static StreamStep inflate_some(void *state, Bytes *in, char *out, size_t *made)
{
    z_stream *stream = state;

    stream->next_in = (Bytef *)in->data;
    stream->avail_in = (uInt)in->size;
    stream->next_out = (Bytef *)out;
    stream->avail_out = PIECE_SIZE;
    int status = inflate(stream, Z_NO_FLUSH);

    *in = (Bytes){(const char *)stream->next_in, stream->avail_in};
    *made = PIECE_SIZE - stream->avail_out;
    if (status == Z_STREAM_END)
        return inflateReset(stream) == Z_OK ? STREAM_BETWEEN : STREAM_FAILED;
    return status == Z_OK ? STREAM_INSIDE : STREAM_FAILED;
}

static StreamStep unzstd_some(void *state, Bytes *in, char *out, size_t *made)
{
    ZSTD_inBuffer source = {in->data, in->size, 0};
    ZSTD_outBuffer target = {out, PIECE_SIZE, 0};
    size_t status = ZSTD_decompressStream(state, &target, &source);

    *in = (Bytes){in->data + source.pos, in->size - source.pos};
    *made = target.pos;
    return ZSTD_isError(status) ? STREAM_FAILED : status == 0 ? STREAM_BETWEEN : STREAM_INSIDE;
}

static StreamStep convert_some(void *state, Bytes *in, char *out, size_t *made)
{
    size_t room = PIECE_SIZE;
    bool is_done = iconv(state, (char **)&in->data, &in->size, &out, &room) != (size_t)-1;

    *made = PIECE_SIZE - room;
    return is_done ? STREAM_BETWEEN : errno == EILSEQ ? STREAM_FAILED : STREAM_INSIDE;
}

static bool refuse_damaged(const LoadInput *input, const char *compression, Error *error)
{
    error_fill(error, ERROR_INVALID_FILE, "its %s compression is damaged or cut short", compression);
    return input_blame(input, NONE, error);
}

static bool unpack_gzip(LoadRun *run, LoadInput *input, FILE *from, FILE *to, Error *error)
{
    z_stream stream = {0};
    bool is_sound = false;

    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
        return error_set(error, ERROR_UNAVAILABLE, "there is no memory to unpack a file");
    bool has_ended = pump(run, input, from, to, inflate_some, &stream, &is_sound, error);

    (void)inflateEnd(&stream);
    return has_ended && (is_sound || refuse_damaged(input, "gzip", error));
}

static bool unpack_zstd(LoadRun *run, LoadInput *input, FILE *from, FILE *to, Error *error)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    bool is_sound = false;

    if (stream == NULL)
        return error_set(error, ERROR_UNAVAILABLE, "there is no memory to unpack a file");
    bool has_ended = pump(run, input, from, to, unzstd_some, stream, &is_sound, error);

    (void)ZSTD_freeDStream(stream);
    return has_ended && (is_sound || refuse_damaged(input, "zstd", error));
}

bool input_unpack(LoadRun *run, LoadInput *input, Error *error)
{
    char start[4];
    size_t count;

    if (!input_read_start(run, input, start, sizeof start, &count, error))
        return false;
    if (memcmp(start, "\x1F\x8B", 2) == 0)
        return input_filter(run, input, unpack_gzip, error);
    return memcmp(start, "\x28\xB5\x2F\xFD", 4) != 0 || input_filter(run, input, unpack_zstd, error);
}

/* NULL for UTF-8. */
static const char *choose_encoding(const LoadOptions *options, const char *start)
{
    const char *given = options->encoding;

    if (memcmp(start, "\xFF\xFE\0\0", 4) == 0 || memcmp(start, "\0\0\xFE\xFF", 4) == 0)
        return "UTF-32";
    if (memcmp(start, "\xFF\xFE", 2) == 0 || memcmp(start, "\xFE\xFF", 2) == 0)
        return "UTF-16";
    if (given == NULL || memcmp(start, UTF8_MARK, 3) == 0 || text_same_name(given, "utf-8") ||
        text_same_name(given, "utf8"))
        return NULL;
    return text_same_name(given, "latin-1") ? "latin1" : given;
}

static bool decode(LoadRun *run, LoadInput *input, FILE *from, FILE *to, Error *error)
{
    char start[4] = "****";
    bool is_sound = false;

    (void)!fread(start, 1, sizeof start, from);
    (void)fseek(from, 0, SEEK_SET);
    const char *encoding = choose_encoding(run->options, start);
    iconv_t converter = iconv_open("UTF-8", encoding);

    if ((intptr_t)converter == -1)
        return error_set(error, ERROR_UNSUPPORTED, "this machine cannot convert text from %s", encoding);
    bool has_ended = pump(run, input, from, to, convert_some, converter, &is_sound, error);

    (void)iconv_close(converter);
    if (!has_ended || is_sound)
        return has_ended;
    error_fill(error, ERROR_INVALID_FILE, "the text is not %s", encoding);
    error_fill_hint(error, "set encoding to the one that it was saved in");
    return input_blame(input, NONE, error);
}

bool input_decode(LoadRun *run, LoadInput *input, Error *error)
{
    char start[4];
    size_t count;

    if (!input_read_start(run, input, start, sizeof start, &count, error))
        return false;
    memset(start + count, '*', sizeof start - count);
    if (choose_encoding(run->options, start) != NULL)
        return input_filter(run, input, decode, error);
    /* UTF-16 without its mark is valid UTF-8, and full of NULs. */
    return memchr(start, '\0', count) == NULL || input_refuse_encoding(input, 1, error);
}
