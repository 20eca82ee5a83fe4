/* Deciding which jobs are due. Only the replica that leads has a schedule, and a new leader starts afresh. */
#ifndef TARN_MAINTAIN_JOB_SCHEDULE_H
#define TARN_MAINTAIN_JOB_SCHEDULE_H

#include "run.h"

/* How long a file stays once no snapshot needs it, without delete_older_than. It is DuckLake's own default. */
#define DEFAULT_GRACE_MICROS (INT64_C(2) * 24 * 3600 * 1000000)

typedef struct Schedule Schedule;

/* Queues a job and runs it to its end. `*got_on` is false if it skipped or failed at all that it tried. */
typedef bool JobStarter(void *context, JobType type, int64_t table_id, bool *got_on, Error *error);

Schedule *schedule_new(const LakeContext *lake, DbConnection *db, MaintenanceMetrics *metrics, JobStarter *start,
                       void *context);
void schedule_free(Schedule *schedule); /* accepts NULL */
/* Runs the flushes that are due. It may be called from inside a job that schedule_other has started. */
bool schedule_flushes(Schedule *schedule, Error *error);
/* Runs one other job, if one is due. */
bool schedule_other(Schedule *schedule, bool *ran, Error *error);

/* The lake's own option for an expire or a cleanup job, or NULL. */
const char *policy_age(const ListedOptions *options, JobType type);

#endif
