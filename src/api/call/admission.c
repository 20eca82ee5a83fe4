#include "admission.h"

#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

static Lake *find_lake(Api *api, const char *name)
{
    for (Lake *lake = api->lakes; lake < api->lakes + api->lake_count; lake++) {
        if (text_same_name(lake->options->name, name))
            return lake;
    }
    return NULL;
}

static bool refuse_unknown_lake(Call *call)
{
    Suggestion suggestion = {.typed = call->lake_name};

    for (size_t i = 0; i < call->api->lake_count; i++)
        suggestion_offer(&suggestion, call->api->lakes[i].options->name);
    error_fill(&call->error, ERROR_LAKE_NOT_FOUND, "there is no lake \"%s\"", call->lake_name);
    if (suggestion.best != NULL)
        return error_hint(&call->error, "did you mean \"%s\"?", suggestion.best);
    return error_hint(&call->error, "GET /v1/lakes lists them");
}

static bool check_need(Call *call)
{
    Need need = call->route->need;
    Level level = need == NEEDS_LAKE_ADMIN || need == NEEDS_SOME_ADMIN ? LEVEL_ADMIN
                  : need == NEEDS_SOME_WRITE                           ? LEVEL_WRITE
                                                                       : LEVEL_READ;

    if (need <= NEEDS_LAKE_READ)
        return rights_cover_lake(call->rights, level) || rights_refuse(level, "lake", call->lake_name, &call->error);
    return rights_highest(call->rights) >= level ||
           rights_refuse(level, "something in lake", call->lake_name, &call->error);
}

/* A lake that does not exist is answered like one in which the caller has nothing. */
static AuthState admit_to_lake(Call *call, AuthWait wait)
{
    Rights *rights = ARENA_NEW(call->arena, Rights);
    AuthState state = AUTH_PASSED;

    call->rights = rights;
    if (call->lake != NULL)
        state = grant_cache_find_rights(call->lake->grant_cache, call->arena, &call->caller, wait, false, rights,
                                        &call->error);
    else if (call->caller.claims == NULL && !grant_cache_refuse_token(&call->error))
        state = AUTH_FAILED;
    return state == AUTH_PASSED && !check_need(call) ? AUTH_FAILED : state;
}

/* A token is seen to belong to its own lake, even without a grant. That is how Prometheus gets in. */
static AuthState find_visible_lakes(Call *call, AuthWait wait, bool accept_stale)
{
    Api *api = call->api;
    bool is_token = call->caller.claims == NULL;
    bool pending = false;
    Error error;

    (void)grant_cache_refuse_token(&call->error);
    call->sees_lake = ARENA_ARRAY(call->arena, bool, api->lake_count);
    for (size_t i = 0; i < api->lake_count; i++) {
        Rights rights;
        AuthState state = grant_cache_find_rights(api->lakes[i].grant_cache, call->arena, &call->caller, wait,
                                                  accept_stale, &rights, &error);

        call->sees_lake[i] = state == AUTH_PASSED && (is_token || rights_highest(&rights) > LEVEL_NONE);
        pending |= state == AUTH_PENDING;
        if (state == AUTH_FAILED && (error.code == ERROR_UNAVAILABLE || call->caller.name != NULL))
            call->error = error;
        if (is_token ? call->caller.name != NULL : state == AUTH_FAILED)
            return state;
    }
    return pending ? AUTH_PENDING : is_token ? AUTH_FAILED : AUTH_PASSED;
}

static AuthState identify(Call *call, AuthWait wait)
{
    return caller_identify(call->api->issuer, call->arena, http_header(call->request, "Authorization"), wait,
                           &call->caller, &call->error);
}

AuthState admission_check(Call *call, AuthWait wait)
{
    const ApiOptions *options = call->api->options;
    Need need = call->route->need;

    call->lake = call->lake_name == NULL ? NULL : find_lake(call->api, call->lake_name);
    if (!options->authenticates || need == NEEDS_NOTHING || (need == NEEDS_MONITOR && options->public_metrics))
        return call->lake_name == NULL || call->lake != NULL || refuse_unknown_lake(call) ? AUTH_PASSED : AUTH_FAILED;
    AuthState state = identify(call, wait);

    if (state != AUTH_PASSED)
        return state;
    return call->lake_name != NULL ? admit_to_lake(call, wait) : find_visible_lakes(call, wait, need == NEEDS_MONITOR);
}

bool call_sees_lake(const Call *call, const Lake *lake)
{
    return call->sees_lake == NULL || call->sees_lake[lake - call->api->lakes];
}

/* Tokens of different lakes may have the same name. */
static const char *share_name(const Call *call)
{
    return call->caller.claims != NULL ? call->caller.name : arena_copy_text(call->arena, call->caller.secret_hash);
}

bool admission_check_share(Call *call)
{
    size_t limit = call->api->options->request_limit;

    if (call->rights == NULL || http_count_against(call->request, share_name(call), limit))
        return true;
    error_fill(&call->error, ERROR_UNAVAILABLE, "your requests in progress have reached your share of the limit of %zu",
               limit);
    return error_hint(&call->error, "try again shortly, or raise --max-requests");
}

const char *api_vouch(void *api, HttpRequest *request)
{
    Call call = {.api = api, .request = request, .arena = http_arena(request)};

    if (identify(&call, (AuthWait){0}) != AUTH_PASSED || find_visible_lakes(&call, (AuthWait){0}, true) != AUTH_PASSED)
        return NULL;
    return share_name(&call);
}
