/*
 * The catalog's calls for an outside engine that flushes or compacts a table. The engine leases tasks, writes their
 * output files, and has each task committed. All of this needs admin on the table. A task that the caller may not see
 * fails just as one that does not exist. Every call blocks.
 */
#ifndef TARN_CATALOG_TASKS_H
#define TARN_CATALOG_TASKS_H

#include "tarn/catalog.h"
#include "tarn/lake/commit/result.h"
#include "tarn/lake/jobs.h"
#include "tarn/lake/tasks.h"

typedef struct {
    JobType type; /* only JOB_FLUSH and JOB_COMPACT are accepted */
    const char *table;
    bool purge;
    int64_t limit;        /* the most tasks to lease */
    const char *duration; /* of each lease, such as `30m`; NULL is an hour */
} LeaseRequest;

/* Receives tasks one at a time, as they are leased. Embed it in the object that does the work. */
typedef struct TaskSink {
    /* The task is valid during the call only. A failure releases every task that was leased so far. */
    bool (*receive)(struct TaskSink *sink, const LeasedTask *task, Error *error);
    bool is_full; /* `receive` sets it to get no more */
} TaskSink;

/* `skipped` gets the reasons why files or rows were left out. */
bool catalog_lease_tasks(const CatalogSession *session, const LeaseRequest *request, TaskSink *sink, TextList *skipped,
                         Error *error);

/*
 * The calls below fill this in as soon as they have found the task, so that even a failure can be logged with its
 * table.
 */
typedef struct {
    const char *task_id;    /* NULL if the task was not found */
    const char *table_name; /* NULL once expiry has removed the table */
    int64_t expires_at;
} TaskLease;

/* The lease then lasts for `duration` from now. */
bool catalog_renew_task(const CatalogSession *session, const char *id, const char *duration, TaskLease *lease,
                        Error *error);
bool catalog_release_task(const CatalogSession *session, const char *id, TaskLease *lease, Error *error);
/*
 * Verifies the outputs and commits them, which ends the lease. A repeated call gets the first call's result. `author`
 * may be NULL.
 */
bool catalog_commit_task(const CatalogSession *session, const char *id, const char *author, TaskLease *lease,
                         const CommitResult **result, Error *error);

#endif
