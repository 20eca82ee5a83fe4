/* POST commit and GET commits/{key}. */
#include <openssl/evp.h>
#include <string.h>

#include "handlers.h"
#include "requests.h"

#define KEY_LENGTH_LIMIT 255

typedef struct {
    Call *call;
    Commit commit;
} CommitCall;

static int add_to_buffer(const char *data, size_t size, void *buffer)
{
    buffer_add(buffer, data, size);
    return 0;
}

/* Blanks and the order of members do not make a resent body another one. */
static void hash_request(const json_t *body, char hash[REQUEST_HASH_SIZE])
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    Buffer text = {0};

    json_dump_callback(body, add_to_buffer, &text, JSON_COMPACT | JSON_SORT_KEYS);
    EVP_Digest(text.data, text.size, digest, NULL, EVP_sha256(), NULL);
    OPENSSL_buf2hexstr_ex(hash, REQUEST_HASH_SIZE, NULL, digest, REQUEST_HASH_SIZE / 2, '\0');
    buffer_free(&text);
}

static bool read_key(Call *call, Commit *commit)
{
    const char *key = http_header(call->request, "Idempotency-Key");

    if (key == NULL)
        return true;
    if (key[0] == '\0' || !text_is_utf8(bytes_of(key)))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "the Idempotency-Key is empty or not UTF-8");
    if (strlen(key) > KEY_LENGTH_LIMIT)
        return error_set(&call->error, ERROR_TOO_LARGE, "the Idempotency-Key is longer than the limit of %d bytes",
                         KEY_LENGTH_LIMIT);
    commit->key = key;
    hash_request(call->body, commit->request_hash);
    return true;
}

static void answer(Job *job)
{
    CommitCall *work = CONTAINER_OF(job, CommitCall, commit.done);
    Buffer body = {0};

    metrics_count_commit(&work->call->lake->metrics, &work->commit);
    if (work->commit.reply == NULL) {
        call_fail(work->call);
        return;
    }
    if (work->commit.replayed)
        http_add_header(work->call->request, "Idempotent-Replay", "true");
    buffer_add_text(&body, work->commit.reply);
    call_reply(work->call, 200, &body);
}

static void prepare_and_submit(Job *job)
{
    CommitCall *work = CONTAINER_OF(job, CommitCall, commit.done);

    commit_prepare(work->call->lake->committer, &work->commit);
    work->commit.done.run = answer;
    committer_submit(work->call->lake->committer, &work->commit);
}

bool start_commit(Call *call)
{
    CommitCall *work = ARENA_NEW(call->arena, CommitCall);
    Commit *commit = &work->commit;

    work->call = call;
    *commit = (Commit){.arena = call->arena, .base_snapshot = NONE, .done.run = answer, .error = &call->error};
    if (!decode_commit(call->body, commit, &call->error) || !read_key(call, commit))
        return false;
    if (commit_needs_preparing(commit)) {
        commit->done.run = prepare_and_submit;
        pool_submit(call->api->pool, &commit->done);
    } else {
        committer_submit(call->lake->committer, commit);
    }
    return true;
}

bool read_commit(Call *call, Store *store, JsonWriter *out)
{
    const char *reply;

    if (!commit_look_up(store, call->arena, call->parameter, &reply, &call->error))
        return false;
    writer_raw(out, bytes_of(reply));
    return true;
}
