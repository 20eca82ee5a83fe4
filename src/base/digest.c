/* OpenSSL's random bytes and hashes. */
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdlib.h>

#include "tarn/base/digest.h"
#include "tarn/base/text.h"

void random_fill(void *bytes, size_t size)
{
    if (RAND_bytes(bytes, (int)size) != 1)
        abort();
}

char *text_random(Arena *arena, size_t size)
{
    unsigned char bytes[256];
    char *text = arena_alloc(arena, 2 * size + 1);

    if (size > sizeof bytes)
        abort();
    random_fill(bytes, size);
    OPENSSL_buf2hexstr_ex(text, 2 * size + 1, NULL, bytes, size, '\0');
    return text_lower(arena, text);
}

void text_sha256(Bytes bytes, char hash[SHA256_TEXT_SIZE])
{
    unsigned char digest[EVP_MAX_MD_SIZE];

    if (EVP_Digest(bytes.data, bytes.size, digest, NULL, EVP_sha256(), NULL) != 1)
        abort();
    OPENSSL_buf2hexstr_ex(hash, SHA256_TEXT_SIZE, NULL, digest, SHA256_TEXT_SIZE / 2, '\0');
}

static void free_state(void *state)
{
    EVP_MD_CTX_free(state);
}

Sha256 *sha256_new(Arena *arena)
{
    Sha256 *state = EVP_MD_CTX_new();

    if (state == NULL || EVP_DigestInit_ex(state, EVP_sha256(), NULL) != 1)
        abort();
    arena_on_free(arena, free_state, state);
    return state;
}

void sha256_add(Sha256 *state, Bytes bytes)
{
    if (EVP_DigestUpdate(state, bytes.data, bytes.size) != 1)
        abort();
}

void sha256_finish(Sha256 *state, char hash[SHA256_TEXT_SIZE])
{
    unsigned char digest[EVP_MAX_MD_SIZE];

    if (EVP_DigestFinal_ex(state, digest, NULL) != 1)
        abort();
    OPENSSL_buf2hexstr_ex(hash, SHA256_TEXT_SIZE, NULL, digest, SHA256_TEXT_SIZE / 2, '\0');
}
