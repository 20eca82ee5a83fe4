#include "endpoint.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "tarn/base/host.h"
#include "tarn/base/text.h"

#define LAKES_PATH "/v1/lakes/"
#define TOKEN_SIZE_LIMIT 16384
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static const char *choose(Arena *arena, const Invocation *invocation, FlagId flag, const char *variable)
{
    const char *given = invocation_text(invocation, flag);

    return given != NULL ? arguments_trim(arena, given) : arguments_variable(arena, variable);
}

static char *url_part(Arena *arena, CURLU *url, CURLUPart part)
{
    char *text = NULL;

    (void)curl_url_get(url, part, &text, 0);
    char *copy = arena_copy_text(arena, text);

    curl_free(text);
    return copy;
}

/* The address of a lake, as the manual's examples have it in $LAKE, also names that lake. */
static bool read_url(Arena *arena, CURLU *url, const char *text, ServerEndpoint *endpoint, Error *error)
{
    if (curl_url_set(url, CURLUPART_URL, text, CURLU_DEFAULT_SCHEME | CURLU_PATH_AS_IS) != CURLUE_OK)
        return error_set(error, ERROR_INVALID_REQUEST, "expected a URL such as " DEFAULT_URL);
    const char *scheme = url_part(arena, url, CURLUPART_SCHEME);
    const char *host = url_part(arena, url, CURLUPART_HOST);
    const char *port = url_part(arena, url, CURLUPART_PORT);
    char *path = url_part(arena, url, CURLUPART_PATH);

    if (!text_equal(scheme, "http") && !text_equal(scheme, "https"))
        return error_set(error, ERROR_INVALID_REQUEST, "expected a URL that begins with http:// or https://");
    if (url_part(arena, url, CURLUPART_USER) != NULL || url_part(arena, url, CURLUPART_QUERY) != NULL) {
        error_fill(error, ERROR_INVALID_REQUEST, "the URL may have no user, password or query");
        return error_hint(error, "a token goes in TARN_TOKEN");
    }
    endpoint->is_loopback = host_is_loopback(text_lower(arena, host));
    /* A token crosses a network in the clear only if the URL says so. */
    if (strstr(text, "://") == NULL && endpoint->is_loopback)
        scheme = "http";
    for (size_t size = strlen(path); size > 0 && path[size - 1] == '/'; size--)
        path[size - 1] = '\0';
    char *lakes = strstr(path, LAKES_PATH);

    if (lakes != NULL && strchr(lakes + strlen(LAKES_PATH), '/') == NULL) {
        endpoint->lake = arena_copy_bytes(arena, text_percent_decode(arena, bytes_of(lakes + strlen(LAKES_PATH))));
        *lakes = '\0';
    }
    endpoint->url =
        arena_printf(arena, "%s://%s%s%s%s", scheme, host, port == NULL ? "" : ":", port == NULL ? "" : port, path);
    return true;
}

static bool read_token_file(Arena *arena, const char *path, const char **token, Error *error)
{
    char *text = arena_alloc(arena, TOKEN_SIZE_LIMIT + 1);
    FILE *file = fopen(path, "re");
    size_t size = file == NULL ? 0 : fread(text, 1, TOKEN_SIZE_LIMIT, file);
    bool is_read = file != NULL && !ferror(file);
    const char *cause = strerror(errno);

    if (file != NULL)
        fclose(file);
    if (!is_read)
        return error_set(error, ERROR_INVALID_REQUEST, "cannot read --token-file: %s", cause);
    *token = arguments_trim(arena, text + (text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
    return (**token != '\0' && size < TOKEN_SIZE_LIMIT && size == strlen(text)) ||
           error_set(error, ERROR_INVALID_REQUEST, "--token-file must hold a token in UTF-8, and nothing else");
}

static bool find_token(Arena *arena, const Invocation *invocation, const char **token, Error *error)
{
    const char *path = invocation_text(invocation, FLAG_TOKEN_FILE);

    *token = arguments_variable(arena, "TARN_TOKEN");
    if (path != NULL && !read_token_file(arena, path, token, error))
        return false;
    for (const char *at = *token; at != NULL && *at != '\0'; at++) {
        if (!isgraph((unsigned char)*at))
            return error_set(error, ERROR_INVALID_REQUEST, "the token in %s has a blank, a line end or an accent in it",
                             path != NULL ? "--token-file" : "TARN_TOKEN");
    }
    return true;
}

bool endpoint_find(Arena *arena, const Invocation *invocation, ServerEndpoint *endpoint, Error *error)
{
    const char *text = choose(arena, invocation, FLAG_URL, "TARN_URL");
    const char *lake = choose(arena, invocation, FLAG_LAKE, "TARN_LAKE");
    bool has_url_flag = invocation_text(invocation, FLAG_URL) != NULL;
    bool has_lake_flag = invocation_text(invocation, FLAG_LAKE) != NULL;
    CURLU *url = curl_url();

    *endpoint = (ServerEndpoint){.ca_file = choose(arena, invocation, FLAG_CA_FILE, "SSL_CERT_FILE")};
    bool is_valid = read_url(arena, url, text == NULL ? DEFAULT_URL : text, endpoint, error);

    curl_url_cleanup(url);
    if (!is_valid)
        return error_context(error, "%s", has_url_flag ? "--url" : "TARN_URL");
    if (endpoint->lake == NULL || (has_lake_flag && !has_url_flag))
        endpoint->lake = lake == NULL ? "default" : lake;
    else if (lake != NULL && has_lake_flag == has_url_flag && !text_same_name(lake, endpoint->lake))
        return error_set(error, ERROR_INVALID_REQUEST, "the URL is that of lake %s, but %s is %s", endpoint->lake,
                         has_lake_flag ? "--lake" : "TARN_LAKE", lake);
    return find_token(arena, invocation, &endpoint->token, error);
}
