/* A request's life: receiving it, handing it to the application, taking it back, freeing it. */
#include "server.h"

#include <string.h>

#include "tarn/base/text.h"

#define REQUEST_ID_LIMIT 64
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:-"
#define SMALL_BODY_BYTES 16384
#define UPLOAD_PIECE_BYTES MEBIBYTE

/* The request whose callback is running on this thread: an answer to it needs no suspending. */
static _Thread_local const HttpRequest *in_application;

/*
 * The library is about to parse the query, which target.c does instead. On thousands of parameters it would run out of
 * memory, never reply and never report the request complete; so the query is emptied in its buffer.
 */
static void hide_query(const char *target)
{
    char *question_mark = strchr((char *)target, '?');

    if (question_mark != NULL)
        question_mark[1] = '\0';
}

void *request_begin(void *server, const char *target, struct MHD_Connection *connection)
{
    Arena *arena = arena_new();
    HttpRequest *request = ARENA_NEW(arena, HttpRequest);

    if (target == NULL)
        target = "";
    request->server = server;
    request->connection = connection;
    request->client = client_of(connection);
    request->arena = arena;
    request->target = arena_copy_text(arena, target);
    request->target_end = target + strlen(target);
    request->server->request_count++;
    hide_query(target);
    return request;
}

static void release_body(HttpRequest *request)
{
    request->server->body_bytes -= request->body.size;
    request->server->anonymous_bytes -= request->is_anonymous ? request->body.size : 0;
    if (request->sender != NULL)
        shares_return(request->server->body_shares, request->sender, request->body.size);
    buffer_free(&request->body);
}

void request_end(void *server, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode why)
{
    HttpRequest *request = *state;

    (void)server;
    (void)connection;
    (void)why;
    if (request == NULL)
        return;
    *state = NULL;
    if (request->response != NULL)
        MHD_destroy_response(request->response);
    if (request->stream != NULL)
        stream_close(request);
    if (request->upload != NULL)
        request->upload->abandoned(request->upload);
    buffer_free(&request->piece);
    release_body(request);
    if (request->caller != NULL)
        shares_return(request->server->request_shares, request->caller, 1);
    request->server->request_count--;
    request->server->busy_count -= request->dispatched;
    client_await_request(request->server, request->client);
    arena_free(request->arena);
}

bool request_call_application(HttpRequest *request, void (*application)(HttpRequest *request))
{
    request->state = REQUEST_HELD;
    in_application = request;
    application(request);
    in_application = NULL;
    if (request->state == REQUEST_ANSWERED)
        return true;
    request->suspended = true;
    request->server->held_count++;
    MHD_suspend_connection(request->connection);
    return false;
}

static void take_back(WorkItem *item)
{
    HttpRequest *request = CONTAINER_OF(item, HttpRequest, hand_back);
    HttpServer *server = request->server;

    request->state = REQUEST_ANSWERED;
    if (!request->suspended)
        return;
    request->suspended = false;
    server->held_count--;
    MHD_resume_connection(request->connection);
    if (server->stopping && request->response != NULL)
        server_extend_grace(server);
}

void request_hand_back(HttpRequest *request)
{
    request->hand_back.run = take_back;
    if (in_application == request || server_is_in_mailbox(request->server))
        take_back(&request->hand_back);
    else
        server_post(request->server, &request->hand_back);
}

static size_t size_limit(const HttpRequest *request)
{
    return request->is_upload ? request->server->options.upload_limit : request->server->options.body_limit;
}

static bool refuse_size(const HttpRequest *request, Error *error)
{
    error_fill(error, ERROR_TOO_LARGE, "the request's body is larger than the limit of %zu bytes", size_limit(request));
    return error_hint(error, "split it into smaller requests, or raise --max-%s",
                      request->is_upload ? "upload" : "body");
}

typedef struct {
    const char *length, *encoding;
    unsigned count;
} Framing;

static enum MHD_Result note_framing(void *context, enum MHD_ValueKind kind, const char *name, const char *value)
{
    Framing *framing = context;

