/* The statements on maintenance jobs and their tasks. tarn/db.h says how they are queued. */
#ifndef TARN_DB_JOBS_H
#define TARN_DB_JOBS_H

#include "tarn/db.h"

typedef enum {
    JOB_FLUSH,
    JOB_COMPACT,
    JOB_EXPIRE,
    JOB_CLEANUP,
    JOB_ORPHANS,
    JOB_CHECK,
    JOB_TYPE_COUNT,
} JobType;

typedef enum {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_STATE_COUNT,
} JobState;

extern const char *const JOB_TYPE_NAMES[JOB_TYPE_COUNT];
extern const char *const JOB_STATE_NAMES[JOB_STATE_COUNT];

/* Each number may be NONE, and each text NULL. */
typedef struct {
    int64_t id;
    JobType type;
    int64_t table_id;
    int64_t older_than; /* a time */
    int64_t max_removals;
    bool dry_run, purge, scheduled;
    const char *requested_by;
    JobState state;
    bool cancel_requested;
    int64_t attempts;
    const char *progress, *result; /* JSON */
    const char *error;
    int64_t created_at, started_at, finished_at;
} JobRecord;

typedef VECTOR(JobRecord) JobRecords;

/* A lake that is served read-only may have no table of jobs. */
bool db_has_job_tables(DbConnection *db, bool *has, Error *error);
/* Adds nothing once `waiting_limit` of the caller's jobs are unfinished. Also forgets its oldest finished ones. */
void db_add_job(DbConnection *db, Arena *arena, const JobRecord *job, int64_t waiting_limit, JobRecords *added);
/*
 * Newest first, from id `last` down. `table_id` NONE means all. Cleanup and orphans jobs come only `with_removals`. A
 * result can be large, so it is read only with a `limit` of 1.
 */
void db_read_jobs(DbConnection *db, Arena *arena, int64_t table_id, bool with_removals, int64_t last, int64_t limit,
                  JobRecords *jobs);
/* A queued job is cancelled at once, a running one at its next checkpoint. */
void db_cancel_job(DbConnection *db, int64_t id);

/* Makes this connection the one that runs the lake's jobs, for as long as it lasts, unless another is. */
bool db_try_to_lead(DbConnection *db, bool *leads, Error *error);
/*
 * Marks a job as running, and counts the attempt. With `id` NONE it takes one that was running, or else the oldest job
 * of the caller whose last turn is longest ago.
 */
void db_take_job(DbConnection *db, Arena *arena, int64_t id, JobRecords *taken);
/* Saves `state`, `progress`, `result` and `error`, and reads `cancel_requested`. */
void db_save_job(DbConnection *db, JobRecord *job);
/* When a scheduled job of this type was last made, or NONE. */
void db_read_last_scheduled(DbConnection *db, JobType type, int64_t *time);
void db_count_unfinished_jobs(DbConnection *db, int64_t *count);
void db_read_created_by_tarn(DbConnection *db, bool *created);
/* The database's clock, by which snapshots and scheduled files are dated. */
void db_read_now(DbConnection *db, int64_t *now);

/* Among a task's file ids, it stands for the table's inlined rows. */
#define INLINED_ROWS_CLAIM NONE

typedef struct {
    const char *id;
    int64_t table_id;
    int64_t job_id; /* or NONE */
    IdList file_ids;
    const char *expectation;
    int64_t expires_at;
} TaskRecord;

/* One transaction. `*added` is false if a task that has not expired has one of the files. */
bool db_add_task(DbConnection *db, const TaskRecord *task, bool *added, Error *error);
/* What such tasks have claimed in a table, ascending once flushed and sorted. */
void db_read_claims(DbConnection *db, Arena *arena, int64_t table_id, IdList *file_ids);
/* Fills all but `file_ids`. `task->id` stays NULL if there is none, or it has expired. */
void db_read_task(DbConnection *db, Arena *arena, const char *id, TaskRecord *task);
void db_renew_task(DbConnection *db, const char *id, int64_t expires_at, bool *renewed);
/* `*removed` is false if it was gone or had expired. */
void db_remove_task(DbConnection *db, const char *id, bool *removed);
/* Removes those that have expired and, with `of_jobs`, those that jobs have left behind. */
void db_remove_stale_tasks(DbConnection *db, bool of_jobs);
void db_read_task_ids(DbConnection *db, Arena *arena, TextList *ids);

#endif
