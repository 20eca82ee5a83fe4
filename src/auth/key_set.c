/* Reading public keys, and checking a signature with them. */
#include "key_set.h"

#include "tarn/base/text.h"

#define SMALLEST_RSA_BITS 2048

void key_set_add(KeySet *set, json_t *json)
{
    const char *use = json_string_value(json_object_get(json, "use"));
    const char *type = json_string_value(json_object_get(json, "kty"));
    bool is_rsa = text_equal(type, "RSA");

    if ((use != NULL && !text_equal(use, "sig")) || (!is_rsa && !text_equal(type, "EC")))
        return;
    SigningKey key = {.jwk = cjose_jwk_import_json((cjose_header_t *)json, NULL),
                      .id = json_string_value(json_object_get(json, "kid")),
                      .algorithm = json_string_value(json_object_get(json, "alg"))};

    if (key.jwk != NULL && is_rsa && cjose_jwk_get_keysize(key.jwk, NULL) < SMALLEST_RSA_BITS)
        cjose_jwk_release(key.jwk);
    else if (key.jwk != NULL)
        *VECTOR_ADD(set->arena, &set->keys) = key;
}

bool key_set_verify(const KeySet *set, const Jwt *jwt, bool *knows_id)
{
    bool needs_elliptic = jwt->algorithm[0] == 'E';

    *knows_id = false;
    VECTOR_EACH (key, &set->keys) {
        bool is_elliptic = cjose_jwk_get_kty(key->jwk, NULL) == CJOSE_JWK_KTY_EC;

        if (jwt->key_id != NULL && !text_equal(key->id, jwt->key_id))
            continue;
        *knows_id = jwt->key_id != NULL;
        if ((key->algorithm == NULL || text_equal(key->algorithm, jwt->algorithm)) && is_elliptic == needs_elliptic &&
            cjose_jws_verify(jwt->jws, key->jwk, NULL))
            return true;
    }
    return false;
}

void key_set_free(KeySet *set)
{
    VECTOR_EACH (key, &set->keys)
        cjose_jwk_release(key->jwk);
    arena_free(set->arena);
    *set = (KeySet){0};
}
