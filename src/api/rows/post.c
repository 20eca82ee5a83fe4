/* POST tables/{name}/rows: taking the body, which may be gzipped and may come in pieces, and writing the reply. */
#include <string.h>

#include "api/handlers.h"
#include "post_gzip.h"
#include "post_options.h"
#include "tarn/base/clock.h"
#include "tarn/base/parallel.h"
#include "tarn/base/text.h"
#include "tarn/catalog/rows.h"
#include "tarn/http/error.h"
#include "tarn/lake/commit/json.h"
#include "tarn/lake/load_json.h"
#include "tarn/lake/loaded_files.h"

/* A smaller piece is not worth a second thread. */
#define PARALLEL_SIZE (MEBIBYTE / 2)

typedef struct {
    Call *call;
    PostedRows rows;
    Sha256 *hash;   /* of the body after gunzip; NULL without a key */
    Gunzip *gunzip; /* NULL unless the body is gzipped */
    Buffer start;   /* the body, until it goes to a file */
    char *tail;     /* room for the upload's packed tail; NULL if it needs none */
    HttpUpload pieces;
    WorkItem step;
    bool had_pieces, has_stated_format;
} RowsCall;

/* ---- The reply ---- */

static void write_outcome(JsonWriter *out, const LoadOutcome *outcome)
{
    json_begin_object(out);
    if (outcome->commit != NULL)
        commit_result_write_members(out, outcome->commit);
    json_write_member_int(out, "row_count", outcome->row_count);
    if (outcome->files_skipped > 0)
        json_write_member_int(out, "files_skipped", outcome->files_skipped);
    json_write_member_int(out, "bad_row_count", (int64_t)outcome->bad_rows.count);
    bad_rows_write_json(out, &outcome->bad_rows);
    if (outcome->remarks.count > 0) {
        json_begin_member_array(out, "remarks");
        VECTOR_EACH (remark, &outcome->remarks)
            json_write_text(out, *remark);
        json_end_array(out);
    }
    json_end_object(out);
}

static void release(RowsCall *post)
{
    upload_file_close(post->rows.file);
    buffer_free(&post->start);
}

static void fail(RowsCall *post)
{
    release(post);
    (void)call_drop_error_pointer(post->call);
    call_fail(post->call);
}

/* Whatever does not begin as another format does is taken for CSV, such as JSON after a comment. */
static void hint_guessed_format(Error *error)
{
    char earlier[sizeof error->hint];

    memcpy(earlier, error->hint, sizeof earlier);
    error_fill_hint(error, "%s%sthe body was taken for CSV, since the request states no format", earlier,
                    earlier[0] == '\0' ? "" : "; ");
}

static void on_added(WorkItem *item)
{
    RowsCall *post = CONTAINER_OF(item, RowsCall, rows.done);
    const CommitResult *result = post->rows.outcome.commit;
    Call *call = post->call;
    Buffer body = {0};

    if (!post->rows.succeeded) {
        if (!post->has_stated_format && post->rows.upload.options.format == ROW_FORMAT_CSV &&
            call->error.code == ERROR_INVALID_FILE)
            hint_guessed_format(&call->error);
        fail(post);
        return;
    }
    if (result != NULL && result->is_replay) {
        http_add_header(call->request, "Idempotent-Replay", "true");
        call->subject = arena_printf(call->arena, "replay of %s", call->subject);
    } else if (result != NULL) {
        call->snapshot = result->snapshot_id;
    }
    write_outcome(&(JsonWriter){.out = &body}, &post->rows.outcome);
    release(post);
    call_reply(call, 200, &body);
}

/* ---- The body ---- */

static Bytes start_of(const RowsCall *post)
{
    return (Bytes){post->start.size > 0 ? post->start.data : "", post->start.size};
}

static bool move_to_file(RowsCall *post, Error *error)
{
    PostedRows *rows = &post->rows;
    bool moved = post_settle_format(post->call, start_of(post), &rows->upload.options) &&
                 catalog_open_upload(&post->call->session, &rows->upload, &rows->file, error) &&
                 upload_file_append(rows->file, start_of(post), error);

    buffer_free(&post->start);
    return moved;
}

typedef struct {
    const RowsCall *post;
    Bytes bytes;
} BodyPiece;

/* A ParallelStep, since hashing a piece takes about as long as writing it. */
static bool write_or_hash(void *context, size_t index, Arena *scratch, Error *error)
{
    const BodyPiece *piece = context;

    (void)scratch;
    if (index == 0)
        return upload_file_append(piece->post->rows.file, piece->bytes, error);
    sha256_add(piece->post->hash, piece->bytes);
    return true;
}

static bool keep_bytes(void *context, Bytes bytes, Error *error)
{
    RowsCall *post = context;

    if (post->hash != NULL && post->rows.file != NULL && bytes.size >= PARALLEL_SIZE)
        return parallel_each(2, write_or_hash, &(BodyPiece){post, bytes}, error);
    if (post->hash != NULL)
        sha256_add(post->hash, bytes);
    if (post->rows.file != NULL)
        return upload_file_append(post->rows.file, bytes, error);
    buffer_add(&post->start, bytes.data, bytes.size);
    return post->start.size < SMALL_UPLOAD_LIMIT || move_to_file(post, error);
}

