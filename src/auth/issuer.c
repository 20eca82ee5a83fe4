/* The cache of a provider's keys, and when it is filled again. */
#include <curl/curl.h>
#include <stdlib.h>

#include "jwt.h"
#include "tarn/base/clock.h"
#include "tarn/base/log.h"
#include "tarn/base/memory.h"
#include "tarn/base/text.h"
#include "tarn/base/thread.h"

#define SECOND INT64_C(1000000)
/* A key that the provider has withdrawn counts for this long. */
#define FRESH_MICROS (300 * SECOND)
/* While the provider cannot be reached, for this long. */
#define USABLE_MICROS (3600 * SECOND)
/* So that tokens with made-up key ids cannot flood the provider. */
#define FETCH_PAUSE_MICROS (2 * SECOND)

struct Issuer {
    const OidcOptions *options;
    pthread_mutex_t fetching; /* held while the provider is asked */
    pthread_mutex_t mutex;    /* guards what follows */
    KeySet set;
    int64_t fetched_at;  /* when the last fetch that succeeded began */
    int64_t quiet_until; /* no fetch begins before this */
    bool under_way, failing, distrusted;
};

Issuer *issuer_new(const OidcOptions *options)
{
    Issuer *issuer = memory_alloc(sizeof(Issuer));

    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        abort();
    issuer->options = options;
    issuer->fetched_at = -USABLE_MICROS;
    pthread_mutex_init(&issuer->fetching, NULL);
    pthread_mutex_init(&issuer->mutex, NULL);
    return issuer;
}

void issuer_free(Issuer *issuer)
{
    key_set_free(&issuer->set);
    pthread_mutex_destroy(&issuer->fetching);
    pthread_mutex_destroy(&issuer->mutex);
    free(issuer);
    curl_global_cleanup();
}

const OidcOptions *issuer_options(const Issuer *issuer)
{
    return issuer->options;
}

void issuer_distrust_cache(Issuer *issuer)
{
    pthread_mutex_lock(&issuer->mutex);
    issuer->distrusted = true;
    issuer->quiet_until = 0;
    pthread_mutex_unlock(&issuer->mutex);
}

static void fetch_unless_recent(Issuer *issuer)
{
    KeySet set;
    Error error;

    pthread_mutex_lock(&issuer->fetching);
    pthread_mutex_lock(&issuer->mutex);
    int64_t began = clock_monotonic_micros();

    if (began >= issuer->quiet_until) {
        issuer->under_way = true;
        issuer->distrusted = false;
        pthread_mutex_unlock(&issuer->mutex);
        bool fetched = key_set_fetch(issuer->options, &set, &error);

        if (!fetched)
            log_write(LOG_WARNING, "cannot fetch the OIDC provider's keys: %s", error.message);
        pthread_mutex_lock(&issuer->mutex);
        issuer->under_way = false;
        issuer->failing = !fetched;
        issuer->quiet_until = clock_monotonic_micros() + FETCH_PAUSE_MICROS;
        if (fetched) {
            key_set_free(&issuer->set);
            issuer->set = set;
            issuer->fetched_at = began;
        }
    }
    pthread_mutex_unlock(&issuer->mutex);
    pthread_mutex_unlock(&issuer->fetching);
}

static bool is_signed_by_cached_key(const Issuer *issuer, cjose_jws_t *jws, const char *algorithm, const char *key_id,
                                    bool *knows_id)
{
    VECTOR_EACH (key, &issuer->set.keys) {
        bool is_elliptic = cjose_jwk_get_kty(key->jwk, NULL) == CJOSE_JWK_KTY_EC;

        if (key_id != NULL && !text_equal(key->id, key_id))
            continue;
        *knows_id = key_id != NULL;
        if ((key->algorithm == NULL || text_equal(key->algorithm, algorithm)) && is_elliptic == (algorithm[0] == 'E') &&
            cjose_jws_verify(jws, key->jwk, NULL))
            return true;
    }
    return false;
}

static AuthState consult_cache(Issuer *issuer, cjose_jws_t *jws, const char *algorithm, const char *key_id,
                               bool is_final, Error *error)
{
    bool knows_id = false;

    pthread_mutex_lock(&issuer->mutex);
    int64_t now = clock_monotonic_micros();
    int64_t age = now - issuer->fetched_at;
    bool may_fetch = !is_final && now >= issuer->quiet_until;
    /* One request waits for a routine fetch. The others go on with the keys at hand. */
    bool is_due = (age > FRESH_MICROS && !issuer->under_way) || issuer->distrusted;
    bool is_signed = age < USABLE_MICROS && is_signed_by_cached_key(issuer, jws, algorithm, key_id, &knows_id);
    bool failing = issuer->failing;

    pthread_mutex_unlock(&issuer->mutex);
    if (may_fetch && (is_due || (!is_signed && !knows_id)))
        return AUTH_PENDING;
    if (is_signed)
        return AUTH_PASSED;
    if (failing && !knows_id)
        error_fill(error, ERROR_UNAVAILABLE, "the OIDC provider's keys cannot be fetched; Tarn's log says why");
    else
        error_fill(error, ERROR_UNAUTHENTICATED, "the JWT's signature is not by one of the issuer's keys");
    return AUTH_FAILED;
}

AuthState issuer_check_signature(Issuer *issuer, cjose_jws_t *jws, const char *algorithm, const char *key_id,
                                 AuthWait wait, Error *error)
{
    AuthState state = consult_cache(issuer, jws, algorithm, key_id, false, error);

    if (state != AUTH_PENDING || !wait.may_block)
        return state;
    fetch_unless_recent(issuer);
    return consult_cache(issuer, jws, algorithm, key_id, true, error);
}
