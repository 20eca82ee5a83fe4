/* The statements on tarn_job. */
#include "tarn/db/jobs.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "job_results.h"
#include "tarn/base/text.h"

/* Finished jobs of each type that are kept for each caller, and for the scheduler. */
#define KEPT_JOBS "200"

#define JOB_COLUMNS_WITH(result)                                                                                       \
    "job_id, type, table_id, older_than, max_removals, dry_run, purge, scheduled, requested_by, state,"                \
    " cancel_requested, attempts, progress, " result ", error, created_at, started_at, finished_at, table_name"
#define JOB_COLUMNS JOB_COLUMNS_WITH("result") ", request"
/* A stored result begins with its counts. */
#define RESULT_COUNTS "split_part(left(result, 1024), ',\"skipped\":', 1) || '}'"
/* Only the job's runner needs the request, and a lake that is served read-only may lack that column. */
#define QUERIED_COLUMNS JOB_COLUMNS_WITH("CASE WHEN $5 THEN result ELSE " RESULT_COUNTS " END") ", NULL::text"
/* Such a lake may also lack `table_name`, which then resolves to this outer column. */
#define WITH_OLD_COLUMNS(query) "SELECT j.* FROM (SELECT NULL::text AS table_name) o, LATERAL (" query ") j"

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
    const RowTarget *target = context;
    Arena *arena = target->arena;
    JobRecord *job = VECTOR_ADD(arena, (JobRecords *)target->result);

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
        .progress = stored_progress_read(arena, row_text(arena, row, 12)),
        .result = stored_result_read(arena, row_text(arena, row, 13)),
        .error = row_text(arena, row, 14),
        .created_at = row_time(row, 15),
        .started_at = optional_time(row, 16),
        .finished_at = optional_time(row, 17),
        .table_name = row_text(arena, row, 18),
        .load = stored_load_read(arena, row_text(arena, row, 19)),
    };
    return job->type < JOB_TYPE_COUNT ||
           error_set(error, ERROR_UNSUPPORTED, "job %" PRId64 " has a type that this Tarn does not know", job->id);
}

static const char *param_bool(bool value)
{
    return value ? "t" : "f";
}

bool db_has_job_tables(DbConnection *db, bool *has, Error *error)
{
    db_queue(db, "SELECT to_regclass('tarn_job') IS NOT NULL", NO_PARAMS, take_bool, has);
    return db_flush(db, error);
}

#define UNFINISHED_COUNT "SELECT count(*) FROM tarn_job WHERE finished_at IS NULL"

void db_add_job(DbConnection *db, Arena *arena, const JobRecord *job, int64_t waiting_limit, JobRecords *added)
{
    db_execute(
        db,
        "DELETE FROM tarn_job WHERE job_id = ANY (ARRAY(SELECT job_id FROM tarn_job WHERE type = $1 AND scheduled = $2"
        " AND requested_by IS NOT DISTINCT FROM $3"
        " AND finished_at < now() - interval '1 minute' ORDER BY job_id DESC OFFSET " KEPT_JOBS "))",
        PARAMS(JOB_TYPE_NAMES[job->type], param_bool(job->scheduled), job->requested_by));
    db_queue(db,
             "INSERT INTO tarn_job (type, table_id, older_than, max_removals, dry_run, purge, scheduled, requested_by,"
             " request, table_name) SELECT $1, $2, $3, $4, $5, $6, $7, $8, $10, $11 WHERE (" UNFINISHED_COUNT
             " AND requested_by IS NOT DISTINCT FROM $8::text) < $9"
             " RETURNING " JOB_COLUMNS,
             PARAMS(JOB_TYPE_NAMES[job->type], param_optional(db, job->table_id),
                    job->older_than == NONE ? NULL : param_time(db, job->older_than),
                    param_optional(db, job->max_removals), param_bool(job->dry_run), param_bool(job->purge),
                    param_bool(job->scheduled), job->requested_by, param_int(db, waiting_limit),
                    job->load == NULL ? NULL : stored_load_write(db->scratch, job->load), job->table_name),
             take_job, ROW_TARGET(db, arena, added));
}

void db_read_jobs(DbConnection *db, Arena *arena, const JobQuery *query, JobRecords *jobs)
{
    db_queue(db,
             WITH_OLD_COLUMNS("SELECT " QUERIED_COLUMNS " FROM tarn_job WHERE ($1::bigint IS NULL OR table_id = $1)"
                              " AND job_id <= $2 AND ($4 OR type NOT IN ('cleanup', 'orphans'))"
                              " ORDER BY job_id DESC LIMIT $3") " ORDER BY job_id DESC",
             PARAMS(param_optional(db, query->table_id), param_int(db, query->last_id), param_int(db, query->limit),
                    param_bool(query->with_removals), param_bool(query->with_results)),
             take_job, ROW_TARGET(db, arena, jobs));
}

