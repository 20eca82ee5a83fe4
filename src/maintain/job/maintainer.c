/* Competing to be the lake's leader, and running the queued and the scheduled jobs as the leader. */
#include <stdlib.h>

#include "load_queue.h"
#include "maintain/iceberg/cleanup.h"
#include "maintain/remove/pending_files.h"
#include "run.h"
#include "schedule.h"
#include "tarn/base/background.h"
#include "tarn/base/clock.h"
#include "tarn/base/log.h"
#include "tarn/base/memory.h"
#include "tarn/db/consumers.h"
#include "tarn/db/jobs.h"
#include "tarn/db/leader.h"
#include "tarn/db/tasks.h"
#include "tarn/maintain/jobs.h"

#define POLL_MICROS 500000
#define LAG_INTERVAL_MICROS 2000000

struct Maintainer {
    const LakeContext *lake;
    Background background;
    Leadership leadership;
    /*
     * It is borrowed for one turn, and holds the worker's lock. It is never reconnected while a job runs, so a job that
     * has lost the lock fails at its next statement.
     */
    DbConnection *db;
    Schedule *schedule; /* NULL if nothing is scheduled */
    LoadQueue *loads;
    PendingFiles pending;
    int64_t lag_due_at, generated_due_at; /* on the monotonic clock */
    int64_t generated_removed_at;         /* on the wall clock, or NONE */
    MaintenanceMetrics metrics;
};

/* Nothing is scheduled while another catalog owns the data path, since the jobs would only fail. */
static bool is_scheduling(const Maintainer *maintainer)
{
    return maintainer->schedule != NULL && ownership_check(maintainer->lake->ownership, &(Error){0});
}

static bool run_due_flushes(void *context, Error *error)
{
    Maintainer *maintainer = context;

    return !is_scheduling(maintainer) || schedule_flushes(maintainer->schedule, maintainer->db, error);
}

/* An `id` of NONE takes the next job in the queue. `run->job.id` stays NONE if there is none. */
static bool take_and_run(Maintainer *maintainer, int64_t id, RunningJob *run, Error *error)
{
    JobRecords taken = {0};
    int64_t unfinished = 0;
    int64_t loads = 0;

    db_take_job(maintainer->db, run->arena, QUEUE_MAINTENANCE, id, &taken);
    db_count_unfinished_loads(maintainer->db, &loads);
    db_count_unfinished_jobs(maintainer->db, &unfinished);
    if (!db_flush(maintainer->db, error))
        return false;
    maintainer->metrics.unfinished_jobs = unfinished;
    if (loads > 0)
        load_queue_wake(maintainer->loads);
    if (taken.count == 0)
        return true;
    run->job = taken.items[0];
    run->on_yield = run->job.type == JOB_FLUSH ? NULL : run_due_flushes;
    load_queue_begin_polling(maintainer->loads);
    bool ended = run_to_end(run, error);

    load_queue_end_polling(maintainer->loads);
    if (!ended)
        return false;
    maintainer->metrics.jobs[run->job.type][run->job.state]++;
    maintainer->pending.next_at = 0;
    return true;
}

static RunningJob new_run(Maintainer *maintainer)
{
    return (RunningJob){.lake = maintainer->lake,
                        .db = maintainer->db,
                        .arena = arena_new(),
                        .job = {.id = NONE},
                        .stopping = &maintainer->background.stopping,
                        .context = maintainer};
}

static bool start_scheduled(void *context, JobType type, int64_t table_id, bool *made_progress, Error *error)
{
    Maintainer *maintainer = context;
    JobRecord job = {.type = type, .table_id = table_id, .max_removals = NONE, .scheduled = true};
    RunningJob run = new_run(maintainer);
    bool is_queued = job_submit(maintainer->lake, maintainer->db, run.arena, NULL, &job, error);
    bool ended = is_queued ? take_and_run(maintainer, job.id, &run, error) : error->code != ERROR_UNAVAILABLE;

    if (!is_queued && ended)
        log_write(LOG_WARNING, "lake %s: cannot schedule %s: %s", maintainer->lake->name, JOB_TYPE_NAMES[type],
                  error->message);
    *made_progress = run.result.counts[COUNT_TASKS] > 0 || run.result.counts[COUNT_CONFLICTS] > 0;
    arena_free(run.arena);
    return ended;
}

static bool take_over(Maintainer *maintainer, Error *error)
{
    Scheduling scheduling = maintainer->lake->options->scheduling;
    bool is_own_lake;

    db_remove_stale_tasks(maintainer->db, true);
    db_read_created_by_tarn(maintainer->db, &is_own_lake);
    if (!db_flush(maintainer->db, error))
        return false;
    duckdb_remove_abandoned_folders(&maintainer->lake->options->duckdb);
    if (scheduling == SCHEDULING_ON || (scheduling == SCHEDULING_AUTOMATIC && is_own_lake))
        maintainer->schedule = schedule_new(maintainer->lake, &maintainer->metrics, start_scheduled, maintainer);
    maintainer->metrics.leads = 1;
    return true;
}

