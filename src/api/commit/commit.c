/* POST commit. */
#include <string.h>

#include "api/codec/codec.h"
#include "api/codec/requests.h"
#include "api/handlers.h"
#include "tarn/base/text.h"
#include "tarn/commit/idempotency.h"
#include "tarn/http/error.h"
#include "tarn/lake/commit_json.h"

typedef struct {
    Call *call;
    CommitRequest request;
    CommitSubmission commit;
} CommitCall;

static int add_to_buffer(const char *data, size_t size, void *buffer)
{
    buffer_add(buffer, data, size);
    return 0;
}

/* Blanks and the order of members do not make a resent body another one. */
static void hash_request(const json_t *body, char hash[SHA256_TEXT_SIZE])
{
    Buffer text = {0};

    json_dump_callback(body, add_to_buffer, &text, JSON_COMPACT | JSON_SORT_KEYS);
    text_sha256((Bytes){text.data, text.size}, hash);
    buffer_free(&text);
}

static bool is_batch(const char *text)
{
    const char *dash = strrchr(text, '-');

    return dash != NULL && dash[1] != '\0' && dash[1 + strspn(dash + 1, "0123456789")] == '\0' &&
           strlen(text) <= KEY_LENGTH_LIMIT && text_is_utf8(bytes_of(text));
}

static bool read_key_options(Call *call, IdempotencyKey *key)
{
    const char *scope = http_header(call->request, "Idempotency-Scope");

    key->is_per_table = scope != NULL;
    key->batch = http_header(call->request, "Idempotency-Batch");
    if (scope != NULL && !text_same_name(scope, "table"))
        return error_set(&call->error, ERROR_INVALID_REQUEST,
                         "the Idempotency-Scope must be \"table\", or be left out");
    if (key->batch != NULL && !is_batch(key->batch))
        return error_set(&call->error, ERROR_INVALID_REQUEST,
                         "the Idempotency-Batch must be a stream's name, a hyphen and a number, in at most %d bytes",
                         KEY_LENGTH_LIMIT);
    return true;
}

static bool read_key(Call *call, IdempotencyKey *key)
{
    const char *text = http_header(call->request, "Idempotency-Key");

    if (text == NULL)
        return true;
    if (text[0] == '\0' || !text_is_utf8(bytes_of(text)))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "the Idempotency-Key is empty or not UTF-8");
    if (strlen(text) > KEY_LENGTH_LIMIT)
        return error_set(&call->error, ERROR_TOO_LARGE, "the Idempotency-Key is longer than the limit of %d bytes",
                         KEY_LENGTH_LIMIT);
    key->text = text;

    key->arrived_at = call->began;
    hash_request(call->body, key->request_hash);
    return read_key_options(call, key);
}

static void send_reply(CommitCall *work)
{
    Buffer body = {0};

    if (work->commit.result->is_replay) {
        http_add_header(work->call->request, "Idempotent-Replay", "true");
        work->call->subject = arena_printf(work->call->arena, "replay of %s", work->call->subject);
    } else {
        work->call->snapshot = work->commit.result->snapshot_id;
    }
    commit_result_write_json(&(JsonWriter){.out = &body}, work->commit.result);
    call_reply(work->call, 200, &body);
}

static void replay_if_readable(WorkItem *item)
{
    CommitCall *work = CONTAINER_OF(item, CommitCall, commit.done);
    Call *call = work->call;
    DbConnection *db;
    bool is_readable = db_acquire(call->lake->database, &db, &call->error);

    if (is_readable) {
        is_readable = idempotency_check_readable(db, call->arena, call->rights, work->commit.result, &call->error);
        db_release(db);
    }
    /* `unavailable` would say that nothing was written. */
    if (!is_readable && call->error.code != ERROR_FORBIDDEN)
        call->error.code = ERROR_COMMIT_UNKNOWN;
    if (is_readable)
        send_reply(work);
    else
        call_fail(call);
}

/*
 * A client that has lost a reply must know whether this refusal holds for its earlier copies too, and whether it may
 * remove their files. A conflict or a used key would also refuse a copy that is still on its way.
 */
static void send_refusal(const CommitCall *work)
{
    Call *call = work->call;
    bool is_permanent = call->error.code == ERROR_CONFLICT || call->error.code == ERROR_IDEMPOTENCY_KEY_REUSED;

    if (work->commit.key_was_checked && http_error_status(call->error.code) < 500)
        http_add_header(call->request, "Commit-Outcome", is_permanent ? "refused-permanently" : "refused");
    call_fail(call);
}

static void answer(WorkItem *item)
{
    CommitCall *work = CONTAINER_OF(item, CommitCall, commit.done);
    Call *call = work->call;

    metrics_count_commit(&call->lake->counters, &work->commit);
    item->run = replay_if_readable;
    if (work->commit.result == NULL)
        send_refusal(work);
    else if (work->commit.result->is_replay && !rights_cover_lake(call->rights, LEVEL_READ))
        call_submit(call, item);
    else
        send_reply(work);
}

bool start_commit(Call *call)
{
    CommitCall *work = ARENA_NEW(call->arena, CommitCall);

    work->call = call;
    if (!decode_commit(call->arena, call->body, call->rights, &work->request, &call->error) ||
        !read_key(call, &work->request.key))
        return false;
    call->subject = describe_operations(call->arena, &work->request, SUBJECT_LIMIT);
    work->commit = (CommitSubmission){.arena = call->arena,
                                      .request = &work->request,
                                      .rights = call->rights,
                                      .caller = call_caller_name(call),
                                      .may_block = !call->on_loop,
                                      .done.run = answer,
                                      .error = &call->error};
    committer_submit(call->lake->committer, &work->commit);
    return true;
}
