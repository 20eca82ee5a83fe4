/* Admitting a request: acquiring its lakes, identifying its caller, and checking their rights. */
#include "lake.h"
#include "tarn/base/suggestion.h"

static bool refuse_unknown_lake(const CatalogSession *session, Error *error)
{
    LakeHandles lakes = catalog_acquire_lakes(session->catalog, session->arena);
    Suggestion suggestion = {.typed = session->admission.lake_name};

    VECTOR_EACH (lake, &lakes)
        suggestion_offer(&suggestion, lake_name(*lake));
    error_fill(error, ERROR_LAKE_NOT_FOUND, "there is no lake \"%s\"", suggestion.typed);
    if (suggestion.best != NULL)
        error_fill_hint(error, "did you mean \"%s\"?", suggestion.best);
    lakes_release(&lakes);
    return false;
}

/* A route asks for more than some grant only if every request to it needs that very level. */
static bool check_need(const CatalogSession *session, Error *error)
{
    AccessNeed need = session->admission.need;
    const char *name = session->admission.lake_name;
    Level level = need == NEEDS_LAKE_ADMIN || need == NEEDS_SOME_ADMIN ? LEVEL_ADMIN
                  : need == NEEDS_SOME_WRITE                           ? LEVEL_WRITE
                                                                       : LEVEL_READ;

    if (need == NEEDS_LAKE_ADMIN || need == NEEDS_LAKE_READ)
        return rights_cover_lake(session->rights, level) || rights_refuse(level, "lake", name, error);
    if (rights_highest(session->rights) >= level)
        return true;
    if (level == LEVEL_WRITE)
        return rights_refuse(level, "the table,", "or on its schema to create a table or view", error);
    if (level == LEVEL_ADMIN)
        return rights_refuse(level, "the table, schema or lake", "that it belongs to", error);
    error_fill(error, ERROR_FORBIDDEN, "this needs a grant, and you have none in lake %s", name);
    return error_hint(error, "ask an admin of the lake, or of a schema or table, for one");
}

/* A lake that does not exist is answered like one in which the caller has no rights, so that names do not leak. */
static AuthState admit_to_lake(CatalogSession *session, AuthWait wait, Error *error)
{
    Rights *rights = ARENA_NEW(session->arena, Rights);
    AuthState state = AUTH_PASSED;

    session->rights = rights;
    if (session->lake != NULL) {
        state = grant_cache_find_rights(session->lake->grant_cache, session->arena, &session->caller, wait, false,
                                        rights, error);
    } else if (session->caller.claims == NULL) {
        (void)grant_cache_refuse_token(error);
        state = AUTH_FAILED;
    }
    return state == AUTH_PASSED && !check_need(session, error) ? AUTH_FAILED : state;
}

/*
 * An API token belongs to one lake, and sees that lake even without a grant, which is how Prometheus gets in. A JWT
 * sees the lakes in which its claims have some right, among those that can tell.
 */
static AuthState find_visible_lakes(CatalogSession *session, const LakeHandles *lakes, AuthWait wait, Error *error)
{
    Caller *caller = &session->caller;
    bool accept_stale = session->admission.need == NEEDS_LAST_KNOWN_IDENTITY;
    bool is_token = caller->claims == NULL;
    bool pending = false;
    bool has_passed = false;

    (void)grant_cache_refuse_token(error);
    VECTOR_EACH (lake, lakes) {
        Rights rights;
        Error refusal;
        AuthState state = grant_cache_find_rights((*lake)->grant_cache, session->arena, caller, wait, accept_stale,
                                                  &rights, &refusal);

        if (state == AUTH_PASSED && (is_token || rights_highest(&rights) > LEVEL_NONE))
            *VECTOR_ADD(session->arena, &session->visible_lakes) = lake_hold(*lake);
        pending |= state == AUTH_PENDING;
        has_passed |= state == AUTH_PASSED;
        if (state == AUTH_FAILED && (refusal.code == ERROR_UNAVAILABLE || caller->name != NULL))
            *error = refusal;
        /* A token gets its name from the lake that has it, and then no other lake need be asked. */
        if (is_token && caller->name != NULL)
            return state;
    }
    return pending ? AUTH_PENDING : has_passed ? AUTH_PASSED : AUTH_FAILED;
}

/* An admin token sees every lake that has it. False if there is none. */
static bool admit_admin_token_to_server(CatalogSession *session)
{
    LakeHandles lakes = catalog_acquire_lakes(session->catalog, session->arena);

    VECTOR_EACH (lake, &lakes) {
        if (grant_cache_is_admin_token((*lake)->grant_cache, &session->caller))
            *VECTOR_ADD(session->arena, &session->visible_lakes) = lake_hold(*lake);
    }
    lakes_release(&lakes);
    if (session->visible_lakes.count > 0)
        session->caller.name = ADMIN_TOKEN_CALLER;
    return session->visible_lakes.count > 0;
}

static AuthState admit_to_server(CatalogSession *session, AuthWait wait, Error *error)
{
    LakeHandles lakes = catalog_acquire_lakes(session->catalog, session->arena);
    AuthState state = find_visible_lakes(session, &lakes, wait, error);

    lakes_release(&lakes);
    return state;
}

static bool admit_anyone(CatalogSession *session, Error *error)
{
    if (session->admission.lake_name != NULL)
        return session->lake != NULL || refuse_unknown_lake(session, error);
    session->visible_lakes = catalog_acquire_lakes(session->catalog, session->arena);
    return true;
}

static AuthState check_caller(CatalogSession *session, AuthWait wait, Error *error)
{
    Catalog *catalog = session->catalog;
    const AdmissionRequest *admission = &session->admission;

    if (!catalog_authenticates(catalog) || admission->need == NEEDS_NOTHING)
        return admit_anyone(session, error) ? AUTH_PASSED : AUTH_FAILED;
    AuthState state =
        caller_identify(catalog->issuer, session->arena, admission->authorization, wait, &session->caller, error);

    if (admission->lake_name == NULL && admit_admin_token_to_server(session))
        return AUTH_PASSED;
    if (state != AUTH_PASSED &&
        (session->lake == NULL || !grant_cache_is_admin_token(session->lake->grant_cache, &session->caller)))
        return state;
    return admission->lake_name != NULL ? admit_to_lake(session, wait, error) : admit_to_server(session, wait, error);
}

AuthState catalog_admit(CatalogSession *session, AuthWait wait, Error *error)
{
    Catalog *catalog = session->catalog;
    const AdmissionRequest *admission = &session->admission;

    lakes_release(&session->visible_lakes);
    if (admission->lake_name != NULL && session->lake == NULL) {
        RegistryEntry *entry = registry_acquire(catalog->registry, admission->lake_name);

        session->lake = entry == NULL ? NULL : CONTAINER_OF(entry, LakeHandle, entry);
    }
    AuthState state = check_caller(session, wait, error);

    /* The cause may name a host or a role, so only those who are admitted learn it. */
    if (state != AUTH_PASSED || session->lake == NULL || lake_check_open(session->lake, error))
        return state;
    return AUTH_FAILED;
}

void catalog_end_session(CatalogSession *session)
{
    if (session->lake != NULL)
        lake_release(session->lake);
    session->lake = NULL;
    lakes_release(&session->visible_lakes);
}

bool catalog_check_writable(const CatalogSession *session, Error *error)
{
    return !lake_is_read_only(session->lake) ||
           error_set(error, ERROR_FORBIDDEN, "lake %s is served read-only", lake_name(session->lake));
}

const char *session_caller_name(const CatalogSession *session)
{
    return session->caller.name == NULL ? "" : session->caller.name;
}
