#include "tarn/store/jobs.h"

#include "connection.h"

/* Finished jobs of each type that are kept for each caller, and for the scheduler. */
#define KEPT_JOBS "200"

const char *const JOB_TYPE_NAMES[] = {"flush", "compact", "expire", "cleanup", "orphans", "check"};
const char *const JOB_STATE_NAMES[] = {"queued", "running", "done", "failed", "cancelled"};

#define JOB_COLUMNS_WITH(result)                                                                                       \
    "job_id, type, table_id, older_than, max_removals, dry_run, purge, scheduled, requested_by, state,"                \
    " cancel_requested, attempts, progress, " result ", error, created_at, started_at, finished_at"
#define JOB_COLUMNS JOB_COLUMNS_WITH("result")

static int find_name(const char *const *names, int count, const Row *row, int column)
{
    int index = 0;

    while (index < count && bytes_compare(bytes_of(names[index]), row->cells[column]) != 0)
        index++;
    return index;
}

static int64_t optional_time(const Row *row, int column)
{
    return row_is_null(row, column) ? NONE : row_time(row, column);
}

static bool take_job(void *context, const Row *row, Error *error)
{
    const Into *into = context;
    Arena *arena = into->arena;
    JobRecord *job = VECTOR_ADD(arena, (JobRecords *)into->target);

    *job = (JobRecord){
        .id = row_int(row, 0),
        .type = (JobType)find_name(JOB_TYPE_NAMES, JOB_TYPE_COUNT, row, 1),
        .table_id = row_int(row, 2),
        .older_than = optional_time(row, 3),
        .max_removals = row_int(row, 4),
        .dry_run = row_bool(row, 5),
        .purge = row_bool(row, 6),
        .scheduled = row_bool(row, 7),
        .requested_by = row_text(arena, row, 8),
        .state = (JobState)find_name(JOB_STATE_NAMES, JOB_STATE_COUNT, row, 9),
        .cancel_requested = row_bool(row, 10),
        .attempts = row_int(row, 11),
        .progress = row_text(arena, row, 12),
        .result = row_text(arena, row, 13),
        .error = row_text(arena, row, 14),
        .created_at = row_time(row, 15),
        .started_at = optional_time(row, 16),
        .finished_at = optional_time(row, 17),
    };
    return job->type < JOB_TYPE_COUNT ||
           error_set(error, ERROR_UNSUPPORTED, "job %" PRId64 " has a type that this Tarn does not know", job->id);
}

static const char *param_bool(bool value)
{
    return value ? "t" : "f";
}

bool store_has_job_tables(Store *store, bool *has, Error *error)
{
    store_queue(store, "SELECT to_regclass('tarn_job') IS NOT NULL", NO_PARAMS, take_bool, has);
    return store_flush(store, error);
}

#define UNFINISHED_COUNT "SELECT count(*) FROM tarn_job WHERE finished_at IS NULL"

void store_add_job(Store *store, Arena *arena, const JobRecord *job, int64_t waiting_limit, JobRecords *added)
{
    store_execute(
        store,
        "DELETE FROM tarn_job WHERE job_id = ANY (ARRAY(SELECT job_id FROM tarn_job WHERE type = $1 AND scheduled = $2"
        " AND requested_by IS NOT DISTINCT FROM $3"
        " AND finished_at < now() - interval '1 minute' ORDER BY job_id DESC OFFSET " KEPT_JOBS "))",
        PARAMS(JOB_TYPE_NAMES[job->type], param_bool(job->scheduled), job->requested_by));
    store_queue(
        store,
        "INSERT INTO tarn_job (type, table_id, older_than, max_removals, dry_run, purge, scheduled, requested_by)"
        " SELECT $1, $2, $3, $4, $5, $6, $7, $8 WHERE (" UNFINISHED_COUNT
        " AND requested_by IS NOT DISTINCT FROM $8::text) < $9"
        " RETURNING " JOB_COLUMNS,
        PARAMS(JOB_TYPE_NAMES[job->type], param_optional(store, job->table_id),
               job->older_than == NONE ? NULL : param_time(store, job->older_than),
               param_optional(store, job->max_removals), param_bool(job->dry_run), param_bool(job->purge),
               param_bool(job->scheduled), job->requested_by, param_int(store, waiting_limit)),
        take_job, INTO(store, arena, added));
}

