/* A job while it runs. */
#ifndef TARN_MAINTAIN_JOB_RUN_H
#define TARN_MAINTAIN_JOB_RUN_H

#include <stdatomic.h>

#include "tarn/maintain.h"

typedef enum {
    COUNT_TASKS,
    COUNT_ROWS,
    COUNT_DELETES,
    COUNT_FILES_READ,
    COUNT_FILES_WRITTEN,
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
} CountKind;

/* A list in the result, which stops growing at NOTE_LIMIT items. */
typedef enum {
    NOTES_SKIPPED,
    NOTES_FAILURES,
    NOTES_FILES,
    NOTES_FINDINGS,
    NOTES_KIND_COUNT,
} NotesKind;

#define NOTE_LIMIT 1000

typedef struct RunningJob {
    const LakeContext *lake;
    DbConnection *db;
    Arena *arena;
    JobRecord job;                                 /* with an id of NONE, nothing is saved */
    const atomic_bool *stopping;                   /* may be NULL */
    bool (*make_way)(void *context, Error *error); /* likewise */
    void *context;

    const char *phase;
    int64_t done, total; /* of the phase; `total` may be NONE */
    int64_t counts[COUNT_KIND_COUNT];
    TextList notes[NOTES_KIND_COUNT]; /* each a JSON value */
    const char *first_failure;
    int64_t saved_at, earlier_work;
    bool interrupted; /* by a cancellation, a stop or the loss of the database: nothing is the job's own fault */
} RunningJob;

typedef bool JobBody(RunningJob *run, Error *error);

JobBody run_rewrites, run_expire, run_cleanup, run_orphans, run_check;

/* Runs `run->job`, which has been taken, and saves its end. False if it is still unfinished. */
bool run_to_end(RunningJob *run, Error *error);
void run_begin_phase(RunningJob *run, const char *phase, int64_t total);
/* Saves the progress now and then, and fails if the job must stop. Outside any transaction. */
bool run_save(RunningJob *run, Error *error);
/* The same, and lets the scheduler flush. */
bool run_pause(RunningJob *run, Error *error);
/* Sleeps, with pauses. */
bool run_rest(RunningJob *run, int64_t micros, Error *error);
/* Adds an object to a list of the result. `members` are pairs of a name and a text, which may be NULL. */
void run_note(RunningJob *run, NotesKind kind, const char *const *members, size_t count);
#define RUN_NOTE(run, kind, ...)                                                                                       \
    run_note(run, kind, (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))
void run_skip(RunningJob *run, const char *table, const char *reason);
/* Something went wrong that need not stop the rest. The job will end as failed. */
void run_note_failure(RunningJob *run, const char *table, const Error *error);
void run_write_result(const RunningJob *run, Buffer *out);

#endif
