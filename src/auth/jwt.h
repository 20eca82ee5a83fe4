/*
 * Taking a JSON Web Token apart, and checking its header and its claims. Its signature is checked in between, by
 * key_set.h. Nothing here does I/O.
 */
#ifndef TARN_AUTH_JWT_H
#define TARN_AUTH_JWT_H

#include <cjose/cjose.h>

#include "tarn/auth.h"

typedef struct {
    cjose_jws_t *jws;
    const char *algorithm;
    const char *key_id; /* may be NULL */
} Jwt;

/* Fails unless the token is a JWT with an RSA or ECDSA algorithm. After a success, release it. */
bool jwt_parse(Bytes token, Jwt *jwt, Error *error);
void jwt_release(Jwt *jwt);
/* Call it once the signature has been verified. Checks the issuer, the audience and the times, and fills `caller`. */
bool jwt_read_caller(const Jwt *jwt, const OidcOptions *options, int64_t now_micros, Arena *arena, Caller *caller,
                     Error *error);

#endif
