/* The statements on tarn_job, the queue of maintenance jobs. tarn/db.h says how statements are queued. */
#ifndef TARN_DB_JOBS_H
#define TARN_DB_JOBS_H

#include "tarn/db.h"
#include "tarn/lake/jobs.h"

/* A lake that is served read-only may have no table of jobs. */
bool db_has_job_tables(DbConnection *db, bool *has, Error *error);
/*
 * Adds nothing if the caller already has `waiting_limit` unfinished jobs. Also deletes the caller's oldest finished
 * jobs.
 */
void db_add_job(DbConnection *db, Arena *arena, const JobRecord *job, int64_t waiting_limit, JobRecords *added);

typedef struct {
    int64_t table_id; /* NONE for every job */
    int64_t last_id;  /* the list runs from this id downwards */
    int64_t limit;
    bool with_removals; /* whether cleanup and orphans jobs are included */
    bool with_results;  /* a result can be large; without this, it has only its counts */
} JobQuery;

void db_read_jobs(DbConnection *db, Arena *arena, const JobQuery *query, JobRecords *jobs);
/* A queued job is cancelled at once, a running one at its next checkpoint. */
void db_cancel_job(DbConnection *db, int64_t id);
/* Takes the bad rows, and the errors, which may quote one, out of the loads that finished before a time. */
void db_forget_bad_rows(DbConnection *db, int64_t before);

/* Each queue runs one job at a time. */
typedef enum {
    QUEUE_MAINTENANCE,
    QUEUE_LOADS,
} JobQueue;

/*
 * Marks a job as running, and counts the attempt. With an `id` of NONE it chooses the job: one that an earlier leader
 * left running, or else the oldest job of the caller who has waited longest for a turn.
 */
void db_take_job(DbConnection *db, Arena *arena, JobQueue queue, int64_t id, JobRecords *taken);
/* Saves the job's `state`, `attempts`, `table_id` and `error` with the progress and the result, and reads
 * `cancel_requested`. */
void db_save_job(DbConnection *db, JobRecord *job, const JobProgress *progress, const JobResult *result);
/* When the scheduler last queued a job of this type, or NONE. */
void db_read_last_scheduled(DbConnection *db, JobType type, int64_t *time);
void db_count_unfinished_jobs(DbConnection *db, int64_t *count);
void db_count_unfinished_loads(DbConnection *db, int64_t *count);
void db_read_created_by_tarn(DbConnection *db, bool *created);
/* The database's clock, by which snapshots and scheduled files are dated. */
void db_read_now(DbConnection *db, int64_t *now);

#endif
