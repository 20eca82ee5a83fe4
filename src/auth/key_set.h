/*
 * A provider's public keys: a JSON Web Key Set (RFC 7517). key_set.c reads one and checks signatures with it, and
 * key_fetch.c gets it from the provider.
 */
#ifndef TARN_AUTH_KEY_SET_H
#define TARN_AUTH_KEY_SET_H

#include "jwt.h"
#include "tarn/json.h"

typedef struct {
    cjose_jwk_t *jwk;
    const char *id, *algorithm; /* each may be NULL */
} SigningKey;

typedef struct {
    Arena *arena;
    VECTOR(SigningKey) keys;
} KeySet;

/* Asks the provider. Blocks. */
bool key_set_fetch(const OidcOptions *options, KeySet *set, Error *error);
/*
 * Adds a key if it is an RSA key of at least 2048 bits or an elliptic-curve key, and is meant for signatures. A
 * provider may list others. `json` must live as long as the set.
 */
void key_set_add(KeySet *set, json_t *json);
/* Whether one of the keys has signed the token. `*knows_id` says whether the token names a key that the set has. */
bool key_set_verify(const KeySet *set, const Jwt *jwt, bool *knows_id);
void key_set_free(KeySet *set); /* accepts a zeroed one */

#endif
