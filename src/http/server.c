/* Drives libmicrohttpd from libuv, and carries work from other threads to the loop. */
#include "server.h"

#include <stdlib.h>
#include <unistd.h>

#include "tarn/base/digest.h"
#include "tarn/base/memory.h"

#define GRACE_MILLISECONDS 3000
#define SWEEP_MILLISECONDS 1000
#define ID_PREFIX_BYTES 6

static _Thread_local const HttpServer *in_mailbox_of;

static void on_handle_closed(uv_handle_t *handle)
{
    HttpServer *server = handle->data;
    void (*stopped)(void *context) = server->stopped;
    void *context = server->stopped_context;

    if (--server->open_handles > 0)
        return;
    pthread_mutex_destroy(&server->mutex);
    shares_free(server->body_shares);
    shares_free(server->request_shares);
    free(server);
    stopped(context);
}

static void finish(HttpServer *server)
{
    uv_handle_t *handles[] = {(uv_handle_t *)&server->poll,  (uv_handle_t *)&server->timer,
                              (uv_handle_t *)&server->idle,  (uv_handle_t *)&server->wake,
                              (uv_handle_t *)&server->grace, (uv_handle_t *)&server->sweep};

    server->open_handles = COUNT_OF(handles);
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        uv_close(handles[i], on_handle_closed);
    MHD_stop_daemon(server->daemon);
    linger_close_all(server);
    tls_release(server->options.certificate);
}

static void on_idle(uv_idle_t *idle);
static void on_timer(uv_timer_t *timer);

/* The only place that runs the library, and never called from one of its callbacks. */
static void run(HttpServer *server)
{
    MHD_UNSIGNED_LONG_LONG timeout;

    server->run_again = false;
    MHD_run(server->daemon);
    if (server->stopping && server->held_count == 0 && (server->request_count == 0 || server->grace_over)) {
        finish(server);
        return;
    }
    bool has_timeout = MHD_get_timeout(server->daemon, &timeout) == MHD_YES;

    /* A timer of zero that restarts itself would keep libuv from polling. */
    if (server->run_again || (has_timeout && timeout == 0)) {
        uv_idle_start(&server->idle, on_idle);
        return;
    }
    uv_idle_stop(&server->idle);
    if (has_timeout)
        uv_timer_start(&server->timer, on_timer, timeout, 0);
}

static void on_idle(uv_idle_t *idle)
{
    run(idle->data);
}

static void on_timer(uv_timer_t *timer)
{
    run(timer->data);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    run(poll->data);
}

static void on_grace_over(uv_timer_t *timer)
{
    HttpServer *server = timer->data;

    server->grace_over = true;
    run(server);
}

void server_extend_grace(HttpServer *server)
{
    server->grace_over = false;
    uv_timer_start(&server->grace, on_grace_over, GRACE_MILLISECONDS, 0);
}

static void on_mail(uv_async_t *wake)
{
    HttpServer *server = wake->data;

    pthread_mutex_lock(&server->mutex);
    WorkItem *item = server->mailbox;

    server->mailbox = NULL;
    server->mailbox_tail = &server->mailbox;
    pthread_mutex_unlock(&server->mutex);

    in_mailbox_of = server;
    while (item != NULL) {
        WorkItem *next = item->next;

        item->run(item);
        item = next;
    }
    in_mailbox_of = NULL;
    /* Resuming a connection wakes nothing. */
    run(server);
}

void server_post(HttpServer *server, WorkItem *item)
{
    item->next = NULL;
    pthread_mutex_lock(&server->mutex);
    /* Under the mutex, since the server may be freed as soon as the loop can see the item. */
    if (server->mailbox == NULL)
        uv_async_send(&server->wake);
    *server->mailbox_tail = item;
    server->mailbox_tail = &item->next;
    pthread_mutex_unlock(&server->mutex);
}

bool server_is_in_mailbox(const HttpServer *server)
{
    return in_mailbox_of == server;
}

static void start_handles(HttpServer *server)
{
    uv_poll_init(server->loop, &server->poll, MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(server->loop, &server->timer);
    uv_timer_init(server->loop, &server->grace);
    uv_timer_init(server->loop, &server->sweep);
    uv_idle_init(server->loop, &server->idle);
    uv_async_init(server->loop, &server->wake, on_mail);
    server->poll.data = server->timer.data = server->grace.data = server->idle.data = server->wake.data = server;
    server->sweep.data = server;
    uv_timer_start(&server->sweep, clients_drop_late, SWEEP_MILLISECONDS, SWEEP_MILLISECONDS);
    uv_poll_start(&server->poll, UV_READABLE, on_readable);
}

static void choose_id_prefix(HttpServer *server)
{
    Arena *arena = arena_new();

    (void)snprintf(server->id_prefix, sizeof server->id_prefix, "%s", text_random(arena, ID_PREFIX_BYTES));
    arena_free(arena);
}

bool http_start(uv_loop_t *loop, const HttpOptions *options, HttpServer **server, Error *error)
{
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)tls_offer_nothing},
        {MHD_OPTION_END, 0, NULL},
    };
    bool is_secure = options->certificate != NULL;
    int listener;
    int port;

    if (!listener_open(options->host, options->port, &listener, &port, error)) {
        tls_release(options->certificate);
        return false;
    }
    HttpServer *self = memory_alloc(sizeof *self);

    *self = (HttpServer){.options = *options, .loop = loop, .port = port, .mailbox_tail = &self->mailbox};
    /* clang-format off */
    self->daemon = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (is_secure ? MHD_USE_TLS : 0),
                                    0, NULL, NULL, request_advance, self,
                                    MHD_OPTION_LISTEN_SOCKET, listener,
                                    MHD_OPTION_CONNECTION_LIMIT, options->connection_limit,
                                    MHD_OPTION_CONNECTION_TIMEOUT, options->idle_timeout_seconds,
                                    MHD_OPTION_URI_LOG_CALLBACK, request_begin, self,
                                    MHD_OPTION_NOTIFY_COMPLETED, request_end, self,
                                    MHD_OPTION_NOTIFY_CONNECTION, client_notify, self,
                                    MHD_OPTION_ARRAY, is_secure ? tls : &tls[COUNT_OF(tls) - 1],
                                    MHD_OPTION_END);
    /* clang-format on */
    if (self->daemon == NULL) {
        close(listener);
        tls_release(options->certificate);
        free(self);
        return error_set(error, ERROR_INTERNAL, "libmicrohttpd did not start");
    }
    pthread_mutex_init(&self->mutex, NULL);
    self->body_shares = shares_new();
    self->request_shares = shares_new();
    choose_id_prefix(self);
    start_handles(self);
    *server = self;
    return true;
}

int http_port(const HttpServer *server)
{
    return server->port;
}

void http_stop(HttpServer *server, void (*stopped)(void *context), void *context)
{
    server->stopping = server->run_again = true;
    server->stopped = stopped;
    server->stopped_context = context;
    close(MHD_quiesce_daemon(server->daemon));
    server_extend_grace(server);
    uv_idle_start(&server->idle, on_idle);
}

void http_run_on_loop(HttpRequest *request, WorkItem *item)
{
    server_post(request->server, item);
}
