/* One request to S3: its signature, its connection, and what to do when it fails. */
#include <curl/curl.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "s3.h"
#include "tarn/base/buffer.h"
#include "tarn/base/clock.h"
#include "tarn/base/memory.h"
#include "tarn/base/text.h"
#include "tarn/base/thread.h"

#define ATTEMPT_LIMIT 5
#define FIRST_PAUSE_MICROS 50000
/* No attempt begins later than this many time-outs after the first. */
#define TIMEOUTS_BEFORE_GIVING_UP 2
#define DOCUMENT_LIMIT (16 * MEBIBYTE)
#define IDLE_LIMIT 32

/* Each handle keeps its connections open. */
struct S3Connections {
    pthread_mutex_t mutex;
    CURL *idle[IDLE_LIMIT];
    size_t idle_count;
};

S3Connections *s3_connections_new(void)
{
    S3Connections *connections = memory_alloc(sizeof(S3Connections));

    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        abort();
    pthread_mutex_init(&connections->mutex, NULL);
    return connections;
}

void s3_connections_free(S3Connections *connections)
{
    while (connections->idle_count > 0)
        curl_easy_cleanup(connections->idle[--connections->idle_count]);
    pthread_mutex_destroy(&connections->mutex);
    free(connections);
    curl_global_cleanup();
}

static CURL *take_handle(S3Connections *connections)
{
    pthread_mutex_lock(&connections->mutex);
    CURL *handle = connections->idle_count > 0 ? connections->idle[--connections->idle_count] : curl_easy_init();

    pthread_mutex_unlock(&connections->mutex);
    if (handle == NULL)
        abort();
    return handle;
}

static void return_handle(S3Connections *connections, CURL *handle)
{
    curl_easy_reset(handle);
    pthread_mutex_lock(&connections->mutex);
    bool kept = connections->idle_count < IDLE_LIMIT;

    if (kept)
        connections->idle[connections->idle_count++] = handle;
    pthread_mutex_unlock(&connections->mutex);
    if (!kept)
        curl_easy_cleanup(handle);
}

typedef struct {
    const S3Options *options;
    Credentials keys; /* of this attempt; without a key id it is not signed */
    Arena *arena;
    const S3Request *request;
    S3Address address;
    CURL *handle;
    Buffer body;
    bool overflowed;
    bool is_transient; /* the last attempt failed in a way that the next may not */
} Exchange;

static size_t receive(char *data, size_t one, size_t size, void *context)
{
    Exchange *exchange = context;
    long status = 0;

    (void)one;
    curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &status);
    size_t limit =
        status >= 300 || exchange->request->reply_limit == 0 ? DOCUMENT_LIMIT : exchange->request->reply_limit;

    exchange->overflowed = size > limit - exchange->body.size;
    if (exchange->overflowed)
        return 0;
    buffer_add(&exchange->body, data, size);
    return size;
}

/* A bucket with a rule for Object Lock takes no upload without it. OpenSSL in FIPS mode has no MD5. */
static void add_checksum(Arena *arena, Bytes body, NameValues *headers)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size;

    if (EVP_Digest(body.data, body.size, digest, &size, EVP_md5(), NULL) != 1)
        return;
    unsigned char *base64 = arena_alloc(arena, 2 * (size_t)size);

    (void)EVP_EncodeBlock(base64, digest, (int)size);
    *VECTOR_ADD(arena, headers) = (NameValue){"content-md5", (const char *)base64};
}

static Signable describe(const Exchange *exchange)
{
    const S3Request *request = exchange->request;
    const S3Address *address = &exchange->address;
    Arena *arena = exchange->arena;
    char *hash = arena_alloc(arena, SIGV4_HEX_SIZE);
    NameValues query = request->query;
    Signable signable = {.method = request->method,
                         .path = arena_printf(arena, "%s/%s", address->root,
                                              request->to_bucket ? "" : text_percent_encode(arena, address->key, true)),
                         .query = sigv4_query(arena, &query),
                         .payload_hash = hash};

    sigv4_hash(request->body, hash);
    if (text_equal(request->method, "PUT"))
        add_checksum(arena, request->body, &signable.headers);
    VECTOR_EACH (header, &request->headers)
        *VECTOR_ADD(arena, &signable.headers) = *header;
    *VECTOR_ADD(arena, &signable.headers) = (NameValue){"host", address->host};
    return signable;
}

static void sign(const Exchange *exchange, Signable *signable)
{
    const Credentials *keys = &exchange->keys;
    Arena *arena = exchange->arena;
    Signer signer = signer_make(arena, keys->key_id, keys->secret, exchange->address.region, time(NULL));

    *VECTOR_ADD(arena, &signable->headers) = (NameValue){"x-amz-content-sha256", signable->payload_hash};
    *VECTOR_ADD(arena, &signable->headers) = (NameValue){"x-amz-date", arena_copy_text(arena, signer.time)};
    if (keys->session_token != NULL)
        *VECTOR_ADD(arena, &signable->headers) = (NameValue){"x-amz-security-token", keys->session_token};
    const char *authorization = signer_authorize(&signer, arena, signable);

    *VECTOR_ADD(arena, &signable->headers) = (NameValue){"authorization", authorization};
}

