/*
 * Refusing a request in the middle of its body. The library cannot reply there, so the reply is written to the socket.
 * Closing a socket with unread input resets it, and a client that is still sending would never see that reply; so a
 * copy of the descriptor stays open for a while, discarding what arrives.
 */
#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "tarn/base/memory.h"
#include "tarn/http/error.h"

#define LINGER_MILLISECONDS 5000
#define LINGER_COUNT_LIMIT 128

struct Linger {
    HttpServer *server;
    int descriptor;
    uv_poll_t poll;
    uv_timer_t timer;
    unsigned open_handles;
    Linger *prev, *next;
};

static void on_handle_closed(uv_handle_t *handle)
{
    Linger *linger = handle->data;

    if (--linger->open_handles == 0)
        free(linger);
}

static void end(Linger *linger)
{
    DL_DELETE(linger->server->lingering, linger);
    linger->server->linger_count--;
    linger->open_handles = 2;
    uv_close((uv_handle_t *)&linger->poll, on_handle_closed);
    uv_close((uv_handle_t *)&linger->timer, on_handle_closed);
    close(linger->descriptor);
}

static void on_timeout(uv_timer_t *timer)
{
    end(timer->data);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    Linger *linger = poll->data;
    char discarded[64 * 1024];
    ssize_t size = recv(linger->descriptor, discarded, sizeof discarded, MSG_DONTWAIT);

    (void)events;
    if (status < 0 || size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
        end(linger);
}

static void begin(HttpServer *server, int connection)
{
    int descriptor = fcntl(connection, F_DUPFD_CLOEXEC, 0);

    if (descriptor < 0)
        return;
    Linger *linger = memory_alloc(sizeof *linger);

    if (uv_poll_init(server->loop, &linger->poll, descriptor) != 0) {
        close(descriptor);
        free(linger);
        return;
    }
    uv_timer_init(server->loop, &linger->timer);
    linger->server = server;
    linger->descriptor = descriptor;
    linger->poll.data = linger->timer.data = linger;
    uv_poll_start(&linger->poll, UV_READABLE, on_readable);
    uv_timer_start(&linger->timer, on_timeout, LINGER_MILLISECONDS, 0);
    DL_APPEND(server->lingering, linger);
    server->linger_count++;
}

static void send_reply(HttpRequest *request, int status, Buffer *body)
{
    Buffer reply = {0};

    buffer_printf(&reply, "HTTP/1.1 %d %s\r\n", status, MHD_get_reason_phrase_for((unsigned)status));
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
        buffer_add_text(&reply, "Retry-After: " RETRY_AFTER_SECONDS "\r\n");
    buffer_printf(&reply, REQUEST_ID_HEADER ": %s\r\n", request->id);
    VECTOR_EACH (header, &request->headers) {
        if (strpbrk(header->value, "\r\n") == NULL)
            buffer_printf(&reply, "%s: %s\r\n", header->name, header->value);
    }
    buffer_printf(&reply, "Connection: close\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n",
                  body->size);
    buffer_add(&reply, body->data, body->size);
    if (client_send_now(request->client, &reply) && request->server->linger_count < LINGER_COUNT_LIMIT)
        begin(request->server, client_descriptor(request->client));
    buffer_free(body);
    buffer_free(&reply);
}

void linger_refuse(HttpRequest *request, const Error *error)
{
    Buffer body = {0};

    reply_log_refusal(request, error);
    http_write_error(&(JsonWriter){.out = &body}, error);
    buffer_add_char(&body, '\n');
    send_reply(request, http_error_status(error->code), &body);
}

void linger_reply(HttpRequest *request)
{
    send_reply(request, request->status, &request->piece);
}

void linger_close_all(HttpServer *server)
{
    Linger *linger;
    Linger *next;

    DL_FOREACH_SAFE (server->lingering, linger, next)
        end(linger);
}