    (void)kind;
    if (text_same_name(name, MHD_HTTP_HEADER_CONTENT_LENGTH)) {
        framing->length = value;
        framing->count++;
    } else if (text_same_name(name, MHD_HTTP_HEADER_TRANSFER_ENCODING)) {
        framing->encoding = value;
        framing->count++;
    }
    return MHD_YES;
}

static const char *choose_id(HttpRequest *request)
{
    HttpServer *server = request->server;
    const char *given = http_header(request, REQUEST_ID_HEADER);
    size_t size = given == NULL ? 0 : strspn(given, PLAIN_CHARACTERS);

    if (size > 0 && size <= REQUEST_ID_LIMIT && given[size] == '\0')
        return arena_copy_text(request->arena, given);
    return arena_printf(request->arena, "%s-%" PRIu64, server->id_prefix, ++server->id_count);
}

static size_t piece_size(const HttpServer *server)
{
    return MIN_OF(UPLOAD_PIECE_BYTES, server->options.body_limit);
}

static bool is_upload(const HttpRequest *request)
{
    const HttpOptions *options = &request->server->options;
    HttpMessage message = {.method = request->message.method};
    Error ignored;

    return options->is_upload != NULL && target_parse(request->arena, request->target, &message, &ignored) &&
           options->is_upload(options->context, request->arena, &message);
}

static bool check_head(HttpRequest *request, const char *version, Error *error)
{
    const HttpOptions *options = &request->server->options;
    Framing framing = {0};
    int64_t length = 0;

    /* The library hands over the target as a C string; in its buffer the version comes next. */
    if (version != request->target_end + 1)
        return error_set(error, ERROR_INVALID_REQUEST, "the URL is missing or holds a NUL character");
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, note_framing, &framing);
    if (framing.count > 1)
        return error_set(error, ERROR_INVALID_REQUEST,
                         "a request may have one Content-Length or one Transfer-Encoding header, not more");
    if (framing.encoding != NULL && !text_same_name(framing.encoding, "chunked"))
        return error_set(error, ERROR_INVALID_REQUEST, "the only supported Transfer-Encoding is chunked");
    if (framing.length != NULL && !text_to_count(framing.length, &length))
        return refuse_size(request, error);
    request->is_upload =
        (framing.encoding != NULL || (uint64_t)length > piece_size(request->server)) && is_upload(request);
    if ((uint64_t)length > size_limit(request))
        return refuse_size(request, error);
    if (options->identify_sender != NULL && (framing.encoding != NULL || length > SMALL_BODY_BYTES)) {
        request->sender = options->identify_sender(options->context, request);
        request->is_anonymous = request->sender == NULL;
    }
    return true;
}

static bool receive(HttpRequest *request, const char *data, size_t size, Error *error)
{
    HttpServer *server = request->server;

    if (size > size_limit(request) - request->received)
        return refuse_size(request, error);
    if (size > server->options.bodies_in_flight_limit - server->body_bytes)
        return error_set(error, ERROR_UNAVAILABLE, "the bodies of all requests in flight reach the limit of %zu bytes",
                         server->options.bodies_in_flight_limit);
    if (request->is_anonymous && size > server->options.body_limit - server->anonymous_bytes)
        return error_set(error, ERROR_UNAVAILABLE,
                         "the bodies of callers who are not yet known reach the limit of %zu bytes",
                         server->options.body_limit);
    if (request->sender != NULL &&
        !shares_take(server->body_shares, request->sender, size, server->options.bodies_in_flight_limit))
        return error_set(error, ERROR_UNAVAILABLE,
                         "the bodies of your requests in flight reach your share of the limit of %zu bytes",
                         server->options.bodies_in_flight_limit);
    request->received += size;
    server->body_bytes += size;
    server->anonymous_bytes += request->is_anonymous ? size : 0;
    client_note_received(request->client, size);
    buffer_add(&request->body, data, size);
    return true;
}

