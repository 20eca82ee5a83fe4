/* Checking a JWT's header and its registered claims (RFC 7519). */
#include "jwt.h"

#include <string.h>

#include "claims.h"
#include "tarn/base/text.h"

#define CLOCK_SKEW_SECONDS 60

/* Neither `none` nor HMAC is accepted. With HMAC, anyone could sign a token by using the public key as the secret. */
static bool is_accepted(const char *algorithm)
{
    static const char *const ACCEPTED[] = {"RS256", "RS384", "RS512", "PS256", "PS384",
                                           "PS512", "ES256", "ES384", "ES512"};

    for (size_t i = 0; i < COUNT_OF(ACCEPTED); i++) {
        if (text_equal(algorithm, ACCEPTED[i]))
            return true;
    }
    return false;
}

static bool is_text(const json_t *json, const char *text)
{
    return json_is_string(json) &&
           bytes_compare((Bytes){json_string_value(json), json_string_length(json)}, bytes_of(text)) == 0;
}

static bool is_or_holds(const json_t *json, const char *text)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (is_text(json_array_get(json, i), text))
            return true;
    }
    return is_text(json, text);
}

/* Google leaves the scheme out of some tokens. */
static bool is_from_issuer(const json_t *claims, const char *issuer)
{
    const json_t *given = json_object_get(claims, "iss");
    const char *scheme_end = strstr(issuer, "://");

    return is_text(given, issuer) || (scheme_end != NULL && is_text(given, scheme_end + strlen("://")));
}

/* Cognito's access tokens have no `aud`, and name the application in `client_id`. */
static bool is_for_audience(const json_t *claims, const char *audience)
{
    const json_t *given = json_object_get(claims, "aud");

    return given != NULL ? is_or_holds(given, audience) : is_text(json_object_get(claims, "client_id"), audience);
}

static bool check_claims(const OidcOptions *options, json_t *claims, int64_t now_micros, Error *error)
{
    double now = (double)now_micros / 1e6;
    json_t *expiry = json_object_get(claims, "exp");
    json_t *start = json_object_get(claims, "nbf");

    if (!is_from_issuer(claims, options->issuer))
        return error_set(error, ERROR_UNAUTHENTICATED, "the JWT's issuer (iss) is not %s", options->issuer);
    if (!is_for_audience(claims, options->audience))
        return error_set(error, ERROR_UNAUTHENTICATED, "the JWT's audience (aud, or else client_id) is not %s",
                         options->audience);
    if (!json_is_number(expiry))
        return error_set(error, ERROR_UNAUTHENTICATED, "the JWT has no expiry time (exp)");
    if (json_number_value(expiry) + CLOCK_SKEW_SECONDS <= now)
        return error_set(error, ERROR_UNAUTHENTICATED, "the JWT has expired");
    return start == NULL || (json_is_number(start) && json_number_value(start) - CLOCK_SKEW_SECONDS <= now) ||
           error_set(error, ERROR_UNAUTHENTICATED, "the JWT is not valid yet (nbf)");
}

bool jwt_read_caller(const Jwt *jwt, const OidcOptions *options, int64_t now_micros, Arena *arena, Caller *caller,
                     Error *error)
{
    uint8_t *payload;
    size_t size;
    json_t *claims;

    if (!cjose_jws_get_plaintext(jwt->jws, &payload, &size, NULL) ||
        !json_parse(arena, (Bytes){(const char *)payload, size}, arena_size(arena) + 16 * MEBIBYTE, &claims, error))
        return error_set(error, ERROR_UNAUTHENTICATED, "the JWT's claims are not JSON that Tarn can read");
    if (!check_claims(options, claims, now_micros, error))
        return false;
    const char *subject = json_string_value(json_object_get(claims, "sub"));

    caller->claims = claims_from_json(arena, claims);
    caller->name = arena_printf(arena, "oidc:%s", subject == NULL ? "" : subject);
    return true;
}

bool jwt_parse(Bytes token, Jwt *jwt, Error *error)
{
    cjose_jws_t *jws = cjose_jws_import(token.data, token.size, NULL);
    /* cjose keeps a header as jansson's object. */
    json_t *header = jws == NULL ? NULL : (json_t *)cjose_jws_get_protected(jws);

    *jwt = (Jwt){.jws = jws,
                 .algorithm = json_string_value(json_object_get(header, "alg")),
                 .key_id = json_string_value(json_object_get(header, "kid"))};
    if (!is_accepted(jwt->algorithm))
        error_fill(error, ERROR_UNAUTHENTICATED,
                   "the token is neither one of Tarn's nor a JWT with an RSA or ECDSA signature algorithm");
    else if (json_object_get(header, "crit") != NULL)
        error_fill(error, ERROR_UNAUTHENTICATED, "the JWT has critical extensions (crit), and Tarn knows none");
    else
        return true;
    jwt_release(jwt);
    return false;
}

void jwt_release(Jwt *jwt)
{
    cjose_jws_release(jwt->jws);
    *jwt = (Jwt){0};
}
