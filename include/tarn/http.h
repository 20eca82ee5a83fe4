/*
 * An HTTP server on one event loop, built on libmicrohttpd and libuv. It knows nothing of lakes. It receives a whole
 * request and calls a handler, which may answer at once or later from any thread, with a whole reply or a stream.
 */
#ifndef TARN_HTTP_H
#define TARN_HTTP_H

#include <uv.h>

#include "tarn/base/buffer.h"
#include "tarn/base/error.h"
#include "tarn/base/pool.h"
#include "tarn/base/vector.h"

typedef struct HttpServer HttpServer;

/*
 * One request. It stays valid, with its arena and body, until it has been answered, even if the client has left. One
 * thread works on it at a time, and answers it exactly once.
 */
typedef struct HttpRequest HttpRequest;

/* Called on the loop when the whole body has arrived, or the first piece of an upload. Must not block. */
typedef void HttpHandler(void *context, HttpRequest *request);

typedef struct HttpMessage HttpMessage;

/* A certificate chain and its key. */
typedef struct HttpCertificate HttpCertificate;

bool http_load_certificate(const char *chain_file, const char *key_file, HttpCertificate **certificate, Error *error);

typedef struct {
    const char *host; /* a numeric address, or localhost */
    int port;         /* 0 picks a free one */
    size_t body_limit;
    size_t bodies_in_flight_limit; /* all unanswered requests together; past it the answer is 503 */
    unsigned connection_limit;
    unsigned idle_timeout_seconds;
    HttpHandler *handler;
    void *context;
    /*
     * If set, it is asked on the loop about each request with a large body, once the headers are there. It names the
     * caller, whose bodies may take half of what the others' leave of `bodies_in_flight_limit`. The bodies for which it
     * gives NULL share one `body_limit`, so that unauthenticated senders cannot crowd the others out.
     */
    const char *(*identify_sender)(void *context, HttpRequest *request);
    /* If set, it says on the loop whether a large body is an upload, which is handed over in pieces. */
    bool (*is_upload)(void *context, Arena *arena, const HttpMessage *message);
    size_t upload_limit;          /* for those, in place of `body_limit` */
    HttpCertificate *certificate; /* NULL for plain HTTP. The server takes it over, even if it cannot start. */
} HttpOptions;

bool http_start(uv_loop_t *loop, const HttpOptions *options, HttpServer **server, Error *error);
/* For the connections to come, on a server that was started with one. Takes it over. Call it on the loop. */
void http_replace_certificate(HttpServer *server, HttpCertificate *certificate);
int http_port(const HttpServer *server);
/*
 * Stops accepting, waits until every request is answered and for a few seconds until replies are sent, then closes its
 * handles, frees the server and calls `stopped`. Call it on the loop.
 */
void http_stop(HttpServer *server, void (*stopped)(void *context), void *context);
/* Runs `item` on the loop. Any thread may call it while a request is unanswered. */
void http_run_on_loop(HttpRequest *request, WorkItem *item);

typedef struct {
    const char *name, *value;
} HttpParameter;

typedef VECTOR(HttpParameter) HttpParameters;

/* The segments and the query are valid UTF-8, without NULs. */
struct HttpMessage {
    const char *method; /* HEAD arrives as GET */
    bool is_head;
    TextList segments;      /* the path, split at slashes and then decoded; no empty ones */
    TextList form_segments; /* the same, with `+` as a space */
    bool ends_in_slash;     /* the path does */
    HttpParameters query;   /* decoded, `+` as a space */
    Bytes body;
    bool continues; /* `body` is a piece of an upload, and not the last */
};

const HttpMessage *http_message(const HttpRequest *request);
const char *http_header(const HttpRequest *request, const char *name); /* NULL if absent */
Arena *http_arena(HttpRequest *request);
/* The client's X-Request-Id if that is short and plain, or else a new one. The reply carries it. */
const char *http_request_id(const HttpRequest *request);
const char *http_client_address(const HttpRequest *request);
/* The requests that have arrived whole and whose replies have not left, this one included. Call it on the loop. */
size_t http_requests_in_progress(const HttpRequest *request);

/* The functions below may be called from any thread. */

/*
 * Counts the request as that caller's until its reply has left. False if the caller would have more than half of what
 * the others leave of `limit`. Call it at most once. The name must live as long as the request.
 */
bool http_count_against(HttpRequest *request, const char *caller, size_t limit);
/* Adds a header to the coming reply. */
void http_add_header(HttpRequest *request, const char *name, const char *value);
/* Takes the contents of `body` and leaves it empty. A 503 gets Retry-After. The request must not be used afterwards. */
void http_reply(HttpRequest *request, int status, const char *content_type, Buffer *body);
/* The API's error document with its status. */
void http_reply_error(HttpRequest *request, const Error *error);

/* The rest of an upload, which arrives no faster than it is taken. Both functions are called on the loop. */
typedef struct HttpUpload {
    /* The message has the next piece, and the request is the application's again. */
    void (*arrived)(struct HttpUpload *upload);
    /* The body will never be complete. The request and its arena are freed when this returns. */
    void (*abandoned)(struct HttpUpload *upload);
} HttpUpload;

/* Gives a request whose body continues back to the server. To answer it instead closes the connection. */
void http_upload_continue(HttpRequest *request, HttpUpload *upload);

/* A reply that is produced piece by piece, no faster than the client reads. Both functions are called on the loop. */
typedef struct HttpStream {
    /* Asks for the next piece: answer, from any thread, with one http_stream_send or http_stream_fail. */
    void (*more)(struct HttpStream *stream);
    /* The last call, never while a piece is owed. The request and its arena are freed when it returns. */
    void (*close)(struct HttpStream *stream);
} HttpStream;

/* Starts a 200 reply with the contents of `first`. A client that accepts gzip gets it, on the caller's thread. */
void http_stream_begin(HttpRequest *request, const char *content_type, HttpStream *stream, Buffer *first);
/* Takes the contents of `piece`, which may be empty. */
void http_stream_send(HttpRequest *request, Buffer *piece, bool last);
/* Cuts the connection without the final chunk, so that the client cannot take the reply for complete. */
void http_stream_fail(HttpRequest *request);

#endif
