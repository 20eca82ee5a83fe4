/* Routing a request, parsing its body, and sending its answer. */
#include "call.h"

#include <string.h>

/* jansson parses this much in about a millisecond. */
#define LOOP_BODY_LIMIT ((size_t)16 * 1024)
/* The most that jansson needs for each byte of input. */
#define PARSER_BYTES_PER_BYTE 128

const char *call_query(const Call *call, const char *name)
{
    VECTOR_EACH (parameter, &http_message(call->request)->query) {
        if (text_equal(parameter->name, name))
            return parameter->value;
    }
    return NULL;
}

void call_release(Call *call, int status)
{
    size_t route = call->route == NULL ? ROUTE_COUNT : (size_t)(call->route - ROUTES);

    metrics_count_request(&call->api->route_metrics[route], status, clock_monotonic_micros() - call->began);
    if (call->parser_bytes > 0)
        budget_return(&call->api->parser_memory, call->parser_bytes);
    call->parser_bytes = 0;
}

void call_reply(Call *call, int status, Buffer *body)
{
    buffer_add_char(body, '\n');
    call_release(call, status);
    http_reply(call->request, status, JSON_CONTENT_TYPE, body);
}

void call_fail(Call *call)
{
    if (error_http_status(call->error.code) >= 500)
        log_write(call->error.code == ERROR_INTERNAL ? LOG_ERROR : LOG_WARNING, "%s %s: %s", call->route->method,
                  call->route->path, call->error.message);
    call_release(call, error_http_status(call->error.code));
    http_reply_error(call->request, &call->error);
}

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

static bool find_lake(Call *call, const char *name)
{
    Suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < call->api->lake_count; i++) {
        call->lake = &call->api->lakes[i];
        if (text_same_name(call->lake->options->name, name))
            return true;
    }
    for (size_t i = 0; i < call->api->lake_count; i++)
        suggestion_offer(&suggestion, call->api->lakes[i].options->name);
    error_fill(&call->error, ERROR_LAKE_NOT_FOUND, "there is no lake \"%s\"", name);
    if (suggestion.best != NULL)
        return error_hint(&call->error, "did you mean \"%s\"?", suggestion.best);
    return error_hint(&call->error, "GET /v1/lakes lists them");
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
            return lake == NULL || find_lake(call, lake);
        }
        allowed = allowed == NULL ? route->method : arena_printf(call->arena, "%s, %s", allowed, route->method);
    }
    if (allowed == NULL) {
        error_fill(&call->error, ERROR_NOT_FOUND, "there is no route %s", join_path(call->arena, &message->segments));
        return error_hint(&call->error, "/openapi.json lists the routes; those of a lake are under /v1/lakes/{lake}");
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
    return !call->route->writes || call->lake->committer != NULL ||
           error_set(&call->error, ERROR_FORBIDDEN, "lake %s is served read-only", call->lake->options->name);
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
    bool parsed = reader_parse(call->arena, body, limit, &call->body, &call->error);

    call->parser_bytes = MIN_OF(reserved, arena_size(call->arena));
    budget_return(&call->api->parser_memory, reserved - call->parser_bytes);
    return parsed;
}

static void run_starter(Job *job)
{
    Call *call = CONTAINER_OF(job, Call, job);

    if ((text_equal(call->route->method, "POST") && !parse_body(call)) || !call->route->start(call))
        call_fail(call);
}

static void run_reader(Job *job)
{
    Call *call = CONTAINER_OF(job, Call, job);
    Store *store = NULL;
    Buffer body = {0};
    bool succeeded = call->lake == NULL || store_acquire(call->lake->database, &store, &call->error);

    if (store != NULL)
        store_begin_read(store);
    succeeded = succeeded && call->route->read(call, store, &(JsonWriter){.out = &body});
    if (store != NULL)
        store_release(store);
    if (succeeded)
        call_reply(call, 200, &body);
    else
        call_fail(call);
    buffer_free(&body);
}

void api_handle(void *api, HttpRequest *request)
{
    Call *call = ARENA_NEW(http_arena(request), Call);

    call->api = api;
    call->request = request;
    call->began = clock_monotonic_micros();
    call->arena = http_arena(request);
    if (!find_route(call) || !check_query(call) || !check_writable(call)) {
        call_fail(call);
        return;
    }
    call->job.run = call->route->read != NULL ? run_reader : run_starter;
    call->on_loop = call->route->read == NULL && http_message(request)->body.size <= LOOP_BODY_LIMIT;
    if (call->on_loop)
        call->job.run(&call->job);
    else
        pool_submit(call->api->pool, &call->job);
}
