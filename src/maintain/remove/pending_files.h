/*
 * Measuring the files that are scheduled for deletion. The metrics report them, and the scheduler starts a clean-up
 * once the oldest has waited long enough.
 */
#ifndef TARN_MAINTAIN_REMOVE_PENDING_FILES_H
#define TARN_MAINTAIN_REMOVE_PENDING_FILES_H

#include "tarn/lake/jobs.h"
#include "tarn/maintain.h"

/* Begins as zero. Times are monotonic. */
typedef struct {
    int64_t next_at;    /* set it to 0 when the files may have changed */
    int64_t not_before; /* nothing brings the next count before this */
    int64_t next_hash;  /* where the look-up of sizes goes on */
} PendingFiles;

/*
 * Brings the metrics up to date, if that is due. Tarn records a file's size when it schedules the file. With
 * `looks_up_sizes`, storage is asked for some of the sizes of those that others have scheduled.
 */
bool pending_files_measure(PendingFiles *pending, const LakeContext *lake, DbConnection *db, bool looks_up_sizes,
                           MaintenanceMetrics *metrics, Error *error);

#endif
