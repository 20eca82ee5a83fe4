/*
 * What the files of the http module share.
 *
 * Invariant: while the application holds a request (it owes a reply, or a piece of a stream), the request's connection
 * is suspended or the loop is inside the application's callback. libmicrohttpd never closes such a connection, so a
 * request is freed in one place: when the library reports it complete.
 */
#ifndef TARN_HTTP_SERVER_H
#define TARN_HTTP_SERVER_H

#include <microhttpd.h>
#include <pthread.h>
#include <zlib.h>

#include "tarn/http.h"

#define RETRY_AFTER_SECONDS "1"

typedef struct Linger Linger;

struct HttpServer {
    HttpOptions options;
    uv_loop_t *loop;
    struct MHD_Daemon *daemon;
    int port;

    uv_poll_t poll;   /* the library's epoll descriptor */
    uv_timer_t timer; /* its next timeout */
    uv_idle_t idle;   /* active while it has more to do at once */
    uv_async_t wake;  /* the mailbox is no longer empty */
    uv_timer_t grace; /* while stopping: how long replies may still take */
    unsigned open_handles;
    bool run_again;

    pthread_mutex_t mutex; /* guards the mailbox; all else belongs to the loop */
    Job *mailbox, **mailbox_tail;

    size_t request_count;
    size_t held_count; /* requests whose connection is suspended */
    size_t body_bytes;
    Linger *lingering;
    size_t linger_count;

    bool stopping, grace_over;
    void (*stopped)(void *context);
    void *stopped_context;
};

typedef enum {
    REQUEST_NEW,
    REQUEST_RECEIVING,
    REQUEST_HELD,     /* the application owes a reply or a piece */
    REQUEST_ANSWERED, /* the library is to send what the application gave */
} RequestState;

struct HttpRequest {
    /* The loop's. */
    HttpServer *server;
    struct MHD_Connection *connection;
    RequestState state;
    bool suspended;
    const char *target;
    const char *target_end; /* in the library's own buffer */
    Buffer body;

    /* Whoever holds the request's. */
    Arena *arena;
    HttpMessage message;
    VECTOR(HttpParameter) headers;
    int status;
    struct MHD_Response *response; /* until it is queued */
    Job hand_back;

    HttpStream *stream;
    z_stream *gzip;
    Buffer piece;
    size_t piece_sent;
    bool last_piece, failed;
};

/* server.c */
void server_post(HttpServer *server, Job *job);
/* While stopping: gives replies a few seconds from now to leave. */
void server_extend_grace(HttpServer *server);
/* Whether this thread is running the server's mailbox, after which the library runs anyway. */
bool server_is_in_mailbox(const HttpServer *server);

/* listener.c */
bool listener_open(const char *host, int port, int *descriptor, int *bound_port, Error *error);

/* request.c: the library's callbacks, and the passing of a request between it and the application */
void *request_begin(void *server, const char *target, struct MHD_Connection *connection);
enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *url, const char *method,
                                const char *version, const char *data, size_t *size, void **state);
void request_end(void *server, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode why);
/* Calls `application`, and suspends the connection unless that answered. Returns whether it did answer. */
bool request_lend(HttpRequest *request, void (*application)(HttpRequest *request));
/* From any thread. The caller must not touch the request afterwards. */
void request_hand_back(HttpRequest *request);

/* reply.c */
void reply_set_response(HttpRequest *request, int status, const char *content_type, struct MHD_Response *response);

/* stream.c */
void stream_close(HttpRequest *request);

/* target.c */
bool target_parse(Arena *arena, const char *target, HttpMessage *message, Error *error);

/* linger.c */
/* Answers a request whose body will not be read. The caller then has the library close the connection. */
void linger_refuse(HttpRequest *request, const Error *error);
void linger_close_all(HttpServer *server);

#endif
