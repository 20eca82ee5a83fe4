/* Reading an idempotency key, and hashing its request. */
#include "tarn/dispatch/idempotency_key.h"

#include <string.h>

#include "tarn/base/text.h"

static int add_to_buffer(const char *data, size_t size, void *buffer)
{
    buffer_add(buffer, data, size);
    return 0;
}

/* Blanks and the order of members do not make a resent body another one. */
static void hash_request(const char *target, const json_t *body, char hash[SHA256_TEXT_SIZE])
{
    Buffer text = {0};

    buffer_add_text(&text, target);
    if (body != NULL)
        json_dump_callback(body, add_to_buffer, &text, JSON_COMPACT | JSON_SORT_KEYS);
    text_sha256((Bytes){text.data, text.size}, hash);
    buffer_free(&text);
}

bool call_read_unhashed_key(Call *call, IdempotencyKey *key)
{
    const char *text = http_header(call->request, "Idempotency-Key");

    if (text == NULL)
        return true;
    if (text[0] == '\0' || !text_is_utf8(bytes_of(text)))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "the Idempotency-Key is empty or not UTF-8");
    if (strlen(text) > KEY_LENGTH_LIMIT)
        return error_set(&call->error, ERROR_TOO_LARGE, "the Idempotency-Key is longer than the limit of %d bytes",
                         KEY_LENGTH_LIMIT);
    key->text = text;
    key->arrived_at = call->began;
    return true;
}

bool call_read_idempotency_key(Call *call, const char *target, IdempotencyKey *key)
{
    if (!call_read_unhashed_key(call, key))
        return false;
    if (key->text != NULL)
        hash_request(target, call->body, key->request_hash);
    return true;
}
