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
#include <netinet/in.h>
#include <pthread.h>
#include <zlib.h>

#include "shares.h"
#include "tarn/base/thread.h"
#include "tarn/http.h"

#define RETRY_AFTER_SECONDS "1"

#define REQUEST_ID_HEADER "X-Request-Id"

typedef struct Linger Linger;

/* A connection. It belongs to the loop, and outlives its requests. */
typedef struct HttpClient {
    struct MHD_Connection *connection;
    char address[INET6_ADDRSTRLEN];
    HttpCertificate *certificate;
    uint64_t deadline; /* for the request that is arriving, on the loop's clock; 0 while one is answered */
    bool is_uploading; /* the application waits for its next piece */
    struct HttpClient *prev, *next;
} HttpClient;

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
    uv_timer_t sweep; /* looks for clients that are past their deadline */
    unsigned open_handles;
    bool run_again;

    pthread_mutex_t mutex; /* guards the mailbox; all else belongs to the loop */
    WorkItem *mailbox, **mailbox_tail;

    size_t request_count;
    size_t held_count; /* requests whose connection is suspended */
    size_t busy_count; /* requests that have been dispatched */
    size_t body_bytes, anonymous_bytes;
    Shares *body_shares, *request_shares; /* these have locks of their own */
    HttpClient *clients;
    char id_prefix[16];
    uint64_t id_count;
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
    /* Only the loop uses these. */
    HttpServer *server;
    struct MHD_Connection *connection;
    HttpClient *client;
    const char *id;
    RequestState state;
    bool suspended, dispatched, is_anonymous;
    const char *sender; /* whose share of the bodies in flight it takes, or NULL */
    const char *target;
    const char *target_end; /* in the library's own buffer */
    Buffer body;
    bool is_upload;
    size_t received; /* of the body, in all pieces */

    /* Only the thread that holds the request uses these. */
    Arena *arena;
    const char *caller; /* whose share of the requests in progress it takes, or NULL */
    HttpMessage message;
    HttpParameters headers;
    int status;
    struct MHD_Response *response; /* until it is queued */
    WorkItem hand_back;
    HttpUpload *upload; /* NULL unless the application waits for a piece */

    HttpStream *stream;
    z_stream *gzip;
    Buffer piece;
    size_t piece_sent;
    bool last_piece, failed;
};

/* server.c */
void server_post(HttpServer *server, WorkItem *item);
/* While stopping: gives replies a few seconds from now to leave. */
void server_extend_grace(HttpServer *server);
/* Whether this thread is running the server's mailbox, after which the library runs anyway. */
bool server_is_in_mailbox(const HttpServer *server);

/* listener.c */
bool listener_open(const char *host, int port, int *descriptor, int *bound_port, Error *error);

/* client.c */
void client_notify(void *server, struct MHD_Connection *connection, void **state,
                   enum MHD_ConnectionNotificationCode event);
HttpClient *client_of(struct MHD_Connection *connection);
void client_await_request(const HttpServer *server, HttpClient *client);
void client_note_received(HttpClient *client, size_t size);
void clients_drop_late(uv_timer_t *sweep);
/* Writes around the library, without waiting. False if nothing was sent. */
bool client_send_now(const HttpClient *client, const Buffer *bytes);
int client_descriptor(const HttpClient *client);

/* tls.c. A certificate is counted by reference, on the loop. Releasing accepts NULL. */
#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"
/* The library insists on a certificate or a callback, though each connection is given its own. */
int tls_offer_nothing(void);
HttpCertificate *tls_present(HttpCertificate *certificate, struct MHD_Connection *connection);
void tls_release(HttpCertificate *certificate);
bool tls_send(struct MHD_Connection *connection, const Buffer *bytes);

/* request.c: the library's callbacks, and the passing of a request between it and the application */
void *request_begin(void *server, const char *target, struct MHD_Connection *connection);
enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *url, const char *method,
                                const char *version, const char *data, size_t *size, void **state);
void request_end(void *server, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode why);
/* Calls `application`, and suspends the connection unless that answered. Returns whether it did answer. */
bool request_call_application(HttpRequest *request, void (*application)(HttpRequest *request));
/* From any thread. The caller must not touch the request afterwards. */
void request_hand_back(HttpRequest *request);

/* reply.c */
void reply_set_response(HttpRequest *request, int status, const char *content_type, struct MHD_Response *response);
/* For a refusal that the application never sees. */
void reply_log_refusal(const HttpRequest *request, const Error *error);

/* stream.c */
void stream_close(HttpRequest *request);

/* target.c */
bool target_parse(Arena *arena, const char *target, HttpMessage *message, Error *error);

/* linger.c */
/* Answers a request whose body will not be read. The caller then has the library close the connection. */
void linger_refuse(HttpRequest *request, const Error *error);
/* The same with the application's answer to an upload, which is in `request->piece`. */
void linger_reply(HttpRequest *request);
void linger_close_all(HttpServer *server);

#endif
