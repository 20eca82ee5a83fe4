#include "remote.h"

#include <curl/curl.h>
#include <string.h>

#include "attempt.h"
#include "cli/terminal/progress.h"
#include "members.h"
#include "tarn/base/clock.h"
#include "tarn/base/digest.h"
#include "tarn/base/text.h"

#define DEFAULT_TIMEOUT_SECONDS 300
#define TIMEOUT_LIMIT_SECONDS (7 * 24 * 3600)
/* Long enough for a server to restart. */
#define RETRY_SECONDS 30
#define FIRST_PAUSE_MICROS 100000
#define LONGEST_PAUSE_MICROS 4000000
/* `GET counts` takes the ids of one page. */
#define PAGE_SIZE 200
#define KEY_BYTES 16

bool remote_open(Arena *arena, const Invocation *invocation, Remote *remote, Error *error)
{
    *remote = (Remote){.arena = arena,
                       .invocation = invocation,
                       .timeout_seconds = invocation_count(invocation, FLAG_TIMEOUT, DEFAULT_TIMEOUT_SECONDS),
                       .prints_json = text_equal(invocation_text(invocation, FLAG_FORMAT), "json"),
                       .failure = EXIT_USAGE};
    if (remote->timeout_seconds < 1 || remote->timeout_seconds > TIMEOUT_LIMIT_SECONDS)
        return remote_misuse(remote, error, "--timeout is from 1 to %d seconds", TIMEOUT_LIMIT_SECONDS);
    if (!endpoint_find(arena, invocation, &remote->endpoint, error))
        return false;
    remote->failure = EXIT_REFUSED;
    remote->curl = curl_easy_init();
    return remote->curl != NULL || error_set(error, ERROR_INTERNAL, "libcurl did not start");
}

void remote_close(Remote *remote)
{
    curl_easy_cleanup(remote->curl);
}

static bool report_unknown_outcome(Remote *remote, const RemoteRequest *request, Error *error)
{
    remote->failure = EXIT_UNKNOWN_OUTCOME;
    error->code = ERROR_COMMIT_UNKNOWN;
    if (request->key == NULL) {
        error_prefix_message(error, "the server may or may not have done this");
        return error_hint(error, "look at the list before you try again");
    }
    error_prefix_message(error, "the commit may or may not have landed");
    return error_hint(error, "find out before you try again, with: tarn outcome %s", request->key);
}

/* The server is there, but its refusal says nothing of an earlier copy. A look-up of the key does. */
static bool look_up_outcome(Remote *remote, const RemoteRequest *request, RemoteReply *reply, Error *error)
{
    RemoteRequest lookup = {
        .method = "GET", .path = remote_path(remote, "commits", request->key), .arena = request->arena};
    AttemptFailure failure;
    Error answer;

    if (!attempt_send(remote, &lookup, reply, &failure, &answer)) {
        if (answer.code != ERROR_COMMIT_NOT_FOUND)
            return report_unknown_outcome(remote, request, error);
        return error_context(error, "nothing was written");
    }
    /* An upload's own reply has its counts and bad rows. */
    return request->upload == NULL || report_unknown_outcome(remote, request, error);
}

bool remote_send(Remote *remote, const RemoteRequest *request, RemoteReply *reply, Error *error)
{
    int64_t deadline = NONE;
    bool is_in_doubt = false;
    AttemptFailure failure;

    for (int64_t pause = FIRST_PAUSE_MICROS; !attempt_send(remote, request, reply, &failure, error);
         pause = MIN_OF(pause * 2, LONGEST_PAUSE_MICROS)) {
        bool is_first = deadline == NONE;

        is_in_doubt = request->writes && !failure.settles_earlier && (is_in_doubt || failure.may_have_acted);
        if (is_first)
            deadline = clock_monotonic_micros() + MIN_OF(remote->timeout_seconds, RETRY_SECONDS) * 1000000;
        /* After a fault of the server's, one more copy of a commit may tell whether the first has landed. */
        bool may_help = failure.is_transient || (is_in_doubt && (failure.status == 0 || is_first));

        if (remote->never_retries || !may_help || (is_in_doubt && request->key == NULL) ||
            clock_monotonic_micros() >= deadline) {
            if (is_in_doubt && request->key != NULL && failure.status != 0)
                return look_up_outcome(remote, request, reply, error);
            return is_in_doubt && report_unknown_outcome(remote, request, error);
        }
        if (progress_is_due())
            progress_draw(arena_printf(remote->arena, "trying again: %s", error->message));
        /* The next attempt notices an interrupt. */
        if (!interrupt_sleep(MAX_OF(pause, MIN_OF(failure.retry_after_seconds, RETRY_SECONDS) * 1000000)))
            deadline = 0;
    }
    return true;
}

