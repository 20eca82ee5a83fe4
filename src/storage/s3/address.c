/* From a path such as s3://bucket/key to a URL, plain or signed. */
#include <string.h>

#include "s3.h"
#include "tarn/base/text.h"

#define LOWER_CASE_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"
#define BUCKET_CHARACTERS LOWER_CASE_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-._"
#define LONGEST_HOST_LABEL 63

static bool find_endpoint(const S3Options *options, Arena *arena, const char *path, S3Address *address,
                          const char **endpoint, Error *error)
{
    bool is_google = path[0] == 'g';
    bool is_cloudflare = text_starts_with(path, "r2");

    address->region = options->region != NULL ? options->region : is_google || is_cloudflare ? "auto" : "us-east-1";
    *endpoint = options->endpoint;
    if (*endpoint != NULL)
        return true;
    if (is_cloudflare) {
        storage_fill_error(error, STORAGE_FAULT_UNSUPPORTED,
                           "cannot reach %.1500s: r2:// has an endpoint for each account", path);
        return error_hint(error, "start Tarn with --s3-endpoint");
    }
    *endpoint = is_google ? "https://storage.googleapis.com"
                          : arena_printf(arena, "https://s3.%s.amazonaws.com%s", address->region,
                                         text_starts_with(address->region, "cn-") ? ".cn" : "");
    return true;
}

/* A wildcard certificate covers one label, so a bucket with a dot stays in the path unless the settings say otherwise.
 */
static bool goes_in_host(const S3Options *options, const char *bucket)
{
    if (options->style != S3_STYLE_AUTOMATIC)
        return options->style == S3_STYLE_VIRTUAL;
    return options->endpoint == NULL && bucket[strspn(bucket, LOWER_CASE_AND_DIGITS "-")] == '\0' &&
           strlen(bucket) <= LONGEST_HOST_LABEL;
}

bool s3_find_address(const S3Options *options, Arena *arena, const char *path, S3Address *address, Error *error)
{
    const char *bucket = strstr(path, "://") + strlen("://");
    size_t size = strcspn(bucket, "/");
    const char *endpoint;

    if (size == 0 || bucket[0] == '.' || strspn(bucket, BUCKET_CHARACTERS) < size)
        return error_set(error, ERROR_INVALID_REQUEST,
                         "%.1500s does not begin with a bucket's name of letters, digits, '-', '.' and '_'", path);
    address->bucket = arena_copy_bytes(arena, (Bytes){bucket, size});
    address->key = bucket + size + (bucket[size] == '/');
    address->key_start = (size_t)(address->key - path);
    if (!find_endpoint(options, arena, path, address, &endpoint, error))
        return false;
    const char *host = strstr(endpoint, "://") + strlen("://");
    bool in_host = goes_in_host(options, address->bucket);

    address->host = in_host ? arena_printf(arena, "%s.%s", address->bucket, host) : host;
    address->origin = arena_printf(arena, "%.*s%s", (int)(host - endpoint), endpoint, address->host);
    address->root = in_host ? "" : arena_printf(arena, "/%s", address->bucket);
    return true;
}

bool s3_presign(const S3Options *options, const Credentials *keys, Arena *arena, const char *path, time_t now,
                const char **url, Error *error)
{
    S3Address address;
    NameValues query = {0};

    if (!s3_find_address(options, arena, path, &address, error))
        return false;
    /* That URL would list the bucket. */
    if (address.key[0] == '\0')
        return error_set(error, ERROR_FORBIDDEN, "%.1500s is a bucket, not a file", path);
    Signer signer = signer_make(arena, keys->key_id, keys->secret, address.region, now);
    const NameValue fields[] = {
        {"X-Amz-Algorithm", SIGV4_ALGORITHM},
        {"X-Amz-Credential", signer.credential},
        {"X-Amz-Date", signer.time},
        {"X-Amz-Expires", arena_printf(arena, "%" PRId64, options->presign_seconds)},
        {"X-Amz-Security-Token", keys->session_token},
        {"X-Amz-SignedHeaders", "host"},
    };

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i].value != NULL)
            *VECTOR_ADD(arena, &query) = fields[i];
    }
    Signable request = {.method = "GET",
                        .path =
                            arena_printf(arena, "%s/%s", address.root, text_percent_encode(arena, address.key, true)),
                        .query = sigv4_query(arena, &query),
                        .headers = {&(NameValue){"host", address.host}, 1, 1},
                        .payload_hash = "UNSIGNED-PAYLOAD"};

    *url = arena_printf(arena, "%s%s?%s&X-Amz-Signature=%s", address.origin, request.path, request.query,
                        signer_sign(&signer, arena, &request));
    return true;
}
