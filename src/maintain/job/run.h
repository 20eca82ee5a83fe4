/*
 * A job while it runs. Each type of job is one straight-line function, a JobBody. It counts its work in `result`, and
 * calls run_yield between its transactions. That is where progress is saved, a cancellation takes effect, and the
 * scheduler gets a chance to flush.
 */
#ifndef TARN_MAINTAIN_JOB_RUN_H
#define TARN_MAINTAIN_JOB_RUN_H

#include <stdatomic.h>

#include "tarn/maintain/jobs.h"

typedef struct RunningJob {
    const LakeContext *lake;
    DbConnection *db;
    Arena *arena;
    JobRecord job;                                 /* if its id is NONE, nothing is saved */
    const atomic_bool *stopping;                   /* set when the server stops; may be NULL */
    bool (*on_yield)(void *context, Error *error); /* may be NULL */
    void *context;
    RightsSource rights; /* for a load */

    JobProgress progress;
    JobResult result;
    const char *first_failure;
    int64_t saved_at;     /* on the monotonic clock */
    int64_t earlier_work; /* what earlier attempts have committed */
    bool interrupted;     /* by a cancellation, a stop or a lost database, so the error is not the job's own */
} RunningJob;

typedef bool JobBody(RunningJob *run, Error *error);

JobBody run_rewrites, run_expire, run_cleanup, run_orphans, run_check, run_load;
/* Finds out whether an earlier attempt of a load has committed, and then fills in the result. */
bool run_recover_load(RunningJob *run, bool *has_landed, Error *error);

/* Runs `run->job`, which db_take_job has returned, and saves how it ended. False if it is still unfinished. */
bool run_to_end(RunningJob *run, Error *error);
/* Fails unless the job only reads, or the lake owns its data path. run_to_end does this. */
bool run_confirm_ownership(RunningJob *run, Error *error);
void run_begin_phase(RunningJob *run, const char *phase, int64_t total);
/* Saves the progress if that is due, and fails if the job must stop. Call it outside any transaction. */
bool run_checkpoint(RunningJob *run, Error *error);
/* A checkpoint that saves whether or not that is due. */
bool run_save_now(RunningJob *run, Error *error);
/* A checkpoint at which the scheduler may also run flush jobs, on the same connection. */
bool run_yield(RunningJob *run, Error *error);
/* Sleeps, and yields meanwhile. */
bool run_sleep(RunningJob *run, int64_t micros, Error *error);

/* These three add to the result, and copy their texts. `table` may be NULL. */
void run_note_skip(RunningJob *run, const char *table, const char *reason);
/* The job goes on with its other work, and ends as failed. */
void run_note_failure(RunningJob *run, const char *table, const Error *error);
void run_note_removal(RunningJob *run, const char *path);

#endif