static void dispatch(HttpRequest *request)
{
    HttpServer *server = request->server;
    Error error;

    request->dispatched = true;
    server->busy_count++;
    if (server->stopping) {
        error_fill(&error, ERROR_UNAVAILABLE, "the server is shutting down");
        http_add_header(request, MHD_HTTP_HEADER_CONNECTION, "close");
    } else if (target_parse(request->arena, request->target, &request->message, &error)) {
        server->options.handler(server->options.context, request);
        return;
    }
    reply_log_refusal(request, &error);
    http_reply_error(request, &error);
}

static void pass_piece(HttpRequest *request)
{
    HttpUpload *upload = request->upload;

    request->upload = NULL;
    upload->arrived(upload);
}

/* Gives the application what has arrived. Returns whether it has given the request back already. */
static bool hand_over(HttpRequest *request, bool continues)
{
    request->message.body = (Bytes){request->body.size > 0 ? request->body.data : "", request->body.size};
    request->message.continues = continues;
    request->client->deadline = 0;
    request->client->is_uploading = false;
    return request_call_application(request, request->dispatched ? pass_piece : dispatch);
}

void http_upload_continue(HttpRequest *request, HttpUpload *upload)
{
    request->upload = upload;
    request_hand_back(request);
}

/*
 * False if the connection is to be closed. A piece of an upload is handed over only when a byte after it is there. That
 * byte stays with the library, which therefore calls again after a resume, even if the client has stopped sending.
 */
static bool take_data(HttpRequest *request, const char *data, size_t *size)
{
    Error error;

    while (*size > 0) {
        if (request->state == REQUEST_ANSWERED) {
            if (request->upload == NULL) {
                linger_reply(request);
                return false;
            }
            release_body(request);
            client_await_request(request->server, request->client);
            request->client->is_uploading = true;
            request->state = REQUEST_RECEIVING;
        }
        size_t taken = request->is_upload ? MIN_OF(*size, piece_size(request->server) - request->body.size) : *size;

        if (taken > 0 && !receive(request, data, taken, &error)) {
            linger_refuse(request, &error);
            return false;
        }
        data += taken;
        *size -= taken;
        if (*size > 0 && !hand_over(request, true))
            break;
    }
    return true;
}

static enum MHD_Result queue_reply(HttpRequest *request)
{
    struct MHD_Response *response = request->response;

    request->response = NULL;
    if (request->stream == NULL)
        release_body(request);
    enum MHD_Result queued = MHD_queue_response(request->connection, (unsigned)request->status, response);

    MHD_destroy_response(response);
    return queued;
}

/* Called after the headers, for each part of the body, after the body, and once more after a resume. */
enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *url, const char *method,
                                const char *version, const char *data, size_t *size, void **state)
{
    HttpRequest *request = *state;
    Error error;

    (void)server;
    (void)connection;
    (void)url;
    if (request->state == REQUEST_NEW) {
        request->state = REQUEST_RECEIVING;
        request->id = choose_id(request);
        request->message.is_head = text_equal(method, "HEAD");
        request->message.method = request->message.is_head ? "GET" : arena_copy_text(request->arena, method);
        if (check_head(request, version, &error))
            return MHD_YES;
        linger_refuse(request, &error);
        return MHD_NO;
    }
    if (request->state == REQUEST_HELD)
        return MHD_YES;
    if (*size > 0)
        return take_data(request, data, size) ? MHD_YES : MHD_NO;
    return request->state == REQUEST_ANSWERED || hand_over(request, false) ? queue_reply(request) : MHD_YES;
}

const HttpMessage *http_message(const HttpRequest *request)
{
    return &request->message;
}

const char *http_header(const HttpRequest *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

Arena *http_arena(HttpRequest *request)
{
    return request->arena;
}

const char *http_request_id(const HttpRequest *request)
{
    return request->id;
}

const char *http_client_address(const HttpRequest *request)
{
    return request->client->address;
}

size_t http_requests_in_progress(const HttpRequest *request)
{
    return request->server->busy_count;
}

bool http_count_against(HttpRequest *request, const char *caller, size_t limit)
{
    if (!shares_take(request->server->request_shares, caller, 1, limit))
        return false;
    request->caller = caller;
    return true;
}
