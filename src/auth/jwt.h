/* JSON Web Tokens, and the keys that sign them. */
#ifndef TARN_AUTH_JWT_H
#define TARN_AUTH_JWT_H

#include <cjose/cjose.h>

#include "tarn/auth.h"
#include "tarn/json.h"

/* jwt.c */
AuthState jwt_verify(Issuer *issuer, Arena *arena, Bytes token, AuthWait wait, Caller *caller, Error *error);

/* claims.c */
const Claims *claims_from_json(Arena *arena, json_t *payload);
int claim_compare(const void *a, const void *b);

/* issuer.c */
const OidcOptions *issuer_options(const Issuer *issuer);
/* Passes if one of the issuer's keys has signed it. `key_id` may be NULL. */
AuthState issuer_check_signature(Issuer *issuer, cjose_jws_t *jws, const char *algorithm, const char *key_id,
                                 AuthWait wait, Error *error);

/* key_set.c */
typedef struct {
    cjose_jwk_t *jwk;
    const char *id, *algorithm; /* each may be NULL */
} SigningKey;

typedef struct {
    Arena *arena;
    VECTOR(SigningKey) keys;
} KeySet;

/* Blocks. */
bool key_set_fetch(const OidcOptions *options, KeySet *set, Error *error);
void key_set_free(KeySet *set); /* accepts a zeroed one */

#endif
