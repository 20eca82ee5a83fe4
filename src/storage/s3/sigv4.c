/* The canonical request and the chain of HMACs, as Amazon's reference for S3 defines them. */
#include "sigv4.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdlib.h>
#include <string.h>

#include "tarn/base/buffer.h"
#include "tarn/base/text.h"

#define DATE_SIZE 8

static void to_hex(const unsigned char digest[SIGV4_DIGEST_SIZE], char hex[SIGV4_HEX_SIZE])
{
    static const char DIGITS[] = "0123456789abcdef";

    for (size_t i = 0; i < SIGV4_DIGEST_SIZE; i++) {
        *hex++ = DIGITS[digest[i] >> 4];
        *hex++ = DIGITS[digest[i] & 15];
    }
    *hex = '\0';
}

void sigv4_hash(Bytes bytes, char hex[SIGV4_HEX_SIZE])
{
    unsigned char digest[SIGV4_DIGEST_SIZE];

    if (EVP_Digest(bytes.data, bytes.size, digest, NULL, EVP_sha256(), NULL) != 1)
        abort();
    to_hex(digest, hex);
}

/* `out` may be the key. */
static void authenticate(const void *key, size_t key_size, const char *text, unsigned char out[SIGV4_DIGEST_SIZE])
{
    if (HMAC(EVP_sha256(), key, (int)key_size, (const unsigned char *)text, strlen(text), out, NULL) == NULL)
        abort();
}

Signer signer_make(Arena *arena, const char *key_id, const char *secret, const char *region, time_t now)
{
    const char *first_key = arena_printf(arena, "AWS4%s", secret);
    const char *const steps[] = {region, "s3", "aws4_request"};
    Signer signer;
    struct tm parts;

    (void)strftime(signer.time, sizeof signer.time, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts));
    const char *date = arena_copy_bytes(arena, (Bytes){signer.time, DATE_SIZE});

    authenticate(first_key, strlen(first_key), date, signer.key);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        authenticate(signer.key, sizeof signer.key, steps[i], signer.key);
    signer.scope = arena_printf(arena, "%s/%s/s3/aws4_request", date, region);
    signer.credential = arena_printf(arena, "%s/%s", key_id, signer.scope);
    return signer;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const NameValue *)a)->name, ((const NameValue *)b)->name);
}

static void sort_by_name(NameValues *fields)
{
    if (fields->count > 0)
        qsort(fields->items, fields->count, sizeof(NameValue), compare_names);
}

const char *sigv4_query(Arena *arena, NameValues *parameters)
{
    Buffer out = {0};

    sort_by_name(parameters);
    VECTOR_EACH (parameter, parameters)
        buffer_printf(&out, "%s%s=%s", out.size > 0 ? "&" : "", parameter->name,
                      text_percent_encode(arena, parameter->value, false));
    return buffer_finish(&out, arena);
}

static const char *header_names(Arena *arena, const NameValues *headers)
{
    Buffer out = {0};

    VECTOR_EACH (header, headers)
        buffer_printf(&out, "%s%s", out.size > 0 ? ";" : "", header->name);
    return buffer_finish(&out, arena);
}

const char *signer_sign(const Signer *signer, Arena *arena, Signable *request)
{
    char *hex = arena_alloc(arena, SIGV4_HEX_SIZE);
    unsigned char digest[SIGV4_DIGEST_SIZE];
    Buffer text = {0};

    sort_by_name(&request->headers);
    buffer_printf(&text, "%s\n%s\n%s\n", request->method, request->path, request->query);
    VECTOR_EACH (header, &request->headers)
        buffer_printf(&text, "%s:%s\n", header->name, header->value);
    buffer_printf(&text, "\n%s\n%s", header_names(arena, &request->headers), request->payload_hash);
    sigv4_hash((Bytes){text.data, text.size}, hex);
    buffer_free(&text);
    authenticate(signer->key, sizeof signer->key,
                 arena_printf(arena, SIGV4_ALGORITHM "\n%s\n%s\n%s", signer->time, signer->scope, hex), digest);
    to_hex(digest, hex);
    return hex;
}

const char *signer_authorize(const Signer *signer, Arena *arena, Signable *request)
{
    const char *signature = signer_sign(signer, arena, request);

    return arena_printf(arena, SIGV4_ALGORITHM " Credential=%s, SignedHeaders=%s, Signature=%s", signer->credential,
                        header_names(arena, &request->headers), signature);
}
