/* Running one job from its start to its end: checkpoints, the result, and resuming after a crash. */
#include "run.h"

#include "tarn/base/clock.h"
#include "tarn/base/log.h"
#include "tarn/db/jobs.h"

#define SAVE_MICROS 200000
#define SLEEP_STEP_MICROS 50000
/* A job fails after this many starts that committed nothing. It may be what crashes the server. */
#define ATTEMPT_LIMIT 20

static JobBody *const BODIES[JOB_TYPE_COUNT] = {
    [JOB_FLUSH] = run_rewrites,  [JOB_COMPACT] = run_rewrites, [JOB_EXPIRE] = run_expire, [JOB_CLEANUP] = run_cleanup,
    [JOB_ORPHANS] = run_orphans, [JOB_CHECK] = run_check,      [JOB_LOAD] = run_load,
};

static int64_t count_committed_work(const RunningJob *run)
{
    int64_t sum = 0;

    for (JobCountKind kind = 0; kind < COUNT_KIND_COUNT && !run->job.dry_run; kind++)
        sum += job_count_is_cumulative(kind) ? run->result.counts[kind] : 0;
    return sum;
}

static bool save(RunningJob *run, Error *error)
{
    JobProgress progress = run->progress;

    /* The total is an estimate, which the work may outgrow. */
    if (progress.total != NONE)
        progress.total = MAX_OF(progress.total, progress.done);
    if (count_committed_work(run) > run->earlier_work)
        run->job.attempts = 1;
    db_save_job(run->db, &run->job, &progress, &run->result);
    bool saved = db_flush(run->db, error);

    run->saved_at = clock_monotonic_micros();
    return saved;
}

bool run_checkpoint(RunningJob *run, Error *error)
{
    if (run->job.id == NONE)
        return true;
    if (clock_monotonic_micros() - run->saved_at >= SAVE_MICROS && !save(run, error)) {
        run->interrupted = true;
    } else if (run->job.cancel_requested || (run->stopping != NULL && *run->stopping)) {
        error_fill(error, ERROR_UNAVAILABLE, "the job was stopped");
        run->interrupted = true;
    }
    return !run->interrupted;
}

bool run_save_now(RunningJob *run, Error *error)
{
    run->saved_at = clock_monotonic_micros() - SAVE_MICROS;
    return run_checkpoint(run, error);
}

bool run_yield(RunningJob *run, Error *error)
{
    if (!run_checkpoint(run, error))
        return false;
    run->interrupted = run->on_yield != NULL && !run->on_yield(run->context, error);
    return !run->interrupted;
}

bool run_sleep(RunningJob *run, int64_t micros, Error *error)
{
    for (int64_t end = clock_monotonic_micros() + micros; clock_monotonic_micros() < end;) {
        clock_sleep_micros(SLEEP_STEP_MICROS);
        if (!run_yield(run, error))
            return false;
    }
    return true;
}

void run_begin_phase(RunningJob *run, const char *phase, int64_t total)
{
    run->progress = (JobProgress){.phase = phase, .total = total};
}

static void add_note(Arena *arena, JobNotes *notes, const char *table, const char *reason)
{
    if (notes->count < JOB_LIST_LIMIT)
        *VECTOR_ADD(arena, notes) = (JobNote){arena_copy_text(arena, table), arena_copy_text(arena, reason)};
}

void run_note_skip(RunningJob *run, const char *table, const char *reason)
{
    run->result.counts[COUNT_SKIPPED]++;
    add_note(run->arena, &run->result.skipped, table, reason);
}

static const char *explain(Arena *arena, const Error *error)
{
    return arena_printf(arena, "%s%s%s", error->message, error->hint[0] == '\0' ? "" : "; ", error->hint);
}

void run_note_failure(RunningJob *run, const char *table, const Error *error)
{
    if (run->result.counts[COUNT_FAILURES]++ >= JOB_LIST_LIMIT)
        return;
    const char *text = explain(run->arena, error);

    run->first_failure = run->first_failure == NULL ? text : run->first_failure;
    add_note(run->arena, &run->result.failures, table, text);
}

void run_note_removal(RunningJob *run, const char *path)
{
    run->result.counts[COUNT_FILES_REMOVED]++;
    if (run->result.removed_paths.count < JOB_LIST_LIMIT)
        *VECTOR_ADD(run->arena, &run->result.removed_paths) = arena_copy_text(run->arena, path);
}

/* A job that resumes starts from its beginning, but does not find the work again that it has committed. */
static void resume_counts(RunningJob *run)
{
    const JobResult *saved = run->job.result;

    if (saved == NULL || run->job.dry_run || run->job.type == JOB_LOAD)
        return;
    for (JobCountKind kind = 0; kind < COUNT_KIND_COUNT; kind++)
        run->result.counts[kind] = job_count_is_cumulative(kind) ? saved->counts[kind] : 0;
}

static void log_end(const RunningJob *run)
{
    const JobRecord *job = &run->job;
    const LogField fields[] = {LOG_TEXT("lake", run->lake->name),
                               LOG_NUMBER("job", job->id),
                               LOG_TEXT("type", JOB_TYPE_NAMES[job->type]),
                               LOG_NUMBER("table_id", job->table_id),
                               LOG_TEXT("state", JOB_STATE_NAMES[job->state]),
                               LOG_TEXT("cause", job->error)};

    log_event(job->state == JOB_FAILED ? LOG_WARNING : LOG_INFO, "job ended", fields, COUNT_OF(fields));
}

/* A job that adds or removes files needs the data path to belong to this catalog, and not to a copy of it. */
bool run_confirm_ownership(RunningJob *run, Error *error)
{
    Ownership *ownership = run->lake->ownership;
    JobType type = run->job.type;
    int64_t wait;

    if (run->job.dry_run || type == JOB_EXPIRE || type == JOB_CHECK)
        return true;
    if (!ownership_confirm(ownership, run->db, &wait, error))
        return false;
    if (!job_type_removes_files(type))
        return true;
    if (wait > 0 && (!run_sleep(run, wait, error) || !ownership_confirm(ownership, run->db, &wait, error)))
        return false;
    return ownership_check_sole(ownership, error);
}

static bool attempt(RunningJob *run, Error *error)
{
    if (run->job.attempts > ATTEMPT_LIMIT)
        return error_set(error, ERROR_INTERNAL, "it was begun %d times without progress", ATTEMPT_LIMIT);
    return !run->job.cancel_requested && run_confirm_ownership(run, error) && BODIES[run->job.type](run, error);
}

bool run_to_end(RunningJob *run, Error *error)
{
    JobRecord *job = &run->job;
    bool has_landed = false;

    resume_counts(run);
    run->earlier_work = count_committed_work(run);
    run_begin_phase(run, "starting", NONE);
    /* A load that has landed is done, even if it has been cancelled since. */
    if (job->type == JOB_LOAD && !run_recover_load(run, &has_landed, error))
        return false;
    bool finished = has_landed || attempt(run, error);

    db_rollback(run->db);
    if (!finished && !job->cancel_requested &&
        (run->interrupted || db_error_is_lost_connection(error) || error->code == ERROR_COMMIT_UNKNOWN))
        return false;
    if (!finished && !job->cancel_requested)
        run->first_failure = explain(run->arena, error);
    job->state = !finished && job->cancel_requested ? JOB_CANCELLED
                 : run->first_failure != NULL       ? JOB_FAILED
                                                    : JOB_DONE;
    job->error = job->state == JOB_FAILED ? run->first_failure : NULL;
    if (!save(run, error))
        return false;
    log_end(run);
    return true;
}
