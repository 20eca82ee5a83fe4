/* Routing a request, parsing its body, and handing it to its handler. */
#include <string.h>

#include "admission.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"

/* jansson parses this much in about a millisecond. */
#define LOOP_BODY_LIMIT ((size_t)16 * 1024)
/* The most that jansson needs for each byte of input. */
#define PARSER_BYTES_PER_BYTE 128
#define QUEUE_SECONDS_LIMIT 30

static bool matches_path(const Route *route, const TextList *segments, const char **lake, const char **parameter)
{
    const char *at = route->path;

    *lake = *parameter = NULL;
    VECTOR_EACH (segment, segments) {
        if (*at++ != '/')
            return false;
        size_t size = strcspn(at, "/");

        if (*at == '{')
            *(text_starts_with(at, "{lake}") ? lake : parameter) = *segment;
        else if (bytes_compare((Bytes){at, size}, bytes_of(*segment)) != 0)
            return false;
        at += size;
    }
    return *at == '\0';
}

static const char *join_path(Arena *arena, const TextList *segments)
{
    Buffer path = {0};

    VECTOR_EACH (segment, segments)
        buffer_printf(&path, "/%s", *segment);
    return path.size == 0 ? "/" : buffer_finish(&path, arena);
}

static bool find_route(Call *call)
{
    const HttpMessage *message = http_message(call->request);
    const char *allowed = NULL;
    const char *lake;

    for (const Route *route = ROUTES; route < ROUTES + ROUTE_COUNT; route++) {
        if (!matches_path(route, &message->segments, &lake, &call->parameter))
            continue;
        if (text_equal(route->method, message->method)) {
            call->route = route;
            call->session.admission.lake_name = lake;
            return true;
        }
        allowed = allowed == NULL ? route->method : arena_printf(call->arena, "%s, %s", allowed, route->method);
    }
    if (allowed == NULL) {
        error_fill(&call->error, ERROR_NOT_FOUND, "there is no route %s", join_path(call->arena, &message->segments));
        return error_hint(
            &call->error,
            "/openapi.json lists the routes; those of a lake are under /v1/lakes/{lake}, and the console is at /ui/");
    }
    http_add_header(call->request, "Allow", allowed);
    return error_set(&call->error, ERROR_METHOD_NOT_ALLOWED, "this route takes %s, not %s", allowed, message->method);
}

static bool check_query(Call *call)
{
    const char *known = call->route->parameters;

    VECTOR_EACH (parameter, &http_message(call->request)->query) {
        const char *padded = arena_printf(call->arena, " %s ", parameter->name);

        if (parameter->name[0] == '\0' || strchr(parameter->name, ' ') != NULL ||
            strstr(arena_printf(call->arena, " %s ", known), padded) == NULL) {
            error_fill(&call->error, ERROR_INVALID_REQUEST, "unknown query parameter \"%s\"", parameter->name);
            return error_hint(&call->error, "this route takes: %s", known[0] == '\0' ? "none" : known);
        }
        if (call_query(call, parameter->name) != parameter->value)
            return error_set(&call->error, ERROR_INVALID_REQUEST, "the query gives \"%s\" twice", parameter->name);
        if (!text_is_utf8(bytes_of(parameter->value)))
            return error_set(&call->error, ERROR_INVALID_REQUEST, "the query's \"%s\" is not UTF-8", parameter->name);
    }
    return call->parameter == NULL || text_is_utf8(bytes_of(call->parameter)) ||
           error_set(&call->error, ERROR_INVALID_REQUEST, "the path is not UTF-8");
}

static bool check_writable(Call *call)
{
    return !call->route->writes || catalog_check_writable(&call->session, &call->error);
}

