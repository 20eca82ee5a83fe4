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

static const Protocol *find_protocol(const Protocol *const *protocols, const TextList *segments)
{
    for (size_t i = 1; protocols[i] != NULL && segments->count > 0; i++) {
        if (text_equal(protocols[i]->first_segment, segments->items[0]))
            return protocols[i];
    }
    return protocols[0];
}

static HttpRouteTable route_table(const Protocol *protocol)
{
    return (HttpRouteTable){protocol->routes, protocol->route_count, sizeof(Route)};
}

bool dispatch_is_upload(void *dispatcher, Arena *arena, const HttpMessage *message)
{
    const Protocol *protocol = find_protocol(((Dispatcher *)dispatcher)->protocols, &message->segments);
    HttpRouteMatch match;
    Error ignored;

    return http_find_route(arena, route_table(protocol), message, &match, &ignored) &&
           CONTAINER_OF(match.route, Route, http)->takes_upload;
}

static bool find_route(Call *call)
{
    HttpMessage message = *http_message(call->request);
    HttpRouteMatch match;

    if (call->protocol->reads_plus_as_space)
        message.segments = message.form_segments;
    if (!http_find_route(call->arena, route_table(call->protocol), &message, &match, &call->error)) {
        if (match.allowed_methods != NULL)
            http_add_header(call->request, "Allow", match.allowed_methods);
        else
            error_fill_hint(&call->error, "%s", call->protocol->routes_hint);
        return false;
    }
    call->route = CONTAINER_OF(match.route, Route, http);
    call->captures = match.captures;
    VECTOR_EACH (capture, &match.captures) {
        if (text_equal(capture->name, "lake"))
            call->session.admission.lake_name = capture->value;
        else
            call->parameter = capture->value;
    }
    return true;
}

static bool parse_body(Call *call)
{
    Bytes body = http_message(call->request)->body;
    size_t limit = call->dispatcher->options->parser_memory_limit;
    size_t reserved = body.size <= LOOP_BODY_LIMIT ? 0 : MIN_OF(limit, body.size * PARSER_BYTES_PER_BYTE);

    if (reserved > 0 && !budget_take(&call->dispatcher->parser_memory, reserved))
        return error_set(&call->error, ERROR_UNAVAILABLE, "too many large requests are being handled");
    /* Windows editors put a byte order mark before UTF-8. */
    if (body.size >= 3 && memcmp(body.data, "\xEF\xBB\xBF", 3) == 0)
        body = (Bytes){body.data + 3, body.size - 3};
    if (call->protocol->reads_wide_integers)
        body = json_quote_wide_integers(call->arena, body);
    bool parsed = json_parse(call->arena, body, limit, &call->body, &call->error);

    call->parser_bytes = MIN_OF(reserved, arena_size(call->arena));
    budget_return(&call->dispatcher->parser_memory, reserved - call->parser_bytes);
    return parsed;
}

static bool check_load(Call *call)
{
    size_t limit = call->dispatcher->options->request_limit;
    AccessNeed need = call->route->need;
    /* Health and metrics take no worker, and matter most when the server is full. */
    bool is_probe = (need == NEEDS_LAST_KNOWN_IDENTITY || need == NEEDS_NOTHING) && call->route->start != NULL;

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

static bool run_blocking_handler(Call *call)
{
    Buffer body = {0};
    bool succeeded = call->route->blocking(call, &(JsonWriter){.out = &body});

    if (succeeded)
        call_reply(call, 200, &body);
    buffer_free(&body);
    return succeeded;
}

static void run_handler(WorkItem *item)
{
    Call *call = CONTAINER_OF(item, Call, item);
    const Route *route = call->route;

    if (!check_waiting_time(call) ||
        (text_equal(route->http.method, "POST") && !route->takes_upload && !parse_body(call)) ||
        !(route->start != NULL ? route->start : run_blocking_handler)(call))
        call_fail(call);
}

static bool check_admitted_call(Call *call)
{
    return admission_check_share(call) &&
           (call->protocol->ignores_unknown_parameters ||
            http_check_query(call->arena, &call->route->http, http_message(call->request), &call->error)) &&
           (!call->route->writes || catalog_check_writable(&call->session, &call->error));
}

/* Chooses the thread on which the handler runs. */
static void dispatch(Call *call, AuthState admission, bool on_loop)
{
    if (admission == AUTH_FAILED || !check_admitted_call(call)) {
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
        catalog_submit(&call->session, &call->item);
}

static void admit_blocking(WorkItem *item)
{
    Call *call = CONTAINER_OF(item, Call, item);

    dispatch(call, admission_check(call, (AuthWait){.may_block = true, .asked_at = call->began}), false);
}

void dispatch_request(void *dispatcher, HttpRequest *request)
{
    Call *call = ARENA_NEW(http_arena(request), Call);

    call->dispatcher = dispatcher;
    call->protocol = find_protocol(call->dispatcher->protocols, &http_message(request)->segments);
    call->request = request;
    call->began = clock_monotonic_micros();
    call->arena = http_arena(request);
    call->session.catalog = call->dispatcher->catalog;
    call->session.arena = call->arena;
    call->snapshot = NONE;
    if (!find_route(call) || !admission_check_origin(call) || !check_load(call)) {
        call_fail(call);
        return;
    }
    AuthState admission = admission_check(call, (AuthWait){.may_block = false});

    if (admission == AUTH_PENDING) {
        call->item.run = admit_blocking;
        catalog_submit_admission(&call->session, &call->item);
    } else {
        dispatch(call, admission, true);
    }
}
