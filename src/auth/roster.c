/* One lake's tokens and grants, in memory. */
#include <stdlib.h>
#include <string.h>

#include "jwt.h"

#define POLL_MICROS 1000000
/* A read from a database that has gone silent takes much longer to fail. */
#define LOCK_SECONDS 3
/* The longest that a revoked token or grant can count, also on a replica that has lost its database. */
#define TRUSTED_MICROS 5000000

typedef struct {
    Arena *arena;
    const char *version;
    Tokens tokens; /* by hash */
    Grants grants; /* by token, so those to claims come first, by claim and value */
} Contents;

struct Roster {
    pthread_mutex_t reading; /* held while the database is read; guards the next three */
    Store *store;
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
    return strcmp(((const Token *)a)->secret_hash, ((const Token *)b)->secret_hash);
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
static bool read_contents(const Roster *roster, Contents *read, Error *error)
{
    Store *store = roster->store;
    bool has_tables;

    if (!store_ready(store, error))
        return false;
    store_begin_read(store);
    if (!store_has_access_tables(store, &has_tables, error) ||
        (has_tables && !store_load_access_version(store, read->arena, &read->version, error)))
        return false;
    if (!has_tables || text_equal(read->version, roster->contents.version))
        return true;
    store_read_tokens(store, read->arena, 0, NONE, &read->tokens);
    store_read_grants(store, read->arena, NONE, 0, NONE, &read->grants);
    if (!store_flush(store, error))
        return false;
    if (read->tokens.count > 0)
        qsort(read->tokens.items, read->tokens.count, sizeof(Token), compare_tokens);
    sort_grants(&read->grants);
    return true;
}

static void read_again(Roster *roster)
{
    Contents read = {.arena = arena_new()};
    Error error;

    roster->tried_at = clock_monotonic_micros();
    bool succeeded = read_contents(roster, &read, &error);

    store_rollback(roster->store);
    if (!succeeded && !roster->failing)
        log_write(LOG_WARNING, "cannot read tokens and grants: %s", error.message);
    roster->failing = !succeeded;
    pthread_mutex_lock(&roster->background.mutex);
    if (succeeded)
        roster->read_at = roster->tried_at;
    if (succeeded && !text_equal(read.version, roster->contents.version)) {
        Contents old = roster->contents;

        roster->contents = read;
        read = old;
    }
    pthread_mutex_unlock(&roster->background.mutex);
    arena_free(read.arena);
}

/* Whether a read that began after `asked_at` has succeeded. */
static bool catch_up(Roster *roster, int64_t asked_at)
{
    struct timespec deadline = {.tv_sec = time(NULL) + LOCK_SECONDS};

    if (pthread_mutex_timedlock(&roster->reading, &deadline) != 0)
        return false;
    if (roster->tried_at <= asked_at)
        read_again(roster);
    bool succeeded = !roster->failing;

    pthread_mutex_unlock(&roster->reading);
    return succeeded;
}

static void *run(void *argument)
{
    Roster *roster = argument;

    pthread_mutex_lock(&roster->background.mutex);
    while (!roster->background.stopping) {
        pthread_mutex_unlock(&roster->background.mutex);
        (void)catch_up(roster, clock_monotonic_micros());
        pthread_mutex_lock(&roster->background.mutex);
        if (!roster->background.stopping)
            (void)thread_wait(&roster->background.wake, &roster->background.mutex, POLL_MICROS);
    }
    pthread_mutex_unlock(&roster->background.mutex);
    return NULL;
}

Roster *roster_start(Database *database)
{
    Roster *roster = memory_alloc(sizeof(Roster));

    roster->store = store_new(database);
    roster->read_at = NONE;
    pthread_mutex_init(&roster->reading, NULL);
    background_start(&roster->background, run, roster);
    return roster;
}

void roster_stop(Roster *roster)
{
    background_stop(&roster->background);
    store_free(roster->store);
    arena_free(roster->contents.arena);
    arena_free(roster->fixed_arena);
    pthread_mutex_destroy(&roster->reading);
    free(roster);
}

void roster_set_fixed_grants(Roster *roster, const Grants *grants)
{
    pthread_mutex_lock(&roster->background.mutex);
    arena_free(roster->fixed_arena);
    Arena *arena = roster->fixed_arena = arena_new();

    roster->fixed = (Grants){0};
    VECTOR_EACH (grant, grants) {
        Grant *copy = VECTOR_ADD(arena, &roster->fixed);

        *copy = *grant;
        copy->claim = arena_copy_text(arena, grant->claim);
        copy->claim_value = arena_copy_text(arena, grant->claim_value);
    }
    sort_grants(&roster->fixed);
    pthread_mutex_unlock(&roster->background.mutex);
}

void roster_distrust_cache(Roster *roster)
{
    pthread_mutex_lock(&roster->background.mutex);
    roster->distrusted_at = clock_monotonic_micros();
    pthread_mutex_unlock(&roster->background.mutex);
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

bool roster_refuse_token(Error *error)
{
    error_fill(error, ERROR_UNAUTHENTICATED, "the token is unknown, or has been revoked");
    return error_hint(error, "a token is good for one lake; check the lake's name too");
}

static AuthState look_up(const Roster *roster, Arena *arena, Caller *caller, bool is_final, Rights *rights,
                         Error *error)
{
    const Tokens *tokens = &roster->contents.tokens;
    const Grant *grants;
    size_t count;

    if (caller->claims != NULL) {
        grants = RUN_OF(&roster->contents.grants, token_id, NONE, &count);
        add_claim_rights(arena, caller->claims, grants, count, rights);
        add_claim_rights(arena, caller->claims, roster->fixed.items, roster->fixed.count, rights);
        return AUTH_PASSED;
    }
    const Token *token = tokens->count == 0 ? NULL
                                            : bsearch(&(Token){.secret_hash = caller->secret_hash}, tokens->items,
                                                      tokens->count, sizeof(Token), compare_tokens);

    /* Another replica may have made it a moment ago. */
    if (token == NULL)
        return !is_final || roster_refuse_token(error) ? AUTH_PENDING : AUTH_FAILED;
    caller->name = arena_printf(arena, "token:%s", token->name);
    if (token->expires_at <= clock_wall_micros()) {
        error_fill(error, ERROR_UNAUTHENTICATED, "the token has expired");
        return AUTH_FAILED;
    }
    grants = RUN_OF(&roster->contents.grants, token_id, token->id, &count);
    for (size_t i = 0; i < count; i++)
        add_right(arena, &grants[i], rights);
    return AUTH_PASSED;
}

AuthState roster_find_rights(Roster *roster, Arena *arena, Caller *caller, Patience patience, bool accept_stale,
                             Rights *rights, Error *error)
{
    AuthState state = AUTH_PENDING;

    *rights = (Rights){0};
    pthread_mutex_lock(&roster->background.mutex);
    bool is_trusted =
        roster->read_at > roster->distrusted_at && clock_monotonic_micros() - roster->read_at < TRUSTED_MICROS;

    if (is_trusted || (accept_stale && roster->read_at != NONE))
        state = look_up(roster, arena, caller, false, rights, error);
    patience.asked_at = MAX_OF(patience.asked_at, roster->distrusted_at);
    pthread_mutex_unlock(&roster->background.mutex);
    if (state == AUTH_PENDING && patience.may_block) {
        if (!catch_up(roster, patience.asked_at)) {
            error_fill(error, ERROR_UNAVAILABLE,
                       "tokens and grants cannot be read from the database; Tarn's log says why");
            return AUTH_FAILED;
        }
        pthread_mutex_lock(&roster->background.mutex);
        state = look_up(roster, arena, caller, true, rights, error);
        pthread_mutex_unlock(&roster->background.mutex);
    }
    if (rights->objects.count > 1)
        qsort(rights->objects.items, rights->objects.count, sizeof(ObjectRight), compare_rights);
    return state;
}
