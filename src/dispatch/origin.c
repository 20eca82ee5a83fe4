/*
 * A page in a browser can send requests to a loopback address. Its Origin header gives it away, and if it has had its
 * own name resolve to that address, the Host header does.
 */
#include <string.h>

#include "admission.h"
#include "tarn/base/host.h"
#include "tarn/base/text.h"

static const char *without_port(Arena *arena, const char *authority)
{
    size_t size = authority[0] == '[' ? strcspn(authority, "]") + 1 : strcspn(authority, ":");

    size = MIN_OF(size, strlen(authority));
    return arena_copy_bytes(arena, (Bytes){authority, size - (size > 0 && authority[size - 1] == '.')});
}

static bool is_own_host(const DispatchOptions *options, const char *host)
{
    VECTOR_EACH (allowed, &options->allowed_hosts) {
        if (text_same_name(*allowed, host))
            return true;
    }
    return host_is_loopback(host) || (options->allows_numeric_hosts && host_is_numeric(host));
}

/* A proxy may rewrite the Host header. The browser then vouches that the page came from where the request goes. */
static bool is_own_origin(Call *call, const char *origin, const char *host)
{
    const char *authority = strstr(origin, "://");
    const char *site = http_header(call->request, "Sec-Fetch-Site");

    if (authority == NULL)
        return false;
    authority += strlen("://");
    return (host != NULL && text_same_name(authority, host)) ||
           (site != NULL && text_equal(site, "same-origin") &&
            is_own_host(call->dispatcher->options, without_port(call->arena, authority)));
}

bool admission_check_origin(Call *call)
{
    const char *host = http_header(call->request, "Host");
    const char *origin = http_header(call->request, "Origin");

    if (catalog_authenticates(call->dispatcher->catalog))
        return true;
    if (host != NULL && !is_own_host(call->dispatcher->options, without_port(call->arena, host))) {
        error_fill(&call->error, ERROR_FORBIDDEN,
                   "the Host header names another server, and this one has no authentication");
        return error_hint(&call->error, "start Tarn with --allow-host NAME, or with --auth");
    }
    if (origin == NULL || is_own_origin(call, origin, host))
        return true;
    error_fill(&call->error, ERROR_FORBIDDEN,
               "the Origin header names another site, and this server has no authentication");
    return error_hint(&call->error, "behind a proxy, pass on the Host header and start Tarn with --allow-host NAME");
}
