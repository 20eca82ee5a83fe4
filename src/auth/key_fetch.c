/* Fetching a provider's public keys over HTTP, by way of its discovery document unless their URL is configured. */
#include <curl/curl.h>
#include <string.h>

#include "key_set.h"
#include "tarn/base/host.h"
#include "tarn/base/text.h"

#define TIMEOUT_SECONDS 5L
#define DOCUMENT_LIMIT MEBIBYTE
#define KEY_LIMIT 100

bool issuer_check_url(const char *url, Error *error)
{
    CURLU *parsed = curl_url();
    char *scheme = NULL;
    char *host = NULL;
    bool is_safe = curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
                   curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
                   curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
                   (text_equal(scheme, "https") || (text_equal(scheme, "http") && host_is_loopback(host)));

    curl_free(scheme);
    curl_free(host);
    curl_url_cleanup(parsed);
    return is_safe || error_set(error, ERROR_INVALID_REQUEST, "expected an https:// URL; http:// is for loopback only");
}

static size_t receive(char *data, size_t one, size_t size, void *context)
{
    Buffer *body = context;

    (void)one;
    if (size > DOCUMENT_LIMIT - body->size)
        return 0;
    buffer_add(body, data, size);
    return size;
}

static bool fetch_json(const OidcOptions *options, Arena *arena, const char *url, json_t **document, Error *error)
{
    CURL *handle = curl_easy_init();
    Buffer body = {0};
    long status = 0;

    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "tarn/" TARN_VERSION);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &body);
    if (options->ca_file != NULL)
        curl_easy_setopt(handle, CURLOPT_CAINFO, options->ca_file);
    CURLcode outcome = curl_easy_perform(handle);
    bool fetched = false;

    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(handle);
    if (outcome == CURLE_WRITE_ERROR)
        error_fill(error, ERROR_UNAVAILABLE, "the document is larger than the limit of 1 MiB");
    else if (outcome != CURLE_OK)
        error_fill(error, ERROR_UNAVAILABLE, "%s", curl_easy_strerror(outcome));
    else if (status != 200)
        error_fill(error, ERROR_UNAVAILABLE, "the answer is %ld", status);
    else
        fetched = json_parse(arena, (Bytes){buffer_text(&body), body.size}, 256 * MEBIBYTE, document, error);
    buffer_free(&body);
    return fetched || error_context(error, "%.500s", url);
}

static const char *text_member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static bool discover_keys_url(const OidcOptions *options, Arena *arena, const char **url, Error *error)
{
    const char *issuer = options->issuer;
    const char *slash = issuer[strlen(issuer) - 1] == '/' ? "" : "/";
    json_t *document;

    if (!fetch_json(options, arena, arena_printf(arena, "%s%s.well-known/openid-configuration", issuer, slash),
                    &document, error))
        return false;
    if (!text_equal(text_member(document, "issuer"), issuer))
        return error_set(error, ERROR_UNAVAILABLE,
                         "the discovery document is not for the issuer %s; a final slash counts", issuer);
    *url = text_member(document, "jwks_uri");
    return issuer_check_url(*url == NULL ? "" : *url, error) ||
           error_context(error, "the discovery document's jwks_uri");
}

static bool read_keys(const OidcOptions *options, KeySet *set, Error *error)
{
    const char *url = options->keys_url;
    json_t *document;

    if ((url == NULL && !discover_keys_url(options, set->arena, &url, error)) ||
        !fetch_json(options, set->arena, url, &document, error))
        return false;
    json_t *keys = json_object_get(document, "keys");

    if (!json_is_array(keys) || json_array_size(keys) > KEY_LIMIT)
        return error_set(error, ERROR_UNAVAILABLE, "%.500s is not a key set within the limit of %d keys", url,
                         KEY_LIMIT);
    for (size_t i = 0; i < json_array_size(keys); i++)
        key_set_add(set, json_array_get(keys, i));
    return true;
}

bool key_set_fetch(const OidcOptions *options, KeySet *set, Error *error)
{
    *set = (KeySet){.arena = arena_new()};
    if (read_keys(options, set, error))
        return true;
    key_set_free(set);
    return false;
}
