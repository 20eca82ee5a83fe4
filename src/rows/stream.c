#include "stream.h"

#include <string.h>
#include <sys/mman.h>

#include "formats.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"

#define BAD_ROWS_SIZE_LIMIT (64 * MEBIBYTE)
#define ROWS_PER_LOOK 16
#define RELEASE_MICROS 50000

void body_release_pages(const RowBody *body, PageRelease *release)
{
    if (!body->is_mapped || release->row_count++ % ROWS_PER_LOOK != 0 ||
        clock_monotonic_micros() - release->released_at < RELEASE_MICROS)
        return;
    (void)madvise((void *)body->bytes.data, body->bytes.size, MADV_DONTNEED);
    release->released_at = clock_monotonic_micros();
}

void stream_begin_row(RowStream *stream)
{
    arena_reset(stream->scratch);
    memset(stream->is_given, 0, stream->receiver->count);
    stream->fault_column = NULL;
    stream->fault_text = (Bytes){0};
    body_release_pages(stream->body, &stream->release);
}

bool stream_hint_extra_column(Error *error)
{
    char suggestion[sizeof error->hint / 2] = "";

    if (text_starts_with(error->hint, "did you mean") && strlen(error->hint) < sizeof suggestion)
        memcpy(suggestion, error->hint, strlen(error->hint));
    return error_hint(error, "%s%smerge_schema=true adds new columns, and ignore_extra_columns=true leaves them out",
                      suggestion, suggestion[0] == '\0' ? "" : " Otherwise ");
}

/* A NUL would cut the text short. It becomes a byte that is not UTF-8, which is shown as U+FFFD. */
static const char *keep_text(RowStream *stream, Bytes text)
{
    char *copy = text.data == NULL ? NULL : arena_copy_bytes(stream->arena, text);

    for (size_t i = 0; copy != NULL && i < text.size; i++)
        copy[i] = (char)(copy[i] == '\0' ? '\xFF' : copy[i]);
    stream->bad_size += text.size;
    return copy;
}

static bool refuse_row(const RowStream *stream, const RowOrigin *origin, Error *error)
{
    *error = stream->fault;
    if (error->code == ERROR_COLUMN_NOT_FOUND)
        (void)stream_hint_extra_column(error);
    else if (error->hint[0] == '\0' && error->code != ERROR_TOO_LARGE && !stream->body->options->skip_bad_rows)
        error_fill_hint(error, "with skip_bad_rows=true, the other rows land and the bad ones are returned");
    if (stream->fault_column == NULL)
        return error_context(error, "%s", origin->place);
    return error_context(error, "%s, column \"%.200s\"", origin->place, stream->fault_column);
}

bool stream_refuse_bad_rows(Error *error)
{
    error->code = ERROR_TOO_LARGE;
    return error_context(error, "the bad rows are past the limit of %d rows or %zu MiB, so none has landed",
                         BAD_ROW_LIMIT, BAD_ROWS_SIZE_LIMIT / MEBIBYTE);
}

static bool reject(RowStream *stream, RowOrigin origin, Error *error)
{
    if (!stream->body->options->skip_bad_rows || stream->fault.code == ERROR_TOO_LARGE)
        return refuse_row(stream, &origin, error);
    if (stream->bad_rows->count == BAD_ROW_LIMIT || stream->bad_size > BAD_ROWS_SIZE_LIMIT)
        return refuse_row(stream, &origin, error) || stream_refuse_bad_rows(error);
    const char *column = stream->fault_column;

    *VECTOR_ADD(stream->arena, stream->bad_rows) =
        (BadRow){.line = origin.line,
                 .column = column == NULL ? NULL : keep_text(stream, bytes_of(column)),
                 .text = keep_text(stream, stream->fault_text),
                 .message = keep_text(stream, bytes_of(stream->fault.message)),
                 .row = keep_text(stream, origin.row)};
    return true;
}

bool stream_end_row(RowStream *stream, bool is_good, RowLocator *locate, void *format, Error *error)
{
    const RowReceiver *receiver = stream->receiver;

    for (size_t i = 0; is_good && i < receiver->count; i++) {
        if (!stream->is_given[i] && !defaults_make(stream->defaults, stream->scratch, i, &stream->values[i], error))
            return false;
        if (stream->values[i].is_null && !receiver->columns[i].nullable) {
            stream->fault_column = receiver->columns[i].name;
            is_good = error_set(&stream->fault, ERROR_SCHEMA_MISMATCH,
                                "the column is NOT NULL, and the row has no value for it");
        }
    }
    if (is_good)
        return receiver->sink(receiver->context, stream->values, error);
    return reject(stream, locate(format, stream->scratch), error);
}

bool rows_read(Arena *arena, const RowBody *body, const RowReceiver *receiver, BadRows *bad_rows, Error *error)
{
    RowStream stream = {.arena = arena,
                        .scratch = arena_new(),
                        .body = body,
                        .receiver = receiver,
                        .defaults = defaults_new(arena, body, receiver->columns, receiver->count),
                        .bad_rows = bad_rows,
                        .values = ARENA_ARRAY(arena, Value, receiver->count),
                        .is_given = ARENA_ARRAY(arena, bool, receiver->count)};

    *bad_rows = (BadRows){0};
    for (size_t i = 0; i < receiver->count; i++)
        name_index_add(arena, &stream.names, receiver->columns[i].name);
    bool read = (body->options->format == ROW_FORMAT_ARROW ? arrow_read_rows : json_read_rows)(&stream, error);

    defaults_free(stream.defaults);
    arena_free(stream.scratch);
    return read;
}
