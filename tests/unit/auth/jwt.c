/* JWTs that are signed here with new keys, against the rules of RFC 7515, 7517 and 7519. */
#include "auth/jwt.h"

#include <string.h>

#include "auth/key_set.h"
#include "tarn/base/text.h"
#include "unit/unit.h"

#define NOW_SECONDS 1000000
#define ISSUER "\"iss\": \"https://id.example\""
#define AUDIENCE "\"aud\": \"tarn\""
#define EXPIRY "\"exp\": 2000000"
#define GOOD_CLAIMS "{" ISSUER ", " AUDIENCE ", " EXPIRY ", \"sub\": \"ada\"}"

static const OidcOptions OPTIONS = {.issuer = "https://id.example", .audience = "tarn"};

static json_t *parse(const char *text)
{
    json_t *json;

    ck_assert(json_parse(arena, bytes_of(text), SIZE_MAX, &json, &(Error){0}));
    return json;
}

static cjose_jwk_t *new_ec_key(void)
{
    return cjose_jwk_create_EC_random(CJOSE_JWK_EC_P_256, NULL);
}

/* Publishes the key's public half. `members` is empty, or ends in a comma. */
static KeySet set_of(const cjose_jwk_t *key, const char *members)
{
    KeySet set = {.arena = arena_new()};
    char *text = cjose_jwk_to_json(key, false, NULL);

    key_set_add(&set, parse(arena_printf(arena, "{%s%s", members, text + 1)));
    cjose_get_dealloc()(text);
    return set;
}

static const char *sign(const cjose_jwk_t *key, const char *algorithm, const char *key_id, const char *claims)
{
    cjose_header_t *header = cjose_header_new(NULL);
    const char *token;

    ck_assert(cjose_header_set(header, "alg", algorithm, NULL));
    ck_assert(key_id == NULL || cjose_header_set(header, "kid", key_id, NULL));
    cjose_jws_t *jws = cjose_jws_sign(key, header, (const uint8_t *)claims, strlen(claims), NULL);

    ck_assert(cjose_jws_export(jws, &token, NULL));
    token = arena_copy_text(arena, token);
    cjose_jws_release(jws);
    cjose_header_release(header);
    return token;
}

static const char *base64url(const char *text)
{
    char *encoded;
    size_t size;

    ck_assert(cjose_base64url_encode((const uint8_t *)text, strlen(text), &encoded, &size, NULL));
    const char *copy = arena_copy_bytes(arena, (Bytes){encoded, size});

    cjose_get_dealloc()(encoded);
    return copy;
}

static const char *verify(const KeySet *set, const char *token)
{
    bool knows_id;
    Jwt jwt;

    if (!jwt_parse(bytes_of(token), &jwt, &(Error){0}))
        return "refused";
    bool is_signed = key_set_verify(set, &jwt, &knows_id);

    jwt_release(&jwt);
    return is_signed ? "signed" : knows_id ? "wrong signature" : "unknown key";
}

/* The caller's name, or else the reason for the refusal. */
static const char *identify(const char *claims)
{
    cjose_jwk_t *key = new_ec_key();
    Caller caller;
    Error error;
    Jwt jwt;

    ck_assert(jwt_parse(bytes_of(sign(key, "ES256", NULL, claims)), &jwt, &error));
    bool accepted = jwt_read_caller(&jwt, &OPTIONS, NOW_SECONDS * INT64_C(1000000), arena, &caller, &error);

    jwt_release(&jwt);
    cjose_jwk_release(key);
    ck_assert(accepted || error.code == ERROR_UNAUTHENTICATED);
    return accepted ? caller.name : arena_copy_text(arena, error.message);
}

#define ASSERT_ACCEPTED(members) ck_assert_str_eq(identify("{" members ", \"sub\": \"ada\"}"), "oidc:ada")
#define ASSERT_REFUSED(members, word) ck_assert_ptr_nonnull(strstr(identify("{" members "}"), word))

START_TEST(a_token_is_verified_only_by_the_key_that_signed_it)
{
    cjose_jwk_t *key = new_ec_key();
    cjose_jwk_t *other = new_ec_key();
    KeySet set = set_of(key, "\"kid\": \"a\",");

    ck_assert_str_eq(verify(&set, sign(key, "ES256", "a", GOOD_CLAIMS)), "signed");
    ck_assert_str_eq(verify(&set, sign(key, "ES256", NULL, GOOD_CLAIMS)), "signed");
    ck_assert_str_eq(verify(&set, sign(key, "ES256", "b", GOOD_CLAIMS)), "unknown key");
    ck_assert_str_eq(verify(&set, sign(other, "ES256", "a", GOOD_CLAIMS)), "wrong signature");
    ck_assert_str_eq(verify(&set, sign(other, "ES256", NULL, GOOD_CLAIMS)), "unknown key");
    key_set_free(&set);
    cjose_jwk_release(other);
    cjose_jwk_release(key);
}

START_TEST(changed_claims_break_the_signature)
{
    cjose_jwk_t *key = new_ec_key();
    KeySet set = set_of(key, "\"kid\": \"a\",");
    const char *token = sign(key, "ES256", "a", GOOD_CLAIMS);
    const char *changed = arena_printf(arena, "%.*s.%s%s", (int)strcspn(token, "."), token,
                                       base64url("{\"sub\": \"root\"}"), strrchr(token, '.'));

    ck_assert_str_eq(verify(&set, changed), "wrong signature");
    key_set_free(&set);
    cjose_jwk_release(key);
}