static CURLcode perform(Exchange *exchange)
{
    const S3Request *request = exchange->request;
    CURL *handle = exchange->handle;
    Signable signable = describe(exchange);
    struct curl_slist *headers = curl_slist_append(curl_slist_append(NULL, "Expect:"), "Content-Type:");

    if (exchange->keys.key_id != NULL)
        sign(exchange, &signable);
    VECTOR_EACH (header, &signable.headers)
        headers = curl_slist_append(headers, arena_printf(exchange->arena, "%s: %s", header->name, header->value));
    curl_easy_setopt(handle, CURLOPT_URL,
                     arena_printf(exchange->arena, "%s%s%s%s", exchange->address.origin, signable.path,
                                  signable.query[0] == '\0' ? "" : "?", signable.query));
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "tarn/" TARN_VERSION);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)exchange->options->timeout_seconds);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)exchange->options->timeout_seconds);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, exchange);
    if (exchange->options->ca_file != NULL)
        curl_easy_setopt(handle, CURLOPT_CAINFO, exchange->options->ca_file);
    if (request->method[0] == 'P') {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body.size > 0 ? request->body.data : "");
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
    }
    CURLcode outcome = curl_easy_perform(handle);

    curl_slist_free_all(headers);
    return outcome;
}

static const char *reply_header(const Exchange *exchange, const char *name)
{
    struct curl_header *header;

    if (curl_easy_header(exchange->handle, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return NULL;
    return arena_copy_text(exchange->arena, header->value);
}

static bool attempt(Exchange *exchange, S3Reply *reply, Error *error)
{
    const S3Request *request = exchange->request;
    CURLcode outcome = perform(exchange);
    size_t size = exchange->body.size;
    NameValues elements = {0};

    *reply = (S3Reply){.body = {buffer_finish(&exchange->body, exchange->arena), size}};
    exchange->is_transient = !exchange->overflowed && outcome != CURLE_PEER_FAILED_VERIFICATION;
    if (exchange->overflowed)
        return storage_fail(error, STORAGE_FAULT_OTHER, "the storage server sent more of %.1500s than was asked for",
                            request->path);
    if (outcome != CURLE_OK)
        return storage_fail(error, STORAGE_FAULT_UNREACHABLE, "cannot %s %.1500s at %s: %s", request->method,
                            request->path, exchange->address.origin, curl_easy_strerror(outcome));
    curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &reply->status);
    reply->etag = reply_header(exchange, "ETag");
    reply->content_range = reply_header(exchange, "Content-Range");
    if (reply->status == request->also_accepted || (reply->status < 300 && request->reply_limit > 0))
        return true;
    /* A copy, and the end of an upload, can fail after they have said 200. */
    (void)s3_read_xml(exchange->arena, reply->body, &elements);
    if (reply->status < 300 && s3_find_element(&elements, "Error/Code") == NULL)
        return true;
    S3Refusal refusal = {.request = request,
                         .address = &exchange->address,
                         .status = reply->status,
                         .bucket_region = reply_header(exchange, "x-amz-bucket-region"),
                         .document = &elements,
                         .session_token = exchange->keys.session_token};

    (void)s3_explain_refusal(&refusal, error);
    exchange->is_transient = error->storage_fault == STORAGE_FAULT_UNREACHABLE;
    return false;
}

bool s3_send(const S3Driver *s3, Arena *arena, const S3Request *request, S3Reply *reply, Error *error)
{
    Exchange exchange = {.options = s3->options, .arena = arena, .request = request};
    int64_t deadline = clock_monotonic_micros() + TIMEOUTS_BEFORE_GIVING_UP * s3->options->timeout_seconds * 1000000;

    *reply = (S3Reply){0};
    if (!s3_find_address(s3->options, arena, request->path, &exchange.address, error))
        return false;
    /* The same request without a key would be about the whole bucket. */
    if (!request->to_bucket && exchange.address.key[0] == '\0')
        return error_set(error, ERROR_INVALID_FILE, "%.1500s is a bucket, not a file", request->path);
    for (int attempts = 1;; attempts++) {
        if (s3->credentials != NULL && !s3->credentials->get(s3->credentials, arena, &exchange.keys, error))
            return false;
        exchange.handle = take_handle(s3->connections);
        bool succeeded = attempt(&exchange, reply, error);
        int64_t pause = (int64_t)FIRST_PAUSE_MICROS << (attempts - 1);

        return_handle(s3->connections, exchange.handle);
        if (succeeded || !exchange.is_transient || attempts == ATTEMPT_LIMIT || clock_monotonic_micros() > deadline)
            return succeeded;
        clock_sleep_micros(pause + clock_monotonic_micros() % pause);
    }
}
