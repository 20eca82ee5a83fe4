/*
 * The options expire_older_than and delete_older_than on a schema or a table. Tarn refuses to set them there, but a
 * catalog may have them. They can only lengthen what is kept, and a job's `skipped` says what each of them did.
 */
#ifndef TARN_MAINTAIN_EXPIRE_RETENTION_H
#define TARN_MAINTAIN_EXPIRE_RETENTION_H

#include "maintain/job/run.h"
#include "tarn/db/expire.h"

/*
 * An option that keeps more than the job would: each snapshot from the time `cutoff` on in which its schema or table
 * exists.
 */
typedef struct {
    ScopedOption option;
    int64_t cutoff;
    bool is_used;
} RetentionHold;

typedef VECTOR(RetentionHold) RetentionHolds;

/* Loads the holds on a job, the longest first. */
bool retention_load_holds(RunningJob *run, RetentionHolds *holds, Error *error);
/* Whether a hold keeps the snapshot. Sets `is_used` of that hold. */
bool retention_keeps(RetentionHolds *holds, int64_t snapshot, int64_t time);
/* Names the used holds in the job's result. */
bool retention_report(RunningJob *run, const RetentionHolds *holds, Error *error);
/* Moves the cutoff of a cleanup or orphans job back to the longest delete_older_than of any schema or table. */
bool retention_delay_removal(RunningJob *run, Error *error);

#endif
