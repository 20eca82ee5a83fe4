/* The routes of maintenance jobs. */
#include "api/browse/common.h"
#include "api/call/admission.h"
#include "api/handlers.h"
#include "tarn/base/clock.h"
#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"
#include "tarn/lake/json.h"

#define POLL_MICROS 50000

typedef struct {
    Call *call;
    JobRecord record;
    const char *table, *older_than;
    bool waits;
    Watch watch;
    WorkItem job;
} JobCall;

static void write_time(JsonWriter *out, const char *key, int64_t time)
{
    json_write_key(out, key);
    if (time == NONE)
        json_write_null(out);
    else
        time_write_json(out, time);
}

static void write_stored(JsonWriter *out, const char *key, const char *json)
{
    json_write_key(out, key);
    json_write_raw(out, bytes_of(json == NULL ? "null" : json));
}

static void write_job(JsonWriter *out, const JobRecord *job, const char *table)
{
    json_begin_object(out);
    json_write_member_int(out, "id", job->id);
    json_write_member_text(out, "type", JOB_TYPE_NAMES[job->type]);
    json_write_member_text(out, "table", table);
    json_write_optional_int(out, "table_id", job->table_id);
    write_time(out, "older_than", job->older_than);
    json_write_optional_int(out, "max_removals", job->max_removals);
    json_write_member_bool(out, "dry_run", job->dry_run);
    json_write_member_bool(out, "purge", job->purge);
    json_write_member_bool(out, "scheduled", job->scheduled);
    json_write_member_text(out, "requested_by", job->requested_by);
    json_write_member_text(out, "state", JOB_STATE_NAMES[job->state]);
    json_write_member_bool(out, "cancel_requested", job->cancel_requested);
    write_stored(out, "progress", job->progress);
    write_stored(out, "result", job->result);
    json_write_member_text(out, "error", job->error);
    write_time(out, "created_at", job->created_at);
    write_time(out, "started_at", job->started_at);
    write_time(out, "finished_at", job->finished_at);
    json_end_object(out);
}

/* A table's folder may hold another table's files, so removing any is for an admin of the lake. */
static bool is_lake_wide(JobType type)
{
    return type == JOB_EXPIRE || type == JOB_CLEANUP || type == JOB_ORPHANS;
}

static bool list_jobs(Call *call, DbConnection *db, int64_t table_id, int64_t last, int64_t limit, JobRecords *jobs)
{
    bool has_tables;

    if (!db_has_job_tables(db, &has_tables, &call->error))
        return false;
    if (has_tables)
        db_read_jobs(db, call->arena, table_id, rights_cover_lake(call->rights, LEVEL_ADMIN), last, limit, jobs);
    return db_flush(db, &call->error);
}

static bool find_job(Call *call, DbConnection *db, int64_t id, JobRecord *job, const char **table)
{
    JobRecords found = {0};
    ObjectLabel label;
    bool is_admin = false;

    if (!list_jobs(call, db, NONE, id, 1, &found))
        return false;
    if (found.count > 0 && found.items[0].id == id &&
        !get_is_admin_of(call, db, found.items[0].table_id, &label, &is_admin))
        return false;
    if (!is_admin)
        return error_set(&call->error, ERROR_NOT_FOUND, "there is no job %" PRId64 " that you may see", id);
    *job = found.items[0];
    *table = label.name;
    return true;
}

static bool find_named_job(Call *call, DbConnection *db, JobRecord *job, const char **table)
{
    int64_t id;

    if (!text_to_count(call->parameter, &id))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "a job's id is a whole number");
    return find_job(call, db, id, job, table);
}

bool read_job(Call *call, DbConnection *db, JsonWriter *out)
{
    JobRecord job;
    const char *table;

    if (!find_named_job(call, db, &job, &table))
        return false;
    write_job(out, &job, table);
    return true;
}

bool cancel_job(Call *call, DbConnection *db, JsonWriter *out)
{
    JobRecord job;
    const char *table;

    if (!find_named_job(call, db, &job, &table))
        return false;
    call->subject = arena_printf(call->arena, "job %" PRId64, job.id);
    db_cancel_job(db, job.id);
    return read_job(call, db, out);
}

bool read_jobs(Call *call, DbConnection *db, JsonWriter *out)
{
    JobRecords jobs = {0};
    ObjectLabel label = {0};
    int64_t table_id;
    ListPage page;

    if (!get_administered_table(call, db, call_query(call, "table"), &table_id)) {
        call->error.pointer[0] = '\0';
        return false;
    }
    if (!page_begin(call, arena_printf(call->arena, "%" PRId64, table_id), &page) ||
        !list_jobs(call, db, table_id, page.request.cursor.start == NONE ? FOREVER : page.request.cursor.start,
                   page.request.limit + 1, &jobs))
        return false;
    int64_t next = jobs.count > (size_t)page.request.limit ? jobs.items[--jobs.count].id : NONE;

    json_begin_object(out);
    json_begin_member_array(out, "jobs");
    VECTOR_EACH (job, &jobs) {
        if ((job == jobs.items || job->table_id != job[-1].table_id) &&
            !db_label_object(db, call->arena, NONE, job->table_id, &label, &call->error))
            return false;
        /* A result can be large, so only a job's own route has it. */
        job->result = NULL;
        write_job(out, job, label.name);
    }
    page_end_unversioned(call, out, &page, next);
    return true;
}

