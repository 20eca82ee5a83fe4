/* POST commit and GET commits/{key}. */
#include <openssl/evp.h>
#include <string.h>

#include "codec.h"
#include "handlers.h"

#define KEY_LENGTH_LIMIT 255
#define OPERATION_LIMIT 10000
#define CONDITION_LIMIT 1000

typedef struct {
    Call *call;
    Commit commit;
} CommitCall;

/* Reads `require` or `reads`, whose items differ in what they call their filter. */
static bool decode_conditions(Arena *arena, const char *key, json_t *array, ScanRequests *requests, Error *error)
{
    bool is_requirement = text_equal(key, "require");
    const char *filter_key = is_requirement ? "no_rows_match" : "filter";

    if (json_array_size(array) > CONDITION_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "\"%s\" has more than the limit of %d items", key, CONDITION_LIMIT) ||
               error_under_key(error, key);
    for (size_t i = 0; i < json_array_size(array); i++) {
        ScanRequest *request = VECTOR_ADD(arena, requests);
        const char *table = NULL;
        json_t *filter = NULL;
        const Member members[] = {
            {"table", MEMBER_TEXT, &table, true},
            {"table_id", MEMBER_COUNT, &request->table_id, false},
            {filter_key, MEMBER_ANY, &filter, is_requirement},
        };

        request->table_id = request->since = NONE;
        if (!reader_read_members(json_array_get(array, i), members, COUNT_OF(members), error) ||
            !decode_object_name(arena, "table", table, &request->table, error) ||
            !(filter_parse(arena, filter, &request->filter, error) || error_under_key(error, filter_key)))
            return error_under_item(error, key, i);
    }
    return true;
}

static bool decode_commit(json_t *body, Commit *commit, Error *error)
{
    Arena *arena = commit->arena;
    json_t *operations = NULL;
    json_t *requirements = NULL;
    json_t *reads = NULL;
    const Member members[] = {
        {"operations", MEMBER_ARRAY, &operations, true},
        {"base_snapshot", MEMBER_COUNT, &commit->base_snapshot, false},
        {"author", MEMBER_TEXT, &commit->note.author, false},
        {"message", MEMBER_TEXT, &commit->note.message, false},
        {"extra_info", MEMBER_TEXT, &commit->note.extra_info, false},
        {"require", MEMBER_ARRAY, &requirements, false},
        {"reads", MEMBER_ARRAY, &reads, false},
    };

    if (!reader_read_members(body, members, COUNT_OF(members), error))
        return false;
    size_t count = json_array_size(operations);

    if (count == 0)
        return error_set(error, ERROR_INVALID_REQUEST, "a commit needs at least one operation") ||
               error_under_key(error, "operations");
    if (count > OPERATION_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a commit has more than the limit of %d operations", OPERATION_LIMIT);
    commit->operations.items = ARENA_ARRAY(arena, Operation, count);
    commit->operations.count = count;
    for (size_t i = 0; i < count; i++) {
        if (!decode_operation(arena, json_array_get(operations, i), &commit->operations.items[i], error))
            return error_under_item(error, "operations", i);
    }
    return decode_conditions(arena, "require", requirements, &commit->requirements, error) &&
           decode_conditions(arena, "reads", reads, &commit->reads, error);
}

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