static bool parse_body(Call *call)
{
    Bytes body = http_message(call->request)->body;
    size_t limit = call->api->options->parser_memory_limit;
    size_t reserved = body.size <= LOOP_BODY_LIMIT ? 0 : MIN_OF(limit, body.size * PARSER_BYTES_PER_BYTE);

    if (reserved > 0 && !budget_take(&call->api->parser_memory, reserved))
        return error_set(&call->error, ERROR_UNAVAILABLE, "too many large requests are being handled");
    /* Windows editors put a byte order mark before UTF-8. */
    if (body.size >= 3 && memcmp(body.data, "\xEF\xBB\xBF", 3) == 0)
        body = (Bytes){body.data + 3, body.size - 3};
    bool parsed = json_parse(call->arena, body, limit, &call->body, &call->error);

    call->parser_bytes = MIN_OF(reserved, arena_size(call->arena));
    budget_return(&call->api->parser_memory, reserved - call->parser_bytes);
    return parsed;
}

static bool check_load(Call *call)
{
    size_t limit = call->api->options->request_limit;
    bool is_probe = call->route->need >= NEEDS_LAST_KNOWN_IDENTITY && call->route->start != NULL;

    if (is_probe || http_requests_in_progress(call->request) <= limit)
        return true;
    error_fill(&call->error, ERROR_UNAVAILABLE, "the requests in progress have reached the limit of %zu", limit);
    return error_hint(&call->error, "try again shortly, or raise --max-requests");
}

static bool check_waiting_time(Call *call)
{
    return clock_monotonic_micros() - call->began < QUEUE_SECONDS_LIMIT * INT64_C(1000000) ||
           error_set(&call->error, ERROR_UNAVAILABLE, "the request waited for a worker past the limit of %d seconds",
                     QUEUE_SECONDS_LIMIT);
}

static bool answer_with_db(Call *call)
{
    const Route *route = call->route;
    DbConnection *db = NULL;
    Buffer body = {0};

    if (route->blocking == NULL && call->lake != NULL && !db_acquire(call->lake->database, &db, &call->error))
        return false;
    if (db != NULL && route->read != NULL)
        db_begin_read(db);
    JsonWriter out = {.out = &body};
    bool succeeded = route->blocking != NULL ? route->blocking(call, &out)
                                             : (route->read != NULL ? route->read : route->change)(call, db, &out);

    if (db != NULL)
        db_release(db);
    if (succeeded)
        call_reply(call, 200, &body);
    buffer_free(&body);
    return succeeded;
}

static void run_handler(WorkItem *item)
{
    Call *call = CONTAINER_OF(item, Call, item);
    const Route *route = call->route;

    if (!check_waiting_time(call) || (text_equal(route->method, "POST") && !parse_body(call)) ||
        !(route->start != NULL ? route->start : answer_with_db)(call))
        call_fail(call);
}

static void go_on(Call *call, AuthState admission, bool on_loop)
{
    if (admission == AUTH_FAILED || !admission_check_share(call) || !check_query(call) || !check_writable(call)) {
        call_fail(call);
        return;
    }
    call->item.run = run_handler;
    call->on_loop = on_loop && call->route->start != NULL && http_message(call->request)->body.size <= LOOP_BODY_LIMIT;
    if (call->on_loop)
        run_handler(&call->item);
    else if (call->route->need == NEEDS_LAKE_ADMIN || call->route->need == NEEDS_NOTHING)
        catalog_submit_control(&call->session, &call->item);
    else
        call_submit(call, &call->item);
}

static void admit_blocking(WorkItem *item)
{
    Call *call = CONTAINER_OF(item, Call, item);

    go_on(call, admission_check(call, (AuthWait){true, call->began}), false);
}

void api_handle(void *api, HttpRequest *request)
{
    Call *call = ARENA_NEW(http_arena(request), Call);

    call->api = api;
    call->request = request;
    call->began = clock_monotonic_micros();
    call->session.catalog = call->api->catalog;
    call->session.arena = http_arena(request);
    call->snapshot = NONE;
    bool is_routed = find_route(call) && admission_check_origin(call) && check_load(call);
    AuthState admission = is_routed ? admission_check(call, (AuthWait){0}) : AUTH_FAILED;

    call->item.run = admit_blocking;
    if (admission == AUTH_PENDING)
        catalog_submit_admission(&call->session, &call->item);
    else
        go_on(call, admission, true);
}
