/*
 * The columns `progress` and `result` of tarn_job, which hold JSON. Rows outlive upgrades, so the readers ignore
 * members that they do not know, and take a missing member for zero or empty.
 */
#ifndef TARN_DB_TARN_JOB_RESULTS_H
#define TARN_DB_TARN_JOB_RESULTS_H

#include "tarn/lake/jobs.h"

const char *stored_progress_write(Arena *arena, const JobProgress *progress);
const char *stored_result_write(Arena *arena, JobType type, const JobResult *result);
/* These give NULL for NULL, and for text that is not JSON: a damaged row must not stop the queue. */
const JobProgress *stored_progress_read(Arena *arena, const char *text);
const JobResult *stored_result_read(Arena *arena, const char *text);
const char *stored_load_write(Arena *arena, const LoadRequest *load);
const LoadRequest *stored_load_read(Arena *arena, const char *text);

#endif
