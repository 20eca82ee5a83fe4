/* Asking the catalog whether a call may go on, and limiting each caller's share of the requests in progress. */
#include "admission.h"

AuthState admission_check(Call *call, AuthWait wait)
{
    AccessNeed need = call->route->need;

    call->session.admission.authorization = http_header(call->request, "Authorization");
    call->session.admission.need =
        need == NEEDS_LAST_KNOWN_IDENTITY && call->dispatcher->options->public_metrics ? NEEDS_NOTHING : need;
    AuthState state = catalog_admit(&call->session, wait, &call->error);

    if (state == AUTH_FAILED && call->error.code == ERROR_LAKE_NOT_FOUND && call->error.hint[0] == '\0')
        error_fill_hint(&call->error, "%s", call->protocol->lakes_hint);
    return state;
}

/* Tokens of different lakes may have the same name, so a token's share goes by its secret. */
static const char *share_name(const CatalogSession *session)
{
    const Caller *caller = &session->caller;

    return caller->claims != NULL ? caller->name : arena_copy_text(session->arena, caller->secret_hash);
}

bool admission_check_share(Call *call)
{
    size_t limit = call->dispatcher->options->request_limit;

    if (call->session.rights == NULL || http_count_against(call->request, share_name(&call->session), limit))
        return true;
    error_fill(&call->error, ERROR_UNAVAILABLE, "your requests in progress have reached your share of the limit of %zu",
               limit);
    return error_hint(&call->error, "try again shortly, or raise --max-requests");
}

const char *dispatch_identify_sender(void *dispatcher, HttpRequest *request)
{
    CatalogSession session = {
        .catalog = ((Dispatcher *)dispatcher)->catalog,
        .arena = http_arena(request),
        .admission = {.authorization = http_header(request, "Authorization"), .need = NEEDS_LAST_KNOWN_IDENTITY},
    };
    Error ignored;
    AuthState state = catalog_admit(&session, (AuthWait){0}, &ignored);

    catalog_end_session(&session);
    return state == AUTH_PASSED ? share_name(&session) : NULL;
}
