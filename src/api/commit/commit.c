/* POST commit. */
#include <string.h>

#include "api/codec/codec.h"
#include "api/codec/requests.h"
#include "api/handlers.h"
#include "tarn/base/text.h"
#include "tarn/commit/idempotency.h"
#include "tarn/db/visibility.h"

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

static bool read_key_options(Call *call, Commit *commit)
{
    const char *scope = http_header(call->request, "Idempotency-Scope");

    commit->key_is_per_table = scope != NULL;
    commit->key_batch = http_header(call->request, "Idempotency-Batch");
    if (scope != NULL && !text_same_name(scope, "table"))
        return error_set(&call->error, ERROR_INVALID_REQUEST,
                         "the Idempotency-Scope must be \"table\", or be left out");
    if (commit->key_batch != NULL && !is_batch(commit->key_batch))
        return error_set(&call->error, ERROR_INVALID_REQUEST,
                         "the Idempotency-Batch must be a stream's name, a hyphen and a number, in at most %d bytes",
                         KEY_LENGTH_LIMIT);
    return true;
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
    commit->caller = call_caller_name(call);
    commit->arrived_at = call->began;
    hash_request(call->body, commit->request_hash);
    return read_key_options(call, commit);
}

static const char *describe_operations(const Commit *commit)
{
    Buffer text = {0};

    VECTOR_EACH (operation, &commit->operations) {
        const char *names[] = {operation->table.text, operation->view.text, operation->macro.text, operation->tag,
                               operation->schema.count > 0 ? name_join(commit->arena, &operation->schema, NULL) : NULL};

        if (text.size > SUBJECT_LIMIT) {
            buffer_printf(&text, ", and %td more", commit->operations.items + commit->operations.count - operation);
            break;
        }
        buffer_add_text(&text, text.size == 0 ? "" : ", ");
        buffer_add_text(&text, operation_name(operation->kind));
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (names[i] != NULL)
                buffer_printf(&text, " %s", names[i]);
        }
    }
    return buffer_finish(&text, commit->arena);
}

/* A stored reply is for those who may read every object in it. To say that there is none would invite a second commit.
 */
bool check_reply_readable(Call *call, DbConnection *db, const char *reply)
{
    static const char *const KEYS[] = {"schema_id", "table_id", "view_id", "macro_id"};
    const Visibility *visibility;
    VisibleObjects seen;
    IdList unseen = {0};
    bool is_hidden = false;
    json_t *document;

    if (!db_load_visibility(db, call->arena, call->rights, &visibility, &call->error))
        return false;
    if (visibility == NULL)
        return true;
    if (!db_load_visible_objects(db, call->arena, visibility, &seen, &call->error) ||
        !json_parse(call->arena, bytes_of(reply), SIZE_MAX, &document, &call->error))
        return false;
    json_t *results = json_object_get(document, "results");

    for (size_t i = 0; i < json_array_size(results) * COUNT_OF(KEYS); i++) {
        json_t *id = json_object_get(json_array_get(results, i / COUNT_OF(KEYS)), KEYS[i % COUNT_OF(KEYS)]);

        if (id != NULL && !ids_contain(&seen.ids, json_integer_value(id)))
            *VECTOR_ADD(call->arena, &unseen) = json_integer_value(id);
    }
    /* What a commit made and dropped again is in nobody's sight. */
    db_read_any_object_exists(db, &unseen, &is_hidden);
    if (!db_flush(db, &call->error))
        return false;
    if (!is_hidden)
        return true;
    error_fill(&call->error, ERROR_FORBIDDEN, "the key belongs to a commit that has landed and that you may not read");
    return error_hint(&call->error, "if it is yours, delete none of its files");
}

static void send_reply(CommitCall *work)
{
    Buffer body = {0};

    if (work->commit.replayed) {
        http_add_header(work->call->request, "Idempotent-Replay", "true");
        work->call->subject = arena_printf(work->call->arena, "replay of %s", work->call->subject);
    } else {
        work->call->snapshot = work->commit.snapshot;
    }
    buffer_add_text(&body, work->commit.reply);
    call_reply(work->call, 200, &body);
}

static void replay_if_readable(WorkItem *item)
{
    CommitCall *work = CONTAINER_OF(item, CommitCall, commit.done);
    Call *call = work->call;
    DbConnection *db;
    bool is_readable = db_acquire(call->lake->database, &db, &call->error);

    if (is_readable) {
        is_readable = check_reply_readable(call, db, work->commit.reply);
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

static void answer(WorkItem *item)
{
    CommitCall *work = CONTAINER_OF(item, CommitCall, commit.done);
    Call *call = work->call;

    metrics_count_commit(&call->lake->counters, &work->commit);
    item->run = replay_if_readable;
    if (work->commit.reply == NULL)
        call_fail(call);
    else if (work->commit.replayed && !rights_cover_lake(call->rights, LEVEL_READ))
        call_submit(call, item);
    else
        send_reply(work);
}

static void prepare_and_submit(WorkItem *item)
{
    CommitCall *work = CONTAINER_OF(item, CommitCall, commit.done);

    commit_prepare(work->call->lake->committer, &work->commit);
    work->commit.done.run = answer;
    committer_submit(work->call->lake->committer, &work->commit);
}

bool start_commit(Call *call)
{
    CommitCall *work = ARENA_NEW(call->arena, CommitCall);
    Commit *commit = &work->commit;

    work->call = call;
    *commit = (Commit){
        .arena = call->arena, .rights = call->rights, .base_snapshot = NONE, .done.run = answer, .error = &call->error};
    if (!decode_commit(call->body, commit, &call->error) || !read_key(call, commit))
        return false;
    call->subject = describe_operations(commit);
    if (commit_needs_preparing(commit)) {
        commit->done.run = prepare_and_submit;
        /* Without authentication, all commits together have one share, which leaves workers for reads. */
        commit->done.owner = call_caller_name(call);
        pool_submit(call->catalog->workers, &commit->done);
    } else {
        committer_submit(call->lake->committer, commit);
    }
    return true;
}