bool remote_get(Remote *remote, const char *path, json_t **json, Error *error)
{
    RemoteReply reply = {0};
    bool is_answered = remote_send(remote, &(RemoteRequest){.method = "GET", .path = path}, &reply, error);

    *json = reply.json;
    return is_answered;
}

bool remote_write(Remote *remote, const char *method, const char *path, const char *body, json_t **json, Error *error)
{
    RemoteRequest request = {.method = method, .path = path, .body = body, .writes = true};
    RemoteReply reply = {0};
    bool is_answered = remote_send(remote, &request, &reply, error);

    *json = reply.json;
    return is_answered;
}

const char *remote_new_key(Remote *remote)
{
    return arena_printf(remote->arena, "cli-%s", text_random(remote->arena, KEY_BYTES));
}

static bool walk_pages(Remote *remote, const char *path, const char *member, int64_t limit, Arena *scratch,
                       PageVisitor *visit, void *context, Error *error)
{
    const char *token = NULL;

    for (int64_t seen = 0; seen < limit;) {
        const char *size = arena_printf(remote->arena, "%" PRId64, MIN_OF(limit - seen, PAGE_SIZE));
        RemoteRequest request = {
            .method = "GET",
            .path = remote_query(remote, remote_query(remote, path, "limit", size), "page_token", token),
            .arena = scratch};
        RemoteReply reply;

        if (!remote_send(remote, &request, &reply, error))
            return false;
        if (!json_is_array(json_object_get(reply.json, member)))
            return remote_fail(remote, EXIT_NO_SERVER, error, "%s did not answer as Tarn does", remote->endpoint.url);
        if (!visit(remote, reply.json, scratch, context, error))
            return false;
        if (!member_is_set(reply.json, "next_page_token"))
            break;
        seen += (int64_t)json_array_size(json_object_get(reply.json, member));
        token = arena_copy_text(remote->arena, member_text(reply.json, "next_page_token"));
        if (progress_is_due())
            progress_draw(arena_printf(remote->arena, "%" PRId64 " %s so far", seen, member));
        if (scratch != remote->arena)
            arena_reset(scratch);
    }
    return true;
}

bool remote_each_page(Remote *remote, const char *path, const char *member, int64_t limit, PageVisitor *visit,
                      void *context, Error *error)
{
    Arena *scratch = arena_new();
    bool is_complete = walk_pages(remote, path, member, limit, scratch, visit, context, error);

    arena_free(scratch);
    return is_complete;
}

typedef struct {
    const char *member;
    JsonList *items;
} ListGathering;

static bool gather(Remote *remote, json_t *page, Arena *scratch, void *context, Error *error)
{
    const ListGathering *gathering = context;

    (void)scratch, (void)error;
    MEMBER_EACH (item, page, gathering->member)
        *VECTOR_ADD(remote->arena, gathering->items) = item;
    return true;
}

bool remote_list(Remote *remote, const char *path, const char *member, JsonList *items, Error *error)
{
    *items = (JsonList){0};
    return walk_pages(remote, path, member, INT64_MAX, remote->arena, gather, &(ListGathering){member, items}, error);
}

const char *remote_path(const Remote *remote, const char *collection, const char *name)
{
    return arena_printf(remote->arena, "%s/%s", collection, text_percent_encode(remote->arena, name, false));
}

const char *remote_query(const Remote *remote, const char *path, const char *name, const char *value)
{
    if (value == NULL)
        return path;
    return arena_printf(remote->arena, "%s%c%s=%s", path, strchr(path, '?') == NULL ? '?' : '&', name,
                        text_percent_encode(remote->arena, value, false));
}

const char *remote_query_flags(const Remote *remote, const char *path, FlagSet flags)
{
    for (FlagId id = 0; id < FLAG_COUNT; id++) {
        if (flags & FLAG_BIT(id))
            path = remote_query(remote, path, FLAGS[id].member, invocation_text(remote->invocation, id));
    }
    return path;
}
