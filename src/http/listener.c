/* The listening socket. It is opened here because the library does not say why a bind failed. */
#include "server.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "tarn/base/text.h"

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

bool listener_open(const char *host, int port, int *descriptor, int *bound_port, Error *error)
{
    const char *numeric = text_same_name(host, "localhost") ? "127.0.0.1" : host;
    const int on = 1;
    Address address = {0};
    socklen_t size = sizeof address;

    if (uv_ip4_addr(numeric, port, &address.v4) != 0 && uv_ip6_addr(numeric, port, &address.v6) != 0)
        return error_set(error, ERROR_INVALID_REQUEST, "cannot listen on %s: it is not a numeric address", host);
    int listener = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(listener, &address.any, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, &address.any, &size) != 0) {
        error_fill(error, ERROR_UNAVAILABLE, "cannot listen on %s port %d: %s", host, port, strerror(errno));
        if (listener >= 0)
            close(listener);
        return false;
    }
    *descriptor = listener;
    *bound_port = ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
    return true;
}
