/* GET commits/{key}. It looks, and if it finds nothing, has the key settled and looks again. No worker waits meanwhile.
 */
#include <string.h>

#include "handlers.h"
#include "tarn/commit/keys.h"

typedef struct {
    Call *call;
    KeyLookup lookup;
} LookupCall;

static bool find_reply(LookupCall *work, const char **reply)
{
    Call *call = work->call;
    Store *store;

    if (!store_acquire(call->lake->database, &store, &call->error))
        return false;
    bool looked =
        key_find_reply(store, &work->lookup, reply) && (*reply == NULL || check_reply_readable(call, store, *reply));

    store_release(store);
    return looked;
}

static void refuse_absent(Call *call, bool is_final)
{
    if (is_final) {
        error_fill(&call->error, ERROR_COMMIT_NOT_FOUND, "no commit has landed with the key \"%s\"", call->parameter);
    } else {
        error_fill(&call->error, ERROR_FORBIDDEN,
                   "no commit has landed with the key \"%s\" yet, and a read-only server cannot tell whether one will",
                   call->parameter);
        error_fill_hint(&call->error, "ask a server that takes commits");
    }
    call_fail(call);
}

static void look(Job *job);

static void look_again(Job *job)
{
    LookupCall *work = CONTAINER_OF(job, LookupCall, lookup.done);

    job->run = look;
    if (work->lookup.is_settled)
        call_submit(work->call, job);
    else
        call_fail(work->call);
}

static void look(Job *job)
{
    LookupCall *work = CONTAINER_OF(job, LookupCall, lookup.done);
    Call *call = work->call;
    bool is_final = work->lookup.is_settled || strlen(call->parameter) > KEY_LENGTH_LIMIT ||
                    !database_has_keys(call->lake->database);
    const char *reply;
    Buffer body = {0};

    if (!find_reply(work, &reply)) {
        call_fail(call);
    } else if (reply != NULL) {
        buffer_add_text(&body, reply);
        call_reply(call, 200, &body);
    } else if (is_final || call->lake->committer == NULL) {
        refuse_absent(call, is_final);
    } else {
        job->run = look_again;
        committer_settle_key(call->lake->committer, &work->lookup);
    }
}

bool start_commit_lookup(Call *call)
{
    LookupCall *work = ARENA_NEW(call->arena, LookupCall);

    work->call = call;
    work->lookup = (KeyLookup){
        .arena = call->arena,
        .asked = {.key = call->parameter, .caller = call_caller_name(call), .rights = call->rights},
        .done.run = look,
        .error = &call->error,
    };
    call_submit(call, &work->lookup.done);
    return true;
}
