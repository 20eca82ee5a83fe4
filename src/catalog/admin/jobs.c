/* Starting, finding, listing and cancelling jobs, and waiting for one to finish. */
#include "tarn/catalog/jobs.h"

#include "catalog/load/job.h"
#include "checks.h"
#include "tarn/base/clock.h"
#include "tarn/db/jobs.h"
#include "tarn/maintain/jobs.h"

/* A wait polls after a fiftieth of its age, within these bounds, so that a short job is answered soon. */
#define POLL_MICROS 50000
#define FIRST_POLL_MICROS 10000
#define POLLS_PER_AGE 50

/* A table's folder may hold another table's files, so jobs that remove files are shown only to the lake's admins. */
static bool read_jobs(const CatalogSession *session, DbConnection *db, JobQuery query, JobRecords *jobs, Error *error)
{
    bool has_tables;

    query.with_removals = rights_cover_lake(session->rights, LEVEL_ADMIN);
    if (!db_has_job_tables(db, &has_tables, error))
        return false;
    if (has_tables)
        db_read_jobs(db, session->arena, &query, jobs);
    return db_flush(db, error);
}

static JobInfo describe_job(const JobRecord *job, const ObjectLabel *label)
{
    return (JobInfo){*job, label->name == NULL ? job->table_name : label->name,
                     job->table_id != NONE && label->dropped};
}

/* Changes `*job` only if it succeeds. */
static bool find_job(const CatalogSession *session, DbConnection *db, int64_t id, JobInfo *job, Error *error)
{
    JobQuery query = {.table_id = NONE, .last_id = id, .limit = 1, .with_results = true};
    JobRecords found = {0};
    ObjectLabel label;
    bool may_see = false;

    if (!read_jobs(session, db, query, &found, error))
        return false;
    if (found.count > 0 && found.items[0].id == id) {
        JobRecord *record = found.items;

        if (!db_label_object(db, session->arena, NONE, record->table_id, &label, error))
            return false;
        may_see = rights_level(session->rights, &label.lineage, record->table_id) == LEVEL_ADMIN;
        if (record->type == JOB_LOAD && !load_job_show(session, db, record, &may_see, error))
            return false;
    }
    if (!may_see)
        return error_set(error, ERROR_NOT_FOUND, "there is no job %" PRId64 " that you may see", id);
    *job = describe_job(found.items, &label);
    return true;
}

bool catalog_get_job(const CatalogSession *session, int64_t id, JobInfo *job, Error *error)
{
    DbConnection *db;

    if (!session_borrow_db(session, &db, error))
        return false;
    bool found = find_job(session, db, id, job, error);

    db_release(db);
    return found;
}

bool catalog_cancel_job(const CatalogSession *session, int64_t id, JobInfo *job, Error *error)
{
    DbConnection *db;

    if (!admin_borrow_db_to_write(session, &db, error))
        return false;
    bool found = find_job(session, db, id, job, error);

    if (found) {
        db_cancel_job(db, id);
        found = find_job(session, db, id, job, error);
    }
    db_release(db);
    return found;
}

static bool read_page(const CatalogSession *session, DbConnection *db, const JobListRequest *request, JobPage *page,
                      Error *error)
{
    JobQuery query = {.last_id = request->page.cursor.start == NONE ? FOREVER : request->page.cursor.start,
                      .limit = page_limit(&request->page) + 1};
    JobRecords jobs = {0};
    ObjectLabel label = {0};

    db_begin_read(db);
    if (!admin_find_table(session, db, request->table, &query.table_id, error) ||
        !read_jobs(session, db, query, &jobs, error))
        return false;
    page->next_id = (int64_t)jobs.count > page_limit(&request->page) ? jobs.items[--jobs.count].id : NONE;
    VECTOR_EACH (job, &jobs) {
        bool is_same_table = job > jobs.items && job->table_id == job[-1].table_id;

        if (!is_same_table && !db_label_object(db, session->arena, NONE, job->table_id, &label, error))
            return false;
        *VECTOR_ADD(session->arena, &page->jobs) = describe_job(job, &label);
    }
    return true;
}

bool catalog_list_jobs(const CatalogSession *session, const JobListRequest *request, JobPage *page, Error *error)
{
    DbConnection *db;

    *page = (JobPage){0};
    if (!session_borrow_db(session, &db, error))
        return false;
    bool listed = read_page(session, db, request, page, error);

    db_release(db);
    return listed;
}

