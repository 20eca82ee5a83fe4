/* The cache of a provider's keys, and when it is filled again. */
#include "issuer.h"

#include <curl/curl.h>
#include <stdlib.h>

#include "key_set.h"
#include "tarn/base/clock.h"
#include "tarn/base/log.h"
#include "tarn/base/memory.h"
#include "tarn/base/text.h"
#include "tarn/base/thread.h"

#define SECOND INT64_C(1000000)
/* The keys are fetched again after this time, so a key that the provider has withdrawn is accepted no longer. */
#define FRESH_MICROS (300 * SECOND)
/* While the provider cannot be reached, the old keys are used for this long. */
#define USABLE_MICROS (3600 * SECOND)
/* The pause between fetches, so that tokens with made-up key ids cannot flood the provider. */
#define FETCH_PAUSE_MICROS (2 * SECOND)

struct Issuer {
    const OidcOptions *options;
    pthread_mutex_t fetching; /* held while the provider is asked */
    pthread_mutex_t mutex;    /* guards what follows */
    KeySet set;
    int64_t fetched_at; /* when the last fetch that succeeded began */
    int64_t no_fetch_before;
    bool is_fetching, last_fetch_failed, is_invalidated;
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

void issuer_invalidate_keys(Issuer *issuer)
{
    pthread_mutex_lock(&issuer->mutex);
    issuer->is_invalidated = true;
    issuer->no_fetch_before = 0;
    pthread_mutex_unlock(&issuer->mutex);
}

static void fetch_unless_recent(Issuer *issuer)
{
    KeySet set;
    Error error;

    pthread_mutex_lock(&issuer->fetching);
    pthread_mutex_lock(&issuer->mutex);
    int64_t began = clock_monotonic_micros();

    if (began >= issuer->no_fetch_before) {
        issuer->is_fetching = true;
        issuer->is_invalidated = false;
        pthread_mutex_unlock(&issuer->mutex);
        bool fetched = key_set_fetch(issuer->options, &set, &error);

        if (!fetched)
            log_write(LOG_WARNING, "cannot fetch the OIDC provider's keys: %s", error.message);
        pthread_mutex_lock(&issuer->mutex);
        issuer->is_fetching = false;
        issuer->last_fetch_failed = !fetched;
        issuer->no_fetch_before = clock_monotonic_micros() + FETCH_PAUSE_MICROS;
        if (fetched) {
            key_set_free(&issuer->set);
            issuer->set = set;
            issuer->fetched_at = began;
        }
    }
    pthread_mutex_unlock(&issuer->mutex);
    pthread_mutex_unlock(&issuer->fetching);
}

/* AUTH_PENDING asks for a fetch. With `is_final` there has just been one, and the cached keys decide. */
static AuthState check_signature(Issuer *issuer, const Jwt *jwt, bool is_final, Error *error)
{
    bool knows_id = false;

    pthread_mutex_lock(&issuer->mutex);
    int64_t now = clock_monotonic_micros();
    int64_t age = now - issuer->fetched_at;
    bool may_fetch = !is_final && now >= issuer->no_fetch_before;
    /* One request waits for a routine fetch. The others go on with the keys at hand. */
    bool is_due = (age > FRESH_MICROS && !issuer->is_fetching) || issuer->is_invalidated;
    bool is_signed = age < USABLE_MICROS && key_set_verify(&issuer->set, jwt, &knows_id);
    bool failing = issuer->last_fetch_failed;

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

AuthState issuer_identify(Issuer *issuer, Arena *arena, Bytes token, AuthWait wait, Caller *caller, Error *error)
{
    Jwt jwt;

    if (!jwt_parse(token, &jwt, error))
        return AUTH_FAILED;
    AuthState state = check_signature(issuer, &jwt, false, error);

    if (state == AUTH_PENDING && wait.may_block) {
        fetch_unless_recent(issuer);
        state = check_signature(issuer, &jwt, true, error);
    }
    if (state == AUTH_PASSED && !jwt_read_caller(&jwt, issuer->options, clock_wall_micros(), arena, caller, error))
        state = AUTH_FAILED;
    jwt_release(&jwt);
    return state;
}
