/* The rights of a load job. */
#include "job.h"

#include "tarn/auth.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/load.h"

#define KEY_BYTES 16

bool load_job_prepare(const CatalogSession *session, DbConnection *db, const LoadRequest *request, JobRecord *job,
                      Error *error)
{
    LoadRequest *load = arena_copy(session->arena, request, sizeof *request);
    LoadTask task = {.table_id = NONE, .options = request->options, .rights = session->rights};

    if (!object_name_parse(session->arena, request->table, &task.table, error))
        return error_under_key(error, "table");
    if (!load_find_table(db, session->arena, &task, error))
        return false;
    load->key = arena_printf(session->arena, "load-job-%s", text_random(session->arena, KEY_BYTES));
    load->caller = session->caller;
    /* Only an API token is known by its hash, which the database has anyway. */
    if (load->caller.claims != NULL || text_equal(load->caller.name, ADMIN_TOKEN_CALLER))
        load->caller.secret_hash[0] = '\0';
    job->table_id = task.table_id;
    job->table_name = task.table.text;
    job->load = load;
    return true;
}

bool load_job_show(const CatalogSession *session, DbConnection *db, JobRecord *job, bool *may_see, Error *error)
{
    TableHistory history;

    if (rights_cover_lake(session->rights, LEVEL_ADMIN))
        return true;
    if (!text_equal(job->requested_by, session->caller.name)) {
        if (job->result != NULL) {
            JobResult *shown = arena_copy(session->arena, job->result, sizeof *job->result);

            shown->bad_rows.count = 0;
            job->result = shown;
        }
        return true;
    }
    if (job->table_id == NONE)
        return true;
    if (!db_load_table(db, session->arena, job->table_id, &history, error))
        return false;
    *may_see |= history.versions.count > 0 && history_level(&history, session->rights) >= LEVEL_WRITE;
    return true;
}

bool load_job_find_rights(void *lake, Arena *arena, const Caller *caller, const Rights **rights, Error *error)
{
    GrantCache *grants = ((LakeHandle *)lake)->grant_cache;
    Rights *found = ARENA_NEW(arena, Rights);
    Caller asking = *caller;

    *rights = NULL;
    if (grants == NULL || text_equal(caller->name, ADMIN_TOKEN_CALLER))
        return true;
    if (caller->name == NULL)
        return error_set(error, ERROR_FORBIDDEN, "the load was queued without a token, and the server now needs one");
    *rights = found;
    return grant_cache_find_rights(grants, arena, &asking, (AuthWait){true, clock_monotonic_micros()}, false, found,
                                   error) == AUTH_PASSED ||
           error_context(error, "%s, who started the load", caller->name);
}
