/*
 * Queueing maintenance jobs, and the maintainer that runs them. Every replica that may write has one for each lake.
 * The one that holds the lake's advisory lock is the leader, and only the leader runs jobs. Nothing here checks a
 * caller's rights: the catalog module does.
 */
#ifndef TARN_MAINTAIN_JOBS_H
#define TARN_MAINTAIN_JOBS_H

#include "tarn/lake/jobs.h"
#include "tarn/load.h"
#include "tarn/maintain.h"

/*
 * Checks the options in `job`, fills in the defaults, queues it, and replaces `job` with the stored record.
 * `older_than` is an age or a timestamp as the caller wrote it, or NULL. Blocks.
 */
bool job_submit(const LakeContext *lake, DbConnection *db, Arena *arena, const char *older_than, JobRecord *job,
                Error *error);
/* Runs a check on the calling thread, and writes nothing to the database. `table_id` is NONE for the whole lake. */
bool job_check_now(const LakeContext *lake, DbConnection *db, Arena *arena, int64_t table_id, JobResult *result,
                   Error *error);

LoadContext lake_context_for_loads(const LakeContext *lake);

typedef struct Maintainer Maintainer;

/* Finds what the starter of a load may do now. Without authentication the rights are NULL. Blocks. */
typedef struct {
    bool (*find)(void *context, Arena *arena, const Caller *caller, const Rights **rights, Error *error);
    void *context;
} RightsSource;

Maintainer *maintainer_start(const LakeContext *lake, RightsSource rights);
/* Has it read the queue of this type of job now, without waiting for its next poll. */
void maintainer_wake(Maintainer *maintainer, JobType type);
/* Has it resign, without waiting. A running job stays unfinished, for the next leader to resume. */
void maintainer_dismiss(Maintainer *maintainer);
/* The same, but waits. Call this before the committer stops. */
void maintainer_stop(Maintainer *maintainer);
const MaintenanceMetrics *maintainer_metrics(const Maintainer *maintainer);

#endif