static void poll_job(WorkItem *job);

/* The call is no longer this thread's afterwards. A server that is stopping answers with the job as it is. */
static void answer_or_wait(JobCall *work)
{
    Call *call = work->call;
    bool is_finished = work->record.finished_at != NONE;
    Buffer body = {0};

    work->job.run = poll_job;
    work->watch = (Watch){
        .table_id = NONE, .seen = FOREVER, .deadline = clock_monotonic_micros() + POLL_MICROS, .wake = &work->job};
    if (work->waits && !is_finished && watcher_add(call->lake->watcher, &work->watch))
        return;
    write_job(&(JsonWriter){.out = &body}, &work->record, work->table);
    call_reply(call, is_finished ? 200 : 202, &body);
}

/* The job is queued whatever happens now, so trouble ends the wait and is not an error. */
static void poll_job(WorkItem *job)
{
    JobCall *work = CONTAINER_OF(job, JobCall, job);
    Call *call = work->call;
    Arena *scratch = arena_new();
    JobRecords found = {0};
    DbConnection *db;

    work->waits = db_acquire(call->lake->database, &db, &call->error);
    if (work->waits) {
        db_read_jobs(db, scratch, NONE, true, work->record.id, 1, &found);
        work->waits = db_flush(db, &call->error) && found.count > 0 && found.items[0].id == work->record.id;
        if (work->waits && found.items[0].finished_at != NONE)
            work->waits = admission_check(call, (AuthWait){true, clock_monotonic_micros()}) == AUTH_PASSED &&
                          find_job(call, db, work->record.id, &work->record, &work->table);
        db_release(db);
    }
    arena_free(scratch);
    answer_or_wait(work);
}

static bool queue_job(JobCall *work, DbConnection *db)
{
    Call *call = work->call;
    JobRecord *record = &work->record;

    if (is_lake_wide(record->type) && !rights_cover_lake(call->rights, LEVEL_ADMIN))
        return rights_refuse(LEVEL_ADMIN, "lake", call->session.admission.lake_name, &call->error);
    if (!get_administered_table(call, db, work->table, &record->table_id) ||
        !job_submit(&call->lake->context, db, call->arena, work->older_than, record, &call->error))
        return false;
    maintainer_wake(call->lake->maintainer);
    call->subject = arena_printf(call->arena, "job %" PRId64 ": %s %s", record->id, JOB_TYPE_NAMES[record->type],
                                 work->table == NULL ? "the lake" : work->table);
    return true;
}

static void submit(WorkItem *job)
{
    JobCall *work = CONTAINER_OF(job, JobCall, job);
    Call *call = work->call;
    ObjectLabel label = {0};
    DbConnection *db;
    bool is_queued = db_acquire(call->lake->database, &db, &call->error);

    if (is_queued) {
        is_queued = queue_job(work, db);
        if (is_queued && db_label_object(db, call->arena, NONE, work->record.table_id, &label, &call->error))
            work->table = label.name;
        db_release(db);
    }
    if (is_queued)
        answer_or_wait(work);
    else
        call_fail(call);
}

bool decode_job_type(const char *text, JobType *type, Error *error)
{
    Suggestion suggestion = {.typed = text};

    for (*type = 0; *type < JOB_TYPE_COUNT; ++*type) {
        if (text_same_name(text, JOB_TYPE_NAMES[*type]))
            return true;
        suggestion_offer(&suggestion, JOB_TYPE_NAMES[*type]);
    }
    error_fill(error, ERROR_INVALID_REQUEST, "a job's type is flush, compact, expire, cleanup, orphans or check");
    if (suggestion.best != NULL)
        error_fill_hint(error, "did you mean \"%s\"?", suggestion.best);
    return error_under_key(error, "type");
}

bool start_job(Call *call)
{
    JobCall *work = ARENA_NEW(call->arena, JobCall);
    JobRecord *record = &work->record;
    const char *type = NULL;
    const JsonMember members[] = {
        {"type", MEMBER_TEXT, &type, true},
        {"table", MEMBER_TEXT, &work->table, false},
        {"older_than", MEMBER_TEXT, &work->older_than, false},
        {"dry_run", MEMBER_BOOL, &record->dry_run, false},
        {"purge", MEMBER_BOOL, &record->purge, false},
        {"max_removals", MEMBER_COUNT, &record->max_removals, false},
        {"wait", MEMBER_BOOL, &work->waits, false},
    };

    *record = (JobRecord){.max_removals = NONE, .requested_by = call->caller.name};
    if (!json_read_members(call->body, members, COUNT_OF(members), &call->error) ||
        !decode_job_type(type, &record->type, &call->error))
        return false;
    work->call = call;
    work->job.run = submit;
    call_submit(call, &work->job);
    return true;
}
