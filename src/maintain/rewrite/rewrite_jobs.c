/* The flush and compact jobs: each task is leased, run in DuckDB and committed. */
#include "maintain/duckdb/task_runner.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/db/restore.h"
#include "task.h"

/* A new leader ends the leases of jobs, so this only has to outlast any task. */
#define LEASE_MICROS (INT64_C(7) * 24 * 3600 * 1000000)
/* Each pass joins what the last one wrote, and repeats what lost a race. */
#define PASS_LIMIT 6
#define AUTHOR "tarn"

typedef struct {
    TaskSearch search;
    RunningJob *run;
    const char *program;
    int64_t attempted; /* in this pass */
    const char *last_reason;
    bool is_first_pass;
    TextList flushed_tables;
} Rewriting;

static void count_task(RunningJob *run, const Task *task)
{
    run->counts[COUNT_TASKS]++;
    run->counts[COUNT_FILES_READ] += (int64_t)task->sources.count;
    run->counts[COUNT_FILES_WRITTEN] += (int64_t)task->rewrite.outputs.count;
    VECTOR_EACH (output, &task->rewrite.outputs)
        run->counts[output->is_delete_file ? COUNT_DELETES : COUNT_ROWS] += output->row_count;
}

/* A sort key may call a macro of the lake, which DuckDB does not have here. The rows matter more than their order. */
static bool write_outputs(Rewriting *rewriting, Task *task, Error *error)
{
    size_t plain = 0;

    if (task_run_duckdb(rewriting->run, rewriting->program, task, error))
        return true;
    while (plain < task->order.count && task->order.items[plain].column != NULL)
        plain++;
    if (plain == task->order.count || error->code != ERROR_INTERNAL)
        return false;
    run_skip(rewriting->run, task->table.version->text,
             arena_printf(task->arena, "the sort order was not kept: %s", error->message));
    task->order.count = plain;
    return task_run_duckdb(rewriting->run, rewriting->program, task, error);
}

/* Removing the lease first proves that the task has not been committed, and never will be. */
static bool abandon(RunningJob *run, const Task *task, Error *error)
{
    bool was_leased;

    db_remove_task(run->db, task->rewrite.task_id, &was_leased);
    if (!db_flush(run->db, error))
        return false;
    for (size_t i = 0; was_leased && i < task->rewrite.outputs.count; i++)
        (void)storage_remove(run->lake->storage, task->arena, task_output_path(task, &task->rewrite.outputs.items[i]),
                             &(Error){0});
    return true;
}

static bool carry_out(Rewriting *rewriting, Task *task, Error *error)
{
    RunningJob *run = rewriting->run;
    const CommitResult *result;
    bool leased;
    Error failure;

    if (!task_lease(run->db, task, run->job.id, clock_wall_micros() + LEASE_MICROS, &leased, error))
        return false;
    rewriting->search.met_lease |= !leased;
    if (!leased)
        return true;
    if (write_outputs(rewriting, task, &failure) && task_commit(run->lake, task, AUTHOR, NULL, &result, &failure)) {
        count_task(run, task);
        rewriting->attempted++;
        const char *inlined = task->rewrite.inlined_table;

        if (inlined != NULL &&
            (rewriting->flushed_tables.count == 0 ||
             !text_equal(rewriting->flushed_tables.items[rewriting->flushed_tables.count - 1], inlined)))
            *VECTOR_ADD(run->arena, &rewriting->flushed_tables) = arena_copy_text(run->arena, inlined);
        return true;
    }
    if (!abandon(run, task, error))
        return false;
    if (failure.code == ERROR_CONFLICT) {
        run->counts[COUNT_CONFLICTS]++;
        rewriting->attempted++;
        return true;
    }
    *error = failure;
    if (run->interrupted || failure.code == ERROR_UNAVAILABLE || failure.code == ERROR_COMMIT_UNKNOWN)
        return false;
    /* DuckDB writes no bounds for 128-bit integers, so only the attempt shows whether the doubles fit a decimal. */
    if (failure.code == ERROR_INTERNAL && wide_integers_are_mixed(task->min_counts.items, task->min_counts.count)) {
        rewriting->search.mixes_wide_integers = false;
        rewriting->attempted++;
        return true;
    }
    if (rewriting->is_first_pass || run->counts[COUNT_FAILURES] == 0)
        run_note_failure(run, task->table.version->text, &failure);
    return true;
}

static bool take(TaskSearch *search, Task *task, Error *error)
{
    Rewriting *rewriting = CONTAINER_OF(search, Rewriting, search);
    RunningJob *run = rewriting->run;

    if (run->job.table_id != NONE)
        run->total = run->done + 1 + search->pending;
    if (run->job.dry_run)
        count_task(run, task);
    else if (!carry_out(rewriting, task, error))
        return false;
    run->done += run->job.table_id != NONE;
    return run_pause(run, error);
}

