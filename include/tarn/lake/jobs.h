/*
 * Maintenance jobs as their callers see them: what was asked for, how far the job has come, and what it did. A job is a
 * row of tarn_job, so any replica can report on it. src/maintain/README.md says how jobs run.
 */
#ifndef TARN_LAKE_JOBS_H
#define TARN_LAKE_JOBS_H

#include "tarn/base/error.h"
#include "tarn/base/metrics.h"
#include "tarn/lake/load.h"

typedef enum {
    JOB_FLUSH,
    JOB_COMPACT,
    JOB_EXPIRE,
    JOB_CLEANUP,
    JOB_ORPHANS,
    JOB_CHECK,
    JOB_LOAD,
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

bool job_type_parse(const char *text, JobType *type, Error *error);
/* True for cleanup and orphans. */
bool job_type_removes_files(JobType type);

/* ---- Progress and results ---- */

typedef struct {
    const char *phase;
    int64_t done, total; /* steps of this phase; `total` is NONE while it is unknown */
} JobProgress;

typedef enum {
    COUNT_TASKS,
    COUNT_ROWS,
    COUNT_DELETES,
    COUNT_FILES_READ,
    COUNT_FILES_WRITTEN,
    COUNT_FILES_SKIPPED,
    COUNT_BAD_ROWS,
    COUNT_CONFLICTS,
    COUNT_SKIPPED,
    COUNT_SNAPSHOTS,
    COUNT_KEPT_FOR_TAGS,
    COUNT_KEPT_FOR_TRANSACTIONS,
    COUNT_FILES_EXPIRED,
    COUNT_FILES_SCHEDULED,
    COUNT_ROWS_EXPIRED,
    COUNT_TABLES_EXPIRED,
    COUNT_FILES_LISTED,
    COUNT_FILES_REMOVED,
    COUNT_FILES_IN_USE,
    COUNT_FILES_OUTSIDE,
    COUNT_FILES_LEFT,
    COUNT_TABLES_CHECKED,
    COUNT_FILES_CHECKED,
    COUNT_FINDINGS,
    COUNT_FAILURES,
    COUNT_KIND_COUNT,
} JobCountKind;

const char *job_count_name(JobCountKind kind);
/* Whether jobs of this type report the count. */
bool job_count_applies(JobCountKind kind, JobType type);
/* Whether it counts work that has been committed, so that a job that resumes goes on from the saved value. */
bool job_count_is_cumulative(JobCountKind kind);

/* Something that a job skipped or failed at. */
typedef struct {
    const char *table; /* NULL if it is not about one table */
    const char *reason;
} JobNote;

typedef VECTOR(JobNote) JobNotes;

/* Damage that a check found. */
typedef struct {
    const char *kind;
    const char *table, *path; /* each may be NULL */
    const char *message, *advice;
} CheckFinding;

/* Each list of a result stops growing at this many items. Its count goes on. */
#define JOB_LIST_LIMIT 1000

typedef struct {
    int64_t counts[COUNT_KIND_COUNT];
    JobNotes skipped, failures;
    TextList removed_paths;        /* of cleanup and orphans */
    VECTOR(CheckFinding) findings; /* of check */
    JobNotes iceberg_refusals;     /* likewise: the tables that Iceberg cannot serve, which is no damage */
    BadRows bad_rows;              /* of load */
    int64_t snapshot;              /* likewise: the one that it made, or zero */
} JobResult;

/* ---- Jobs ---- */

/* What does not apply to the job, or has not happened yet, is NONE or NULL. */
typedef struct {
    int64_t id;
    JobType type;
    int64_t table_id;       /* NONE for the whole lake */
    const char *table_name; /* when the job was queued; a load has one even if it has yet to make the table */
    int64_t older_than;     /* a time */
    int64_t max_removals;
    bool dry_run, purge, scheduled;
    const char *requested_by;
    const LoadRequest *load; /* only while a load is being queued or run */
    JobState state;
    bool cancel_requested;
    int64_t attempts; /* how often it was started since it last made progress */
    const JobProgress *progress;
    const JobResult *result;
    const char *error;
    int64_t created_at, started_at, finished_at;
} JobRecord;

typedef VECTOR(JobRecord) JobRecords;

/* What one replica has done and measured in one lake. */
typedef struct {
    Counter jobs[JOB_TYPE_COUNT][JOB_STATE_COUNT]; /* that have finished on this replica */
    /* The rest is zero on a replica that is not the leader. */
    Counter leads, unfinished_jobs, consumer_lag_seconds;
    Counter pending_files, pending_bytes; /* scheduled for deletion */
    Counter pending_since;                /* when the oldest of those was scheduled, or zero */
    /* What the scheduler has yet to flush or compact. Zero while scheduling is off. */
    Counter inlined_rows, inlined_deletes, small_files;
} MaintenanceMetrics;

#endif
