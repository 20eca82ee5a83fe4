/* GET commits/{key}. It looks, and if it finds nothing, has the key settled and looks again. No worker waits meanwhile.
 */
#include <string.h>

#include "api/handlers.h"
#include "tarn/commit/idempotency.h"
#include "tarn/lake/commit_json.h"

typedef struct {
    Call *call;
    KeyLookup lookup;
} LookupCall;

static bool find_result(LookupCall *work, const CommitResult **result)
{
    Call *call = work->call;
    DbConnection *db;

    if (!db_acquire(call->lake->database, &db, &call->error))
        return false;
    bool looked = idempotency_find_result(db, &work->lookup, result) &&
                  (*result == NULL || idempotency_check_readable(db, call->arena, call->rights, *result, &call->error));

    db_release(db);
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

static void look(WorkItem *item);

static void look_again(WorkItem *item)
{
    LookupCall *work = CONTAINER_OF(item, LookupCall, lookup.done);

    item->run = look;
    if (work->lookup.is_fenced)
        call_submit(work->call, item);
    else
        call_fail(work->call);
}

static void look(WorkItem *item)
{
    LookupCall *work = CONTAINER_OF(item, LookupCall, lookup.done);
    Call *call = work->call;
    bool is_final = work->lookup.is_fenced || strlen(call->parameter) > KEY_LENGTH_LIMIT ||
                    !database_has_keys(call->lake->database);
    const CommitResult *result;
    Buffer body = {0};

    if (!find_result(work, &result)) {
        call_fail(call);
    } else if (result != NULL) {
        commit_result_write_json(&(JsonWriter){.out = &body}, result);
        call_reply(call, 200, &body);
    } else if (is_final || call->lake->committer == NULL) {
        refuse_absent(call, is_final);
    } else {
        item->run = look_again;
        committer_fence_key(call->lake->committer, &work->lookup);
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
