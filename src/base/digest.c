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
