/* One lake's tokens and grants, in memory. */
#include <stdlib.h>
#include <string.h>

#include "jwt.h"
#include "tarn/base/clock.h"
#include "tarn/base/log.h"
#include "tarn/base/memory.h"
#include "tarn/base/text.h"
#include "tarn/base/thread.h"

#define POLL_MICROS 1000000
/* A read from a database that has gone silent takes much longer to fail. */
#define LOCK_SECONDS 3
/* The longest that a revoked token or grant can count, also on a replica that has lost its database. */
#define TRUSTED_MICROS 5000000

typedef struct {
    Arena *arena;
    const char *version;
    AccessTokens tokens; /* by hash */
    Grants grants;       /* by token, so those to claims come first, by claim and value */
} Contents;

struct GrantCache {
    pthread_mutex_t reading; /* held while the database is read; guards the next three */
    DbConnection *db;
    int64_t tried_at;
    bool failing;

    Background background; /* its mutex guards the rest; `contents` changes only under both */
    Contents contents;
    int64_t read_at;       /* when the last read that succeeded began */
    int64_t distrusted_at; /* only a read that began later counts */
    Arena *fixed_arena;
    Grants fixed;
};

static int compare_tokens(const void *a, const void *b)
{
    return strcmp(((const AccessToken *)a)->secret_hash, ((const AccessToken *)b)->secret_hash);
}

