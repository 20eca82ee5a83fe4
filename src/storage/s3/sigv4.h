/* AWS Signature Version 4 for S3. libcurl 7.88's own mis-signs unsorted queries and keys such as year=2024/. */
#ifndef TARN_STORAGE_S3_SIGV4_H
#define TARN_STORAGE_S3_SIGV4_H

#include <time.h>

#include "tarn/base/vector.h"

#define SIGV4_ALGORITHM "AWS4-HMAC-SHA256"
#define SIGV4_DIGEST_SIZE 32
#define SIGV4_HEX_SIZE (2 * SIGV4_DIGEST_SIZE + 1)

typedef struct {
    const char *name, *value;
} NameValue;

typedef VECTOR(NameValue) NameValues;

/* Signs any number of requests that are made at one time. */
typedef struct {
    char time[sizeof "20130524T000000Z"];
    const char *scope, *credential;
    unsigned char key[SIGV4_DIGEST_SIZE];
} Signer;

Signer signer_make(Arena *arena, const char *key_id, const char *secret, const char *region, time_t now);

typedef struct {
    const char *method;
    const char *path, *query; /* as text_percent_encode and sigv4_query give them */
    NameValues headers;       /* names in lower case */
    const char *payload_hash;
} Signable;

/* These two sort the headers. */
const char *signer_sign(const Signer *signer, Arena *arena, Signable *request);
const char *signer_authorize(const Signer *signer, Arena *arena, Signable *request);

void sigv4_hash(Bytes bytes, char hex[SIGV4_HEX_SIZE]);
/* Sorts the parameters by name, which must need no encoding. */
const char *sigv4_query(Arena *arena, NameValues *parameters);

#endif