START_TEST(an_rsa_key_serves_the_algorithm_that_it_names_or_else_any_of_rsa)
{
    cjose_jwk_t *key = cjose_jwk_create_RSA_random(2048, NULL, 0, NULL);
    KeySet any = set_of(key, "\"kid\": \"a\",");
    KeySet one = set_of(key, "\"kid\": \"a\", \"alg\": \"RS256\",");

    ck_assert_str_eq(verify(&any, sign(key, "PS384", "a", GOOD_CLAIMS)), "signed");
    ck_assert_str_eq(verify(&one, sign(key, "RS256", "a", GOOD_CLAIMS)), "signed");
    ck_assert_str_eq(verify(&one, sign(key, "PS384", "a", GOOD_CLAIMS)), "wrong signature");
    key_set_free(&one);
    key_set_free(&any);
    cjose_jwk_release(key);
}

START_TEST(short_rsa_keys_and_keys_for_encryption_are_left_out)
{
    cjose_jwk_t *short_key = cjose_jwk_create_RSA_random(1024, NULL, 0, NULL);
    cjose_jwk_t *key = new_ec_key();
    KeySet sets[] = {set_of(short_key, ""), set_of(key, "\"use\": \"enc\","), set_of(key, "\"use\": \"sig\",")};

    ck_assert_uint_eq(sets[0].keys.count, 0);
    ck_assert_uint_eq(sets[1].keys.count, 0);
    ck_assert_uint_eq(sets[2].keys.count, 1);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        key_set_free(&sets[i]);
    cjose_jwk_release(key);
    cjose_jwk_release(short_key);
}

static const char *verify_header(const char *header)
{
    return verify(&(KeySet){0}, arena_printf(arena, "%s.%s.AAAA", base64url(header), base64url(GOOD_CLAIMS)));
}

START_TEST(only_public_key_algorithms_without_critical_extensions_reach_the_keys)
{
    ck_assert_str_eq(verify_header("{\"alg\": \"RS256\"}"), "unknown key");
    ck_assert_str_eq(verify_header("{\"alg\": \"none\"}"), "refused");
    ck_assert_str_eq(verify_header("{\"alg\": \"HS256\"}"), "refused");
    ck_assert_str_eq(verify_header("{}"), "refused");
    ck_assert_str_eq(verify_header("{\"alg\": \"RS256\", \"crit\": [\"b64\"]}"), "refused");
    ck_assert_str_eq(verify(&(KeySet){0}, "not a token"), "refused");
}

START_TEST(the_issuer_must_be_exact_but_for_its_scheme)
{
    ASSERT_ACCEPTED(ISSUER ", " AUDIENCE ", " EXPIRY);
    ASSERT_ACCEPTED("\"iss\": \"id.example\", " AUDIENCE ", " EXPIRY);
    ASSERT_REFUSED("\"iss\": \"https://id.example/\", " AUDIENCE ", " EXPIRY, "(iss)");
    ASSERT_REFUSED("\"iss\": \"http://id.example\", " AUDIENCE ", " EXPIRY, "(iss)");
    ASSERT_REFUSED(AUDIENCE ", " EXPIRY, "(iss)");
}

START_TEST(the_audience_may_be_in_a_list_and_client_id_counts_only_without_one)
{
    ASSERT_ACCEPTED(ISSUER ", \"aud\": [\"other\", \"tarn\"], " EXPIRY);
    ASSERT_ACCEPTED(ISSUER ", \"client_id\": \"tarn\", " EXPIRY);
    ASSERT_REFUSED(ISSUER ", \"aud\": \"other\", \"client_id\": \"tarn\", " EXPIRY, "audience");
    ASSERT_REFUSED(ISSUER ", " EXPIRY, "audience");
}

START_TEST(a_token_must_expire_and_clocks_may_differ_by_a_minute)
{
    ASSERT_REFUSED(ISSUER ", " AUDIENCE, "(exp)");
    ASSERT_REFUSED(ISSUER ", " AUDIENCE ", \"exp\": \"2000000\"", "(exp)");
    ASSERT_ACCEPTED(ISSUER ", " AUDIENCE ", \"exp\": 999941");
    ASSERT_REFUSED(ISSUER ", " AUDIENCE ", \"exp\": 999940", "expired");
    ASSERT_ACCEPTED(ISSUER ", " AUDIENCE ", " EXPIRY ", \"nbf\": 1000060");
    ASSERT_REFUSED(ISSUER ", " AUDIENCE ", " EXPIRY ", \"nbf\": 1000061", "(nbf)");
}

UNIT_MAIN("jwt", a_token_is_verified_only_by_the_key_that_signed_it, changed_claims_break_the_signature,
          an_rsa_key_serves_the_algorithm_that_it_names_or_else_any_of_rsa,
          short_rsa_keys_and_keys_for_encryption_are_left_out,
          only_public_key_algorithms_without_critical_extensions_reach_the_keys,
          the_issuer_must_be_exact_but_for_its_scheme,
          the_audience_may_be_in_a_list_and_client_id_counts_only_without_one,
          a_token_must_expire_and_clocks_may_differ_by_a_minute)