static int compare_ids(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static Claim claim_of(const Grant *grant)
{
    return (Claim){grant->claim, grant->claim_value};
}

static int compare_grant_to_claim(const Grant *grant, const Claim *claim)
{
    Claim own = claim_of(grant);

    return claim_compare(&own, claim);
}

static int compare_grants(const void *a, const void *b)
{
    const Grant *first = a;
    const Grant *second = b;
    Claim claim = claim_of(second);

    if (first->claim != NULL && second->claim != NULL)
        return compare_grant_to_claim(first, &claim);
    return compare_ids(first->token_id, second->token_id);
}

static void sort_grants(Grants *grants)
{
    if (grants->count > 1)
        qsort(grants->items, grants->count, sizeof(Grant), compare_grants);
}

static int compare_rights(const void *a, const void *b)
{
    return compare_ids(((const ObjectRight *)a)->id, ((const ObjectRight *)b)->id);
}

/* Reads only the version if that is the one at hand. */
static bool read_contents(const GrantCache *grant_cache, Contents *read, Error *error)
{
    DbConnection *db = grant_cache->db;
    bool has_tables;

    if (!db_ready(db, error))
        return false;
    db_begin_read(db);
    if (!db_has_access_tables(db, &has_tables, error) ||
        (has_tables && !db_load_access_version(db, read->arena, &read->version, error)))
        return false;
    if (!has_tables || text_equal(read->version, grant_cache->contents.version))
        return true;
    db_read_tokens(db, read->arena, 0, NONE, &read->tokens);
    db_read_grants(db, read->arena, NONE, 0, NONE, &read->grants);
    if (!db_flush(db, error))
        return false;
    if (read->tokens.count > 0)
        qsort(read->tokens.items, read->tokens.count, sizeof(AccessToken), compare_tokens);
    sort_grants(&read->grants);
    return true;
}

static void read_again(GrantCache *grant_cache)
{
    Contents read = {.arena = arena_new()};
    Error error;

    grant_cache->tried_at = clock_monotonic_micros();
    bool succeeded = read_contents(grant_cache, &read, &error);

    db_rollback(grant_cache->db);
    if (!succeeded && !grant_cache->failing)
        log_write(LOG_WARNING, "cannot read tokens and grants: %s", error.message);
    grant_cache->failing = !succeeded;
    pthread_mutex_lock(&grant_cache->background.mutex);
    if (succeeded)
        grant_cache->read_at = grant_cache->tried_at;
    if (succeeded && !text_equal(read.version, grant_cache->contents.version)) {
        Contents old = grant_cache->contents;

        grant_cache->contents = read;
        read = old;
    }
    pthread_mutex_unlock(&grant_cache->background.mutex);
    arena_free(read.arena);
}

/* Whether a read that began after `asked_at` has succeeded. */
static bool catch_up(GrantCache *grant_cache, int64_t asked_at)
{
    struct timespec deadline = {.tv_sec = time(NULL) + LOCK_SECONDS};

    if (pthread_mutex_timedlock(&grant_cache->reading, &deadline) != 0)
        return false;
    if (grant_cache->tried_at <= asked_at)
        read_again(grant_cache);
    bool succeeded = !grant_cache->failing;

    pthread_mutex_unlock(&grant_cache->reading);
    return succeeded;
}

static void *run(void *argument)
{
    GrantCache *grant_cache = argument;

    pthread_mutex_lock(&grant_cache->background.mutex);
    while (!grant_cache->background.stopping) {
        pthread_mutex_unlock(&grant_cache->background.mutex);
        (void)catch_up(grant_cache, clock_monotonic_micros());
        pthread_mutex_lock(&grant_cache->background.mutex);
        if (!grant_cache->background.stopping)
            (void)thread_wait(&grant_cache->background.wake, &grant_cache->background.mutex, POLL_MICROS);
    }
    pthread_mutex_unlock(&grant_cache->background.mutex);
    return NULL;
}

GrantCache *grant_cache_start(Database *database)
{
    GrantCache *grant_cache = memory_alloc(sizeof(GrantCache));

    grant_cache->db = db_new(database);
    grant_cache->read_at = NONE;
    pthread_mutex_init(&grant_cache->reading, NULL);
    background_start(&grant_cache->background, run, grant_cache);
    return grant_cache;
}

void grant_cache_stop(GrantCache *grant_cache)
{
    background_stop(&grant_cache->background);
    db_free(grant_cache->db);
    arena_free(grant_cache->contents.arena);
    arena_free(grant_cache->fixed_arena);
    pthread_mutex_destroy(&grant_cache->reading);
    free(grant_cache);
}

void grant_cache_set_fixed_grants(GrantCache *grant_cache, const Grants *grants)
{
    pthread_mutex_lock(&grant_cache->background.mutex);
    arena_free(grant_cache->fixed_arena);
    Arena *arena = grant_cache->fixed_arena = arena_new();

    grant_cache->fixed = (Grants){0};
    VECTOR_EACH (grant, grants) {
        Grant *copy = VECTOR_ADD(arena, &grant_cache->fixed);

        *copy = *grant;
        copy->claim = arena_copy_text(arena, grant->claim);
        copy->claim_value = arena_copy_text(arena, grant->claim_value);
    }
    sort_grants(&grant_cache->fixed);
    pthread_mutex_unlock(&grant_cache->background.mutex);
}

void grant_cache_distrust_cache(GrantCache *grant_cache)
{
    pthread_mutex_lock(&grant_cache->background.mutex);
    grant_cache->distrusted_at = clock_monotonic_micros();
    pthread_mutex_unlock(&grant_cache->background.mutex);
}

static void add_right(Arena *arena, const Grant *grant, Rights *rights)
{
    int64_t object_id = MAX_OF(grant->schema_id, grant->table_id);

    if (object_id == NONE)
        rights->lake = MAX_OF(rights->lake, grant->level);
    else
        *VECTOR_ADD(arena, &rights->objects) = (ObjectRight){object_id, grant->level};
}

/* `grants` are to claims, and sorted. They are searched, so that grants to others do not slow a caller down. */
static void add_claim_rights(Arena *arena, const Claims *claims, const Grant *grants, size_t count, Rights *rights)
{
    VECTOR_EACH (claim, claims) {
        size_t first = 0;

        for (size_t end = count; first < end;) {
            size_t middle = first + (end - first) / 2;

            if (compare_grant_to_claim(&grants[middle], claim) < 0)
                first = middle + 1;
            else
                end = middle;
        }
        for (; first < count && compare_grant_to_claim(&grants[first], claim) == 0; first++)
            add_right(arena, &grants[first], rights);
    }
}

bool grant_cache_refuse_token(Error *error)
{
    error_fill(error, ERROR_UNAUTHENTICATED, "the token is unknown, or has been revoked");
    return error_hint(error, "a token is good for one lake; check the lake's name too");
}

static AuthState look_up(const GrantCache *grant_cache, Arena *arena, Caller *caller, bool is_final, Rights *rights,
                         Error *error)
{
    const AccessTokens *tokens = &grant_cache->contents.tokens;
    const Grant *grants;
    size_t count;

    if (caller->claims != NULL) {
        grants = RUN_OF(&grant_cache->contents.grants, token_id, NONE, &count);
        add_claim_rights(arena, caller->claims, grants, count, rights);
        add_claim_rights(arena, caller->claims, grant_cache->fixed.items, grant_cache->fixed.count, rights);
        return AUTH_PASSED;
    }
    const AccessToken *token = tokens->count == 0
                                   ? NULL
                                   : bsearch(&(AccessToken){.secret_hash = caller->secret_hash}, tokens->items,
                                             tokens->count, sizeof(AccessToken), compare_tokens);

    /* Another replica may have made it a moment ago. */
    if (token == NULL)
        return !is_final || grant_cache_refuse_token(error) ? AUTH_PENDING : AUTH_FAILED;
    caller->name = arena_printf(arena, "token:%s", token->name);
    if (token->expires_at <= clock_wall_micros()) {
        error_fill(error, ERROR_UNAUTHENTICATED, "the token has expired");
        return AUTH_FAILED;
    }
    grants = RUN_OF(&grant_cache->contents.grants, token_id, token->id, &count);
    for (size_t i = 0; i < count; i++)
        add_right(arena, &grants[i], rights);
    return AUTH_PASSED;
}

AuthState grant_cache_find_rights(GrantCache *grant_cache, Arena *arena, Caller *caller, AuthWait wait,
                                  bool accept_stale, Rights *rights, Error *error)
{
    AuthState state = AUTH_PENDING;

    *rights = (Rights){0};
    pthread_mutex_lock(&grant_cache->background.mutex);
    bool is_trusted = grant_cache->read_at > grant_cache->distrusted_at &&
                      clock_monotonic_micros() - grant_cache->read_at < TRUSTED_MICROS;

    if (is_trusted || (accept_stale && grant_cache->read_at != NONE))
        state = look_up(grant_cache, arena, caller, false, rights, error);
    wait.asked_at = MAX_OF(wait.asked_at, grant_cache->distrusted_at);
    pthread_mutex_unlock(&grant_cache->background.mutex);
    if (state == AUTH_PENDING && wait.may_block) {
        if (!catch_up(grant_cache, wait.asked_at)) {
            error_fill(error, ERROR_UNAVAILABLE,
                       "tokens and grants cannot be read from the database; Tarn's log says why");
            return AUTH_FAILED;
        }
        pthread_mutex_lock(&grant_cache->background.mutex);
        state = look_up(grant_cache, arena, caller, true, rights, error);
        pthread_mutex_unlock(&grant_cache->background.mutex);
    }
    if (rights->objects.count > 1)
        qsort(rights->objects.items, rights->objects.count, sizeof(ObjectRight), compare_rights);
    return state;
}
