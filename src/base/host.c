#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "tarn/base/host.h"
#include "tarn/base/text.h"

static bool parse_v6(const char *host, struct in6_addr *address)
{
    char bare[INET6_ADDRSTRLEN + 2];
    size_t size = strlen(host);
    size_t bracket = size > 2 && host[0] == '[' && host[size - 1] == ']';

    (void)snprintf(bare, sizeof bare, "%.*s", (int)(size - 2 * bracket), host + bracket);
    return inet_pton(AF_INET6, bare, address) == 1;
}

bool host_is_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;

    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (parse_v6(host, &v6))
        return memcmp(&v6, &in6addr_loopback, sizeof v6) == 0;
    return text_same_name(host, "localhost");
}

bool host_is_numeric(const char *host)
{
    return inet_pton(AF_INET, host, &(struct in_addr){0}) == 1 || parse_v6(host, &(struct in6_addr){0});
}