void store_read_jobs(Store *store, Arena *arena, int64_t table_id, bool with_removals, int64_t last, int64_t limit,
                     JobRecords *jobs)
{
    store_queue(store,
                "SELECT " JOB_COLUMNS_WITH(
                    "CASE WHEN $3::bigint = 1 THEN result END") " FROM tarn_job WHERE ($1::bigint IS NULL OR table_id "
                                                                "= $1) AND job_id <= $2"
                                                                " AND ($4 OR type NOT IN ('cleanup', 'orphans')) ORDER "
                                                                "BY job_id DESC LIMIT $3",
                PARAMS(param_optional(store, table_id), param_int(store, last), param_int(store, limit),
                       param_bool(with_removals)),
                take_job, INTO(store, arena, jobs));
}

void store_cancel_job(Store *store, int64_t id)
{
    store_execute(
        store,
        "UPDATE tarn_job SET cancel_requested = true, finished_at = CASE state WHEN 'queued' THEN now() END,"
        " state = CASE state WHEN 'queued' THEN 'cancelled' ELSE state END WHERE job_id = $1 AND finished_at IS NULL",
        PARAMS(param_int(store, id)));
}

bool store_try_to_lead(Store *store, bool *leads, Error *error)
{
    /* The keepalives free the lock within half a minute of the holder's machine going silent. The time-out frees it
     * from a paused process. */
    store_queue(store,
                "SELECT pg_try_advisory_lock(" JOBS_LOCK "), set_config('tcp_keepalives_idle', '10', false),"
                " set_config('tcp_keepalives_interval', '5', false), set_config('tcp_keepalives_count', '3', false),"
                " (SELECT set_config(name, '10min', false) FROM pg_settings WHERE name = 'idle_session_timeout')",
                NO_PARAMS, take_bool, leads);
    return store_flush(store, error);
}

#define NEXT_JOB                                                                                                       \
    "SELECT job_id FROM (SELECT DISTINCT ON (requested_by) job_id, state, requested_by FROM tarn_job"                  \
    "  WHERE finished_at IS NULL ORDER BY requested_by, job_id) f ORDER BY state <> 'running',"                        \
    " (SELECT max(started_at) FROM tarn_job j WHERE j.requested_by IS NOT DISTINCT FROM f.requested_by"                \
    "  AND NOT j.scheduled) NULLS FIRST, job_id LIMIT 1"

void store_take_job(Store *store, Arena *arena, int64_t id, JobRecords *taken)
{
    store_queue(
        store,
        "UPDATE tarn_job SET state = 'running', attempts = attempts + 1, started_at = coalesce(started_at, now())"
        " WHERE job_id = coalesce($1, (" NEXT_JOB "))"
        " AND finished_at IS NULL RETURNING " JOB_COLUMNS,
        PARAMS(param_optional(store, id)), take_job, INTO(store, arena, taken));
}

void store_save_job(Store *store, JobRecord *job)
{
    store_queue(store,
                "UPDATE tarn_job SET state = $2, attempts = $6,"
                " progress = $3, result = $4, error = $5, finished_at = CASE WHEN $2 <> 'running' THEN now() END"
                " WHERE job_id = $1 RETURNING cancel_requested",
                PARAMS(param_int(store, job->id), JOB_STATE_NAMES[job->state], job->progress, job->result, job->error,
                       param_int(store, job->attempts)),
                take_bool, &job->cancel_requested);
}

