/*
 * Connections, and the time that a request may take to arrive. The library times only silence, which a client that
 * sends a byte now and then never reaches.
 */
#include "server.h"

#include <netdb.h>
#include <stdlib.h>
#include <utlist.h>

#include "tarn/base/memory.h"

/* A kept connection may be silent for one time-out first. */
#define TIMEOUTS_PER_REQUEST 2
/* A body earns time at about 16 KB a second. */
#define BYTES_PER_MILLISECOND 16

HttpClient *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

int client_descriptor(const HttpClient *client)
{
    return MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

void client_await_request(const HttpServer *server, HttpClient *client)
{
    client->deadline =
        uv_now(server->loop) + UINT64_C(1000) * TIMEOUTS_PER_REQUEST * server->options.idle_timeout_seconds;
}

void client_note_received(HttpClient *client, size_t size)
{
    client->deadline += size / BYTES_PER_MILLISECOND;
}

static HttpClient *open_client(HttpServer *server, struct MHD_Connection *connection)
{
    HttpClient *client = memory_alloc(sizeof(HttpClient));
    const struct sockaddr *peer = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;

    client->connection = connection;
    (void)getnameinfo(peer, peer->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6),
                      client->address, sizeof client->address, NULL, 0, NI_NUMERICHOST);
    if (server->options.certificate != NULL)
        client->certificate = tls_present(server->options.certificate, connection);
    client_await_request(server, client);
    DL_APPEND(server->clients, client);
    return client;
}

void client_notify(void *server, struct MHD_Connection *connection, void **state,
                   enum MHD_ConnectionNotificationCode event)
{
    HttpServer *self = server;
    HttpClient *client = *state;

    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = open_client(self, connection);
        return;
    }
    /* At its connection limit the library stops listening, and only looks again on the run after a close. */
    self->run_again = true;
    DL_DELETE(self->clients, client);
    tls_release(client->certificate);
    free(client);
}

void clients_drop_late(uv_timer_t *sweep)
{
    const HttpServer *server = sweep->data;

    for (const HttpClient *client = server->clients; client != NULL; client = client->next) {
        if (client->deadline != 0 && client->deadline < uv_now(server->loop))
            (void)shutdown(client_descriptor(client), SHUT_RDWR);
        /* The library misses an end that came with the last bytes, until its time-out. This wakes it to read again. */
        else if (client->is_uploading && recv(client_descriptor(client), &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) == 0)
            (void)shutdown(client_descriptor(client), SHUT_RD);
    }
}

bool client_send_now(const HttpClient *client, const Buffer *bytes)
{
    if (client->certificate != NULL)
        return tls_send(client->connection, bytes);
    return send(client_descriptor(client), bytes->data, bytes->size, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}