static void add_rows(RowsCall *post, bool may_block)
{
    if (post->hash != NULL)
        sha256_finish(post->hash, post->rows.upload.key.request_hash);
    post->rows.may_block = may_block;
    catalog_add_rows(&post->call->session, &post->rows);
}

static bool is_read_from_file(const LoadOptions *options)
{
    return options->format == ROW_FORMAT_CSV || options->format == ROW_FORMAT_PARQUET;
}

static bool finish_body(RowsCall *post)
{
    Call *call = post->call;
    LoadOptions *options = &post->rows.upload.options;
    AuthWait wait = {.may_block = true, .asked_at = clock_monotonic_micros()};

    /* An upload can take longer than its caller's rights last. */
    if (post->had_pieces && catalog_admit(&call->session, wait, &call->error) != AUTH_PASSED)
        return false;
    if (post->rows.file != NULL)
        return true;
    post->rows.body = start_of(post);
    return post_settle_format(call, post->rows.body, options) &&
           (!is_read_from_file(options) || move_to_file(post, &call->error));
}

static void keep_tail(RowsCall *post, Bytes piece)
{
    Upload *upload = &post->rows.upload;
    size_t added = MIN_OF(piece.size, LOADED_TAIL_SIZE);
    size_t kept = MIN_OF(upload->packed_tail.size, LOADED_TAIL_SIZE - added);

    memmove(post->tail, post->tail + upload->packed_tail.size - kept, kept);
    memcpy(post->tail + kept, piece.data + piece.size - added, added);
    upload->packed_tail = (Bytes){post->tail, kept + added};
    upload->packed_size += (int64_t)piece.size;
}

/* Runs on a worker. */
static void take_piece(WorkItem *item)
{
    RowsCall *post = CONTAINER_OF(item, RowsCall, step);
    Call *call = post->call;
    const HttpMessage *message = http_message(call->request);

    post->had_pieces |= message->continues;
    if (post->tail != NULL)
        keep_tail(post, message->body);
    bool taken = post->gunzip != NULL ? gunzip_add(post->gunzip, message->body, !message->continues, &call->error)
                                      : keep_bytes(post, message->body, &call->error);

    if (taken && message->continues)
        http_upload_continue(call->request, &post->pieces);
    else if (taken && finish_body(post))
        add_rows(post, true);
    else
        fail(post);
}

static void on_piece_arrived(HttpUpload *pieces)
{
    RowsCall *post = CONTAINER_OF(pieces, RowsCall, pieces);

    catalog_submit(&post->call->session, &post->step);
}

static void on_abandoned(HttpUpload *pieces)
{
    RowsCall *post = CONTAINER_OF(pieces, RowsCall, pieces);
    Call *call = post->call;

    error_fill(&call->error, ERROR_INVALID_REQUEST, "the body did not arrive whole");
    release(post);
    call_release(call, http_error_status(call->error.code));
}

static bool read_encoding(RowsCall *post, Bytes start)
{
    Call *call = post->call;
    const char *encoding = http_header(call->request, "Content-Encoding");
    bool says_gzip = encoding != NULL && (text_same_name(encoding, "gzip") || text_same_name(encoding, "x-gzip"));

    if (says_gzip || gzip_has_magic(start))
        post->gunzip = gunzip_new(call->arena, keep_bytes, post);
    if (post->gunzip != NULL && !says_gzip && post->rows.upload.source != NULL)
        post->tail = arena_alloc(call->arena, LOADED_TAIL_SIZE);
    return encoding == NULL || says_gzip || text_same_name(encoding, "identity") ||
           error_set(&call->error, ERROR_UNSUPPORTED, "the only supported Content-Encoding is gzip");
}

bool start_post_rows(Call *call)
{
    const HttpMessage *message = http_message(call->request);
    RowsCall *post = ARENA_NEW(call->arena, RowsCall);
    Upload *upload = &post->rows.upload;

    *post = (RowsCall){.call = call,
                       .rows = {.done.run = on_added, .error = &call->error},
                       .pieces = {on_piece_arrived, on_abandoned},
                       .step.run = take_piece};
    if (!post_read_options(call, upload) || !read_encoding(post, message->body))
        return false;
    post->has_stated_format = upload->options.format != ROW_FORMAT_UNKNOWN;
    call->subject = arena_printf(call->arena, "rows %s", upload->table.text);
    if (upload->key.text != NULL) {
        post->hash = sha256_new(call->arena);
        post_hash_options(call, upload, post->hash);
    }
    bool is_whole = !message->continues && post->gunzip == NULL;

    if (is_whole && !post_settle_format(call, message->body, &upload->options))
        return false;
    if (is_whole && !is_read_from_file(&upload->options)) {
        if (post->hash != NULL)
            sha256_add(post->hash, message->body);
        post->rows.body = message->body;
        add_rows(post, !call->on_loop);
    } else if (call->on_loop) {
        catalog_submit(&call->session, &post->step);
    } else {
        take_piece(&post->step);
    }
    return true;
}