static bool find_table(const CatalogSession *session, DbConnection *db, const JobRequest *request, int64_t *table_id,
                       Error *error)
{
    ObjectLabel label;

    if (request->table != NULL || request->table_id == NONE) {
        if (!admin_find_table(session, db, request->table, table_id, error))
            return false;
        if (request->table_id == NONE || request->table_id == *table_id)
            return true;
        error_fill(error, ERROR_CONFLICT, "%s is table %" PRId64 " now, not table %" PRId64, request->table, *table_id,
                   request->table_id);
        return error_under_key(error, "table_id");
    }
    *table_id = request->table_id;
    if (!db_label_object(db, session->arena, NONE, *table_id, &label, error))
        return false;
    if (!label.dropped && rights_level(session->rights, &label.lineage, *table_id) != LEVEL_NONE)
        return rights_check_table(session->rights, LEVEL_ADMIN, &label.lineage, *table_id, label.name, error);
    error_fill(error, ERROR_TABLE_NOT_FOUND, "table %" PRId64 " has been dropped, or is not one that you may see",
               *table_id);
    return error_under_key(error, "table_id");
}

static bool queue_job(const CatalogSession *session, DbConnection *db, const JobRequest *request, JobInfo *job,
                      Error *error)
{
    JobRecord *record = &job->record;

    *record = (JobRecord){.type = request->type,
                          .max_removals = request->max_removals,
                          .dry_run = request->dry_run,
                          .purge = request->purge,
                          .requested_by = session->caller.name};
    if ((request->type == JOB_EXPIRE || job_type_removes_files(request->type)) &&
        !admin_check_lake_admin(session, error))
        return false;
    if (!(request->type == JOB_LOAD ? load_job_prepare(session, db, &request->load, record, error)
                                    : find_table(session, db, request, &record->table_id, error)) ||
        !job_submit(&session->lake->context, db, session->arena, request->older_than, record, error))
        return false;
    job->table_name = record->table_name;
    return true;
}

bool catalog_start_job(const CatalogSession *session, const JobRequest *request, JobInfo *job, Error *error)
{
    DbConnection *db;

    if (!admin_borrow_db_to_write(session, &db, error))
        return false;
    bool queued = queue_job(session, db, request, job, error);

    db_release(db);
    if (queued)
        maintainer_wake(session->lake->maintainer, request->type);
    return queued;
}

/* The job may run on another replica, so its row is polled. The lake's watcher serves as the timer. */
typedef struct {
    CatalogSession *session;
    JobInfo *job;
    WorkItem *done;
    int64_t began_at; /* on the monotonic clock */
    Watch timer;
    WorkItem poll;
} JobWait;

/* Afterwards the wait, and its session, belong to another thread or have ended. */
static void poll_later(JobWait *wait)
{
    LakeHandle *lake = lake_hold(wait->session->lake);
    int64_t now = clock_monotonic_micros();
    int64_t pause = MIN_OF(MAX_OF((now - wait->began_at) / POLLS_PER_AGE, FIRST_POLL_MICROS), POLL_MICROS);

    wait->timer = (Watch){.table_id = NONE, .seen = FOREVER, .deadline = now + pause, .wake = &wait->poll};
    if (!watcher_add(lake->watcher, &wait->timer))
        wait->done->run(wait->done);
    lake_release(lake);
}

/* False if the job cannot be read. */
static bool read_is_finished(const CatalogSession *session, int64_t id, bool *is_finished)
{
    JobQuery query = {.table_id = NONE, .last_id = id, .limit = 1, .with_removals = true};
    JobRecords found = {0};
    DbConnection *db;
    Error error;

    if (!session_borrow_db(session, &db, &error))
        return false;
    Arena *scratch = arena_new();

    db_read_jobs(db, scratch, &query, &found);
    bool is_read = db_flush(db, &error) && found.count > 0 && found.items[0].id == id;

    *is_finished = is_read && found.items[0].finished_at != NONE;
    db_release(db);
    arena_free(scratch);
    return is_read;
}

/* The job stays queued whatever happens here, so a failure ends the wait and is not an error of the request. */
static void poll_job(WorkItem *item)
{
    JobWait *wait = CONTAINER_OF(item, JobWait, poll);
    int64_t id = wait->job->record.id;
    bool is_finished = false;
    Error error;

    if (read_is_finished(wait->session, id, &is_finished) && !is_finished) {
        poll_later(wait);
        return;
    }
    /* A job can take hours, and the caller's token or grant may have been revoked meanwhile. */
    if (is_finished && catalog_admit(wait->session, (AuthWait){true, clock_monotonic_micros()}, &error) == AUTH_PASSED)
        (void)catalog_get_job(wait->session, id, wait->job, &error);
    wait->done->run(wait->done);
}

void catalog_wait_for_job(CatalogSession *session, JobInfo *job, WorkItem *done)
{
    JobWait *wait = ARENA_NEW(session->arena, JobWait);

    *wait = (JobWait){
        .session = session, .job = job, .done = done, .began_at = clock_monotonic_micros(), .poll.run = poll_job};
    poll_later(wait);
}
