/*
 * The catalog's calls on maintenance jobs. A job on a table is for that table's admins. Every other job, and every job
 * that expires snapshots or removes files, is for the lake's admins. A load is also for the writer who starts it. A job
 * that the caller may not see fails just as one that does not exist. All but catalog_wait_for_job block.
 */
#ifndef TARN_CATALOG_JOBS_H
#define TARN_CATALOG_JOBS_H

#include "tarn/catalog.h"
#include "tarn/lake/jobs.h"
#include "tarn/lake/page.h"

typedef struct {
    JobType type;
    const char *table;      /* NULL for the whole lake, unless there is an id */
    int64_t table_id;       /* or NONE; with a name, it is the id that the name must have */
    const char *older_than; /* an age or a timestamp; NULL takes the lake's option */
    int64_t max_removals;   /* NONE takes the default */
    bool dry_run, purge;
    LoadRequest load; /* of a load */
} JobRequest;

typedef struct {
    JobRecord record;
    const char *table_name; /* the newest that is known; NULL for the lake */
    bool is_table_dropped;
} JobInfo;

/* Queues the job. Any replica may run it. */
bool catalog_start_job(const CatalogSession *session, const JobRequest *request, JobInfo *job, Error *error);
/*
 * Runs `done` once the job has finished, with `*job` brought up to date. No worker is held meanwhile. The wait also
 * ends, leaving `*job` as it was, if the server stops, the database fails, or the caller has lost the right to see the
 * job. `done` may run before this returns.
 */
void catalog_wait_for_job(CatalogSession *session, JobInfo *job, WorkItem *done);
bool catalog_get_job(const CatalogSession *session, int64_t id, JobInfo *job, Error *error);
/* A queued job is cancelled at once, and a running one at its next checkpoint. A finished job stays as it is. */
bool catalog_cancel_job(const CatalogSession *session, int64_t id, JobInfo *job, Error *error);

typedef struct {
    const char *table; /* NULL for every job */
    PageRequest page;
} JobListRequest;

typedef struct {
    VECTOR(JobInfo) jobs; /* newest first, and with only the counts of their results, which can be large */
    int64_t next_id;      /* where the next page starts; NONE on the last */
} JobPage;

bool catalog_list_jobs(const CatalogSession *session, const JobListRequest *request, JobPage *page, Error *error);

#endif
