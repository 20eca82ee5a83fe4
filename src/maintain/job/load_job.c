/*
 * The load job. It saves its result just before its one commit, which has an idempotency key of the job's own. So
 * whoever resumes it can ask whether that commit has landed.
 */
#include "run.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/commit/await.h"

#define COMMITTING "committing"

typedef struct {
    LoadTask task;
    RunningJob *run;
} LoadJob;

LoadContext lake_context_for_loads(const LakeContext *lake)
{
    return (LoadContext){.database = lake->database,
                         .storage = lake->storage,
                         .committer = lake->committer,
                         .ownership = lake->ownership,
                         .duckdb = &lake->options->duckdb,
                         .refuses_links = lake->refuses_links};
}

static const char *caller_name(const JobRecord *job)
{
    return job->requested_by == NULL ? "" : job->requested_by;
}

static void note_commit(RunningJob *run, const CommitResult *commit)
{
    run->result.snapshot = commit->snapshot_id;
    if (commit->operations.count > 0 && run->job.table_id == NONE)
        run->job.table_id = commit->operations.items[0].table_id;
    run->progress = (JobProgress){.phase = COMMITTING, .done = 1, .total = 1};
}

bool run_recover_load(RunningJob *run, bool *has_landed, Error *error)
{
    const JobRecord *job = &run->job;
    const CommitResult *commit;

    if (job->load == NULL || job->result == NULL || job->progress == NULL ||
        !text_equal(job->progress->phase, COMMITTING))
        return true;
    KeyLookup lookup = {
        .arena = run->arena, .asked = {.key = job->load->key, .caller = caller_name(job)}, .error = error};

    committer_await_fence(run->lake->committer, &lookup);
    if (!lookup.is_fenced || !idempotency_find_result(run->db, &lookup, &commit))
        return false;
    *has_landed = commit != NULL;
    if (*has_landed) {
        run->result = *job->result;
        note_commit(run, commit);
    }
    return true;
}

static bool find_rights(RunningJob *run, LoadTask *task, Error *error)
{
    if (run->rights.find(run->rights.context, run->arena, &run->job.load->caller, &task->rights, error))
        return true;
    run->interrupted = error->code == ERROR_UNAVAILABLE;
    return false;
}

static bool on_progress(LoadTask *task, const char *phase, int64_t done, int64_t total, Error *error)
{
    RunningJob *run = CONTAINER_OF(task, LoadJob, task)->run;

    run->job.table_id = task->table_id;
    run->progress = (JobProgress){phase, done, total};
    return run_checkpoint(run, error);
}

static void take_outcome(RunningJob *run, const LoadOutcome *outcome)
{
    run->result = (JobResult){.counts = {[COUNT_ROWS] = outcome->row_count,
                                         [COUNT_FILES_READ] = outcome->files_read,
                                         [COUNT_FILES_WRITTEN] = outcome->files_written,
                                         [COUNT_FILES_SKIPPED] = outcome->files_skipped,
                                         [COUNT_BAD_ROWS] = (int64_t)outcome->bad_rows.count},
                              .bad_rows = outcome->bad_rows};
    VECTOR_EACH (remark, &outcome->remarks)
        run_note_skip(run, NULL, *remark);
}

/* The commit counts as received before the save. So a runner that resumes the job after that save can fence it. */
static bool before_commit(LoadTask *task, const LoadOutcome *outcome, Error *error)
{
    RunningJob *run = CONTAINER_OF(task, LoadJob, task)->run;

    if (!find_rights(run, task, error))
        return false;
    task->key.arrived_at = clock_monotonic_micros();
    take_outcome(run, outcome);
    run_begin_phase(run, COMMITTING, 1);
    bool may_commit = run_save_now(run, error);

    run->result = (JobResult){0};
    return may_commit;
}

bool run_load(RunningJob *run, Error *error)
{
    const LoadRequest *request = run->job.load;
    LoadContext lake = lake_context_for_loads(run->lake);
    LoadOutcome outcome;

    if (request == NULL)
        return error_set(error, ERROR_UNSUPPORTED, "this Tarn cannot read the load's request");
    LoadJob job = {.task = {.table_id = run->job.table_id,
                            .paths = request->paths,
                            .options = request->options,
                            .note = request->note,
                            .key.text = request->key,
                            .dry_run = run->job.dry_run,
                            .caller = caller_name(&run->job),
                            .on_progress = on_progress,
                            .before_commit = before_commit},
                   .run = run};

    text_sha256(bytes_of(request->key), job.task.key.request_hash);
    if (!object_name_parse(run->arena, request->table, &job.task.table, error) || !find_rights(run, &job.task, error) ||
        !load_run(&lake, run->arena, &job.task, &outcome, error))
        return false;
    take_outcome(run, &outcome);
    if (outcome.commit != NULL)
        note_commit(run, outcome.commit);
    return true;
}
