/* Random bytes and SHA-256, both from OpenSSL. */
#ifndef TARN_BASE_DIGEST_H
#define TARN_BASE_DIGEST_H

#include "tarn/base/arena.h"

/* The bytes are fit for a secret. Aborts if the system has none to give. */
void random_fill(void *bytes, size_t size);
/* `size` such bytes, at most 256, in hexadecimal. */
char *text_random(Arena *arena, size_t size);

#define SHA256_TEXT_SIZE 65

/* In upper-case hexadecimal. */
void text_sha256(Bytes bytes, char hash[SHA256_TEXT_SIZE]);

/* The same hash of bytes that come in pieces. It is freed with the arena. */
typedef struct evp_md_ctx_st Sha256;

Sha256 *sha256_new(Arena *arena);
void sha256_add(Sha256 *state, Bytes bytes);
void sha256_finish(Sha256 *state, char hash[SHA256_TEXT_SIZE]);

#endif