void db_cancel_job(DbConnection *db, int64_t id)
{
    db_execute(
        db,
        "UPDATE tarn_job SET cancel_requested = true, finished_at = CASE state WHEN 'queued' THEN now() END,"
        " state = CASE state WHEN 'queued' THEN 'cancelled' ELSE state END WHERE job_id = $1 AND finished_at IS NULL",
        PARAMS(param_int(db, id)));
}

void db_forget_bad_rows(DbConnection *db, int64_t before)
{
    /* As text, since jsonb refuses a NUL in a row. */
    db_execute(db,
               "UPDATE tarn_job SET error = CASE WHEN error IS NOT NULL THEN $3 END,"
               " result = CASE WHEN strpos(result, $4) > 0 THEN split_part(result, $4, 1) || '}' ELSE result END"
               " WHERE type = $1 AND finished_at < $2 AND (error <> $3 OR strpos(result, $4) > 0)",
               PARAMS(JOB_TYPE_NAMES[JOB_LOAD], param_time(db, before), "an expiry has removed this load's error",
                      ",\"bad_rows\":[{"));
}

#define NEXT_JOB                                                                                                       \
    "SELECT job_id FROM (SELECT DISTINCT ON (requested_by) job_id, state, requested_by FROM tarn_job"                  \
    "  WHERE finished_at IS NULL AND (type = 'load') = $2 ORDER BY requested_by, job_id) f"                            \
    " ORDER BY state <> 'running',"                                                                                    \
    " (SELECT max(started_at) FROM tarn_job j WHERE j.requested_by IS NOT DISTINCT FROM f.requested_by"                \
    "  AND NOT j.scheduled) NULLS FIRST, job_id LIMIT 1"

void db_take_job(DbConnection *db, Arena *arena, JobQueue queue, int64_t id, JobRecords *taken)
{
    db_queue(db,
             "UPDATE tarn_job SET state = 'running', attempts = attempts + 1, started_at = coalesce(started_at, now())"
             " WHERE job_id = coalesce($1, (" NEXT_JOB "))"
             " AND finished_at IS NULL RETURNING " JOB_COLUMNS,
             PARAMS(param_optional(db, id), param_bool(queue == QUEUE_LOADS)), take_job, ROW_TARGET(db, arena, taken));
}

void db_save_job(DbConnection *db, JobRecord *job, const JobProgress *progress, const JobResult *result)
{
    /* PostgreSQL takes only UTF-8, and a message may have been cut inside a character. */
    const char *message = job->error == NULL ? NULL : text_repair_utf8(db->scratch, job->error);

    db_queue(db,
             "UPDATE tarn_job SET state = $2, attempts = $6, table_id = $7,"
             " progress = $3, result = $4, error = $5, finished_at = CASE WHEN $2 <> 'running' THEN now() END"
             " WHERE job_id = $1 RETURNING cancel_requested",
             PARAMS(param_int(db, job->id), JOB_STATE_NAMES[job->state], stored_progress_write(db->scratch, progress),
                    stored_result_write(db->scratch, job->type, result), message, param_int(db, job->attempts),
                    param_optional(db, job->table_id)),
             take_bool, &job->cancel_requested);
}

void db_read_last_scheduled(DbConnection *db, JobType type, int64_t *time)
{
    *time = NONE;
    db_queue(db, "SELECT created_at FROM tarn_job WHERE type = $1 AND scheduled ORDER BY job_id DESC LIMIT 1",
             PARAMS(JOB_TYPE_NAMES[type]), take_time, time);
}

void db_count_unfinished_jobs(DbConnection *db, int64_t *count)
{
    db_queue(db, UNFINISHED_COUNT, NO_PARAMS, take_int, count);
}

void db_count_unfinished_loads(DbConnection *db, int64_t *count)
{
    db_queue(db, UNFINISHED_COUNT " AND type = 'load'", NO_PARAMS, take_int, count);
}

void db_read_created_by_tarn(DbConnection *db, bool *created)
{
    *created = false;
    db_queue(db, "SELECT value = 'true' FROM tarn_metadata WHERE key = 'created_lake'", NO_PARAMS, take_bool, created);
}

void db_read_now(DbConnection *db, int64_t *now)
{
    db_queue(db, "SELECT clock_timestamp()", NO_PARAMS, take_time, now);
}