static void resign(Maintainer *maintainer)
{
    schedule_free(maintainer->schedule);
    maintainer->schedule = NULL;
    maintainer->metrics.leads = maintainer->metrics.unfinished_jobs = maintainer->metrics.consumer_lag_seconds = 0;
    maintainer->metrics.pending_files = maintainer->metrics.pending_bytes = maintainer->metrics.pending_since = 0;
    db_resign(maintainer->lake->database, &maintainer->leadership);
}

static bool measure_consumer_lag(Maintainer *maintainer, Error *error)
{
    int64_t seconds = 0;

    if (clock_monotonic_micros() < maintainer->lag_due_at)
        return true;
    maintainer->lag_due_at = clock_monotonic_micros() + LAG_INTERVAL_MICROS;
    db_read_consumer_lag(maintainer->db, &seconds);
    if (!db_flush(maintainer->db, error))
        return false;
    maintainer->metrics.consumer_lag_seconds = seconds;
    return true;
}

/* Nobody else removes these files, so this runs also on a lake whose maintenance has not been handed over. */
static bool remove_generated_files(Maintainer *maintainer, Error *error)
{
    const MaintenanceOptions *options = maintainer->lake->options;

    if (options->scheduling == SCHEDULING_OFF || clock_monotonic_micros() < maintainer->generated_due_at ||
        !ownership_check(maintainer->lake->ownership, &(Error){0}))
        return true;
    RunningJob run = new_run(maintainer);

    run.on_yield = run_due_flushes;
    bool removed = generated_files_remove_if_due(&run, &maintainer->generated_removed_at, error);

    VECTOR_EACH (failure, &run.result.failures)
        log_write(LOG_WARNING, "lake %s: cannot remove generated files: %s", maintainer->lake->name, failure->reason);
    arena_free(run.arena);
    maintainer->generated_due_at = clock_monotonic_micros() + options->interval_seconds * 1000000;
    return removed;
}

static bool work(Maintainer *maintainer, bool *was_busy, Error *error)
{
    if (maintainer->metrics.leads == 0 && !take_over(maintainer, error))
        return false;
    RunningJob run = new_run(maintainer);
    bool succeeded = take_and_run(maintainer, NONE, &run, error) && run_due_flushes(maintainer, error);

    arena_free(run.arena);
    /* The scheduler has a turn after each job, so that no caller's queue can keep it waiting. */
    succeeded = succeeded && measure_consumer_lag(maintainer, error) && remove_generated_files(maintainer, error) &&
                pending_files_measure(&maintainer->pending, maintainer->lake, maintainer->db, is_scheduling(maintainer),
                                      &maintainer->metrics, error) &&
                (!is_scheduling(maintainer) || schedule_other(maintainer->schedule, maintainer->db, was_busy, error));
    *was_busy |= run.job.id != NONE;
    return succeeded;
}

static bool work_if_leading(Maintainer *maintainer, bool *was_busy, Error *error)
{
    DbConnection *db = maintainer->db;
    bool works = false;

    if (!db_ready(db, error) || !db_try_to_lead(db, &maintainer->leadership, error))
        return false;
    if (maintainer->leadership.session == 0)
        return true;
    if (!db_try_to_work(db, &maintainer->leadership, &works, error) || (works && !work(maintainer, was_busy, error)))
        return false;
    return db_stop_working(db, error);
}

static int64_t take_turn(Background *background)
{
    Maintainer *maintainer = CONTAINER_OF(background, Maintainer, background);
    Database *database = maintainer->lake->database;
    bool was_busy = false;
    Error error;

    if (background->stopping) {
        resign(maintainer);
        return UNTIL_WOKEN;
    }
    maintainer->db = db_reserve(database, DB_FOR_JOB);
    /* Other lakes are running as many jobs as the database may have. */
    if (maintainer->db == NULL)
        return database_idle_pause(database, POLL_MICROS);
    if (work_if_leading(maintainer, &was_busy, &error)) {
        db_release(maintainer->db);
        return was_busy ? 0 : database_idle_pause(database, POLL_MICROS);
    }
    log_write(error.code == ERROR_UNAVAILABLE ? LOG_DEBUG : LOG_WARNING, "maintenance of lake %s starts over: %s",
              maintainer->lake->name, error.message);
    db_discard(maintainer->db);
    resign(maintainer);
    return database_idle_pause(database, POLL_MICROS);
}

Maintainer *maintainer_start(const LakeContext *lake, RightsSource rights)
{
    Maintainer *maintainer = memory_alloc(sizeof(Maintainer));

    maintainer->lake = lake;
    maintainer->generated_removed_at = NONE;
    maintainer->loads = load_queue_start(lake, rights, &maintainer->metrics);
    background_start(&maintainer->background, take_turn, 0);
    return maintainer;
}

void maintainer_wake(Maintainer *maintainer, JobType type)
{
    if (type == JOB_LOAD)
        load_queue_wake(maintainer->loads);
    else
        background_wake(&maintainer->background);
}

void maintainer_dismiss(Maintainer *maintainer)
{
    load_queue_dismiss(maintainer->loads);
    background_dismiss(&maintainer->background);
}

void maintainer_stop(Maintainer *maintainer)
{
    load_queue_dismiss(maintainer->loads);
    background_stop(&maintainer->background);
    load_queue_stop(maintainer->loads);
    free(maintainer);
}

const MaintenanceMetrics *maintainer_metrics(const Maintainer *maintainer)
{
    return &maintainer->metrics;
}