static void skip(TaskSearch *search, const char *table, const char *reason)
{
    Rewriting *rewriting = CONTAINER_OF(search, Rewriting, search);
    RunningJob *run = rewriting->run;

    if (!rewriting->is_first_pass || text_equal(reason, rewriting->last_reason))
        return;
    rewriting->last_reason = run->counts[COUNT_SKIPPED] < NOTE_LIMIT ? arena_copy_text(run->arena, reason) : NULL;
    run_skip(run, table, reason);
}

static bool run_passes(Rewriting *rewriting, JobType type, Error *error)
{
    RunningJob *run = rewriting->run;
    TaskSearch *search = &rewriting->search;

    rewriting->is_first_pass = true;
    for (int pass = 0; pass < PASS_LIMIT && !search->enough; pass++) {
        int64_t conflicts = run->counts[COUNT_CONFLICTS];

        rewriting->attempted = 0;
        if (!(type == JOB_FLUSH ? search_flush_tasks : search_compaction_tasks)(search, error))
            return false;
        rewriting->is_first_pass = false;
        search->setbacks = run->counts[COUNT_CONFLICTS] == conflicts ? 0 : search->setbacks + 1;
        if (type == JOB_FLUSH ? search->setbacks == 0 : rewriting->attempted == 0)
            break;
    }
    return true;
}

/* Deleted rows that stayed inlined could be flushed into a live file before they expire. */
static bool purge(Rewriting *rewriting, Error *error)
{
    DbConnection *db = rewriting->run->db;
    int64_t table_id = rewriting->search.table_id;
    bool is_incomplete;
    Snapshot head;

    if (!db_find_snapshot(db, &(SnapshotChoice){.kind = AT_HEAD}, &head, error) ||
        !run_passes(rewriting, JOB_FLUSH, error))
        return false;
    bool has_left_rows = rewriting->search.met_lease || rewriting->search.setbacks > 0;

    if (!run_passes(rewriting, JOB_COMPACT, error) ||
        !purge_is_incomplete(db, table_id, head.id, &is_incomplete, error))
        return false;
    if (is_incomplete || has_left_rows) {
        error_fill(error, ERROR_CONFLICT, "deleted rows may remain in files that were skipped, leased or written to");
        return error_hint(error, "see the job's result, and run it again");
    }
    /* A deleted value may be the table's least or greatest. */
    db_begin_write(db);
    db_forget_table_bounds(db, table_id);
    return db_end(db, error);
}

static bool rewrite_table(RunningJob *run, const char *program, int64_t table_id, Error *error)
{
    const JobRecord *job = &run->job;
    Rewriting rewriting = {.search = {.lake = run->lake,
                                      .db = run->db,
                                      .table_id = table_id,
                                      .is_routine = job->scheduled,
                                      .purge = job->purge,
                                      .respects_opt_out = !job->purge && (job->scheduled || job->table_id == NONE),
                                      .changes_nothing = job->dry_run,
                                      .mixes_wide_integers = true,
                                      .take = take,
                                      .skip = skip},
                           .run = run,
                           .program = program};

    if (!(job->purge && !job->dry_run ? purge(&rewriting, error) : run_passes(&rewriting, job->type, error)))
        return false;
    VECTOR_EACH (inlined, &rewriting.flushed_tables) {
        if (!db_vacuum(run->db, *inlined, error) && db_error_is_lost_connection(error))
            return false;
    }
    return true;
}

bool run_rewrites(RunningJob *run, Error *error)
{
    const char *program = NULL;
    IdList ids = {0};

    if (!run->job.dry_run && !task_find_duckdb(run->lake, run->arena, &program, error))
        return false;
    if (run->job.table_id != NONE) {
        run_begin_phase(run, "tasks", NONE);
        bool rewritten = rewrite_table(run, program, run->job.table_id, error);

        run->total = rewritten ? run->done : run->total;
        return rewritten;
    }
    db_read_table_ids(run->db, run->arena, true, &ids);
    if (!db_flush(run->db, error))
        return false;
    run_begin_phase(run, "tables", (int64_t)ids.count);
    VECTOR_EACH (id, &ids) {
        if (!rewrite_table(run, program, *id, error)) {
            if (run->interrupted || error->code == ERROR_UNAVAILABLE || error->code == ERROR_COMMIT_UNKNOWN)
                return false;
            run_note_failure(run, arena_printf(run->arena, "with id %" PRId64, *id), error);
        }
        run->done++;
        if (!run_pause(run, error))
            return false;
    }
    return true;
}