void store_read_last_scheduled(Store *store, JobType type, int64_t *time)
{
    *time = NONE;
    store_queue(store, "SELECT created_at FROM tarn_job WHERE type = $1 AND scheduled ORDER BY job_id DESC LIMIT 1",
                PARAMS(JOB_TYPE_NAMES[type]), take_time, time);
}

void store_count_unfinished_jobs(Store *store, int64_t *count)
{
    store_queue(store, UNFINISHED_COUNT, NO_PARAMS, take_int, count);
}

void store_read_created_by_tarn(Store *store, bool *created)
{
    *created = false;
    store_queue(store, "SELECT value = 'true' FROM tarn_metadata WHERE key = 'created_lake'", NO_PARAMS, take_bool,
                created);
}

void store_read_now(Store *store, int64_t *now)
{
    store_queue(store, "SELECT clock_timestamp()", NO_PARAMS, take_time, now);
}

#define UNEXPIRED "expires_at > clock_timestamp()"

bool store_add_task(Store *store, const TaskRecord *task, bool *added, Error *error)
{
    *added = false;
    store_begin(store);
    store_execute(store, "SELECT pg_advisory_xact_lock(" LEASES_LOCK ")", NO_PARAMS);
    store_queue(store,
                "INSERT INTO tarn_task (task_id, table_id, job_id, file_ids, expectation, expires_at) SELECT $1, $2, "
                "$3, $4, $5, $6"
                " WHERE NOT EXISTS (SELECT FROM tarn_task WHERE table_id = $2::bigint AND file_ids && $4::bigint[] "
                "AND " UNEXPIRED ")"
                " RETURNING true",
                PARAMS(task->id, param_int(store, task->table_id), param_optional(store, task->job_id),
                       param_ids(store, &task->file_ids), task->expectation, param_time(store, task->expires_at)),
                take_bool, added);
    return store_end(store, error);
}

void store_read_claims(Store *store, Arena *arena, int64_t table_id, IdList *file_ids)
{
    store_queue(store, "SELECT unnest(file_ids) FROM tarn_task WHERE table_id = $1 AND " UNEXPIRED,
                PARAMS(param_int(store, table_id)), take_ids, INTO(store, arena, file_ids));
}

static bool take_task(void *context, const Row *row, Error *error)
{
    const Into *into = context;

    (void)error;
    *(TaskRecord *)into->target =
        (TaskRecord){row_text(into->arena, row, 0), row_int(row, 1), row_int(row, 2),
                     .expectation = row_text(into->arena, row, 3), .expires_at = row_time(row, 4)};
    return true;
}

void store_read_task(Store *store, Arena *arena, const char *id, TaskRecord *task)
{
    *task = (TaskRecord){0};
    store_queue(
        store,
        "SELECT task_id, table_id, job_id, expectation, expires_at FROM tarn_task WHERE task_id = $1 AND " UNEXPIRED,
        PARAMS(id), take_task, INTO(store, arena, task));
}

void store_renew_task(Store *store, const char *id, int64_t expires_at, bool *renewed)
{
    *renewed = false;
    store_queue(store, "UPDATE tarn_task SET expires_at = $2 WHERE task_id = $1 AND " UNEXPIRED " RETURNING true",
                PARAMS(id, param_time(store, expires_at)), take_bool, renewed);
}

void store_remove_task(Store *store, const char *id, bool *removed)
{
    *removed = false;
    store_queue(store, "DELETE FROM tarn_task WHERE task_id = $1 RETURNING " UNEXPIRED, PARAMS(id), take_bool, removed);
}

void store_remove_stale_tasks(Store *store, bool of_jobs)
{
    store_execute(store, "DELETE FROM tarn_task WHERE NOT " UNEXPIRED " OR ($1 AND job_id IS NOT NULL)",
                  PARAMS(param_bool(of_jobs)));
}

void store_read_task_ids(Store *store, Arena *arena, TextList *ids)
{
    store_queue(store, "SELECT task_id FROM tarn_task", NO_PARAMS, take_texts, INTO(store, arena, ids));
}
