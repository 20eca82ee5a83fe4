/* The flush and compact jobs. Each task that a search finds is leased, written, and committed. */
#include "flush_files.h"
#include "maintain/duckdb/runner.h"
#include "search.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/db/delete.h"
#include "tarn/db/restore.h"
#include "tarn/db/write.h"
#include "wide_integers.h"

/* A new leader removes the leases of earlier jobs, so this only has to be longer than any task. */
#define LEASE_MICROS (INT64_C(7) * 24 * 3600 * 1000000)
/*
 * A table is searched in passes. Each joins the files that the last one wrote, and repeats the tasks that lost a race.
 */
#define PASS_LIMIT 6
#define AUTHOR "tarn"

/* A job's work on one table. */
typedef struct {
    TaskSearch search;
    RunningJob *run;
    int64_t attempted; /* tasks of this pass that another pass should follow */
    const char *last_reason;
    bool is_first_pass;
    TextList flushed_tables; /* the inlined tables to vacuum afterwards */
} TableRewrite;

static void count_task(RunningJob *run, const Task *task)
{
    run->result.counts[COUNT_TASKS]++;
    run->result.counts[COUNT_FILES_READ] += (int64_t)task->sources.count;
    run->result.counts[COUNT_FILES_WRITTEN] += (int64_t)task->rewrite.outputs.count;
    VECTOR_EACH (output, &task->rewrite.outputs)
        run->result.counts[output->is_delete_file ? COUNT_DELETES : COUNT_ROWS] += output->row_count;
}

static void shorten_sort_order(RunningJob *run, Task *task, size_t kept, const char *reason)
{
    run_note_skip(run, task->table.version->text, arena_printf(task->arena, "the sort order was not kept: %s", reason));
    task->sort_keys.count = kept;
}

/*
 * A sort key may call a macro of the lake, which this DuckDB process does not have. The task is then written again with
 * only the leading keys that are plain columns. Without the program, a flush keeps the keys that Tarn can sort by.
 */
static bool write_with_duckdb(RunningJob *run, Task *task, Error *error)
{
    const char *program;
    size_t plain = 0;

    if (!task_needs_duckdb(task))
        return true;
    if (!task_find_duckdb(run->lake, task->arena, &program, error)) {
        if (task->rewrite.kind != REWRITE_FLUSH_ROWS)
            return false;
        shorten_sort_order(run, task, task_count_own_sort_keys(task), error->message);
        return true;
    }
    if (task_run_duckdb(run, program, task, error))
        return true;
    while (plain < task->sort_keys.count && task->sort_keys.items[plain].column != NULL)
        plain++;
    if (plain == task->sort_keys.count || error->code != ERROR_INTERNAL)
        return false;
    shorten_sort_order(run, task, plain, error->message);
    return !task_needs_duckdb(task) || task_run_duckdb(run, program, task, error);
}

/* DuckDB goes first, because the sort keys that it gives up decide what is left. */
static bool write_outputs(RunningJob *run, Task *task, Error *error)
{
    return write_with_duckdb(run, task, error) && task_write_flushed_files(run, task, error);
}

/*
 * Removes what a failed task has written. A commit removes the lease too, so finding the lease proves that the task has
 * not been committed, and never will be.
 */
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

static bool run_task(TableRewrite *rewriting, Task *task, Error *error)
{
    RunningJob *run = rewriting->run;
    const CommitResult *result;
    bool leased;
    Error failure;

    if (!task_lease(run->db, task, run->job.id, clock_wall_micros() + LEASE_MICROS, &leased, error))
        return false;
    rewriting->search.hit_other_lease |= !leased;
    if (!leased)
        return true;
    if (write_outputs(run, task, &failure) &&
        task_commit(run->lake, task, AUTHOR, run->job.requested_by, NULL, &result, &failure)) {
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
        run->result.counts[COUNT_CONFLICTS]++;
        rewriting->attempted++;
        return true;
    }
    *error = failure;
    if (run->interrupted || failure.code == ERROR_UNAVAILABLE || failure.code == ERROR_COMMIT_UNKNOWN)
        return false;
    /* DuckDB 1.5 writes no bounds for 128-bit integers, so only an attempt shows whether the doubles fit a decimal. */
    if (failure.code == ERROR_INTERNAL && wide_integers_are_mixed(task->leaves.items, task->leaves.count)) {
        rewriting->search.mixes_wide_integers = false;
        rewriting->attempted++;
        return true;
    }
    if (rewriting->is_first_pass || run->result.counts[COUNT_FAILURES] == 0)
        run_note_failure(run, task->table.version->text, &failure);
    return true;
}

static bool take_task(TaskSearch *search, Task *task, Error *error)
{
    TableRewrite *rewriting = CONTAINER_OF(search, TableRewrite, search);
    RunningJob *run = rewriting->run;

    if (run->job.table_id != NONE)
        run->progress.total = run->progress.done + 1 + search->tasks_to_come;
    if (run->job.dry_run)
        count_task(run, task);
    else if (!run_task(rewriting, task, error))
        return false;
    run->progress.done += run->job.table_id != NONE;
    return run_yield(run, error);
}

static void note_skip(TaskSearch *search, const char *table, const char *reason)
{
    TableRewrite *rewriting = CONTAINER_OF(search, TableRewrite, search);
    RunningJob *run = rewriting->run;

    if (!rewriting->is_first_pass || text_equal(reason, rewriting->last_reason))
        return;
    rewriting->last_reason =
        run->result.counts[COUNT_SKIPPED] < JOB_LIST_LIMIT ? arena_copy_text(run->arena, reason) : NULL;
    run_note_skip(run, table, reason);
}

static bool run_passes(TableRewrite *rewriting, JobType type, Error *error)
{
    RunningJob *run = rewriting->run;
    TaskSearch *search = &rewriting->search;

    rewriting->is_first_pass = true;
    for (int pass = 0; pass < PASS_LIMIT && !search->is_done; pass++) {
        int64_t conflicts = run->result.counts[COUNT_CONFLICTS];

        rewriting->attempted = 0;
        if (!(type == JOB_FLUSH ? search_flush_tasks : search_compaction_tasks)(search, error))
            return false;
        rewriting->is_first_pass = false;
        search->conflict_streak = run->result.counts[COUNT_CONFLICTS] == conflicts ? 0 : search->conflict_streak + 1;
        if (type == JOB_FLUSH ? search->conflict_streak == 0 : rewriting->attempted == 0)
            break;
    }
    return true;
}

static bool find_deleted_rows(DbConnection *db, Arena *arena, int64_t table_id, int64_t through, bool *found,
                              Error *error)
{
    DeleteFiles delete_files = {0};
    InlinedDeletes inlined = {0};
    FileStates states = {0};
    IdList leased_ids = {0};
    IdList ids = {0};

    db_read_leased_files(db, arena, table_id, &leased_ids);
    if (!db_load_deletes(db, arena, table_id, NULL, &delete_files, &inlined, error))
        return false;
    VECTOR_EACH (file, &delete_files) {
        if (file->life.begin <= through && file->life.end == FOREVER)
            *VECTOR_ADD(arena, &ids) = file->data_file_id;
    }
    VECTOR_EACH (delete, &inlined) {
        if (delete->snapshot <= through)
            *VECTOR_ADD(arena, &ids) = delete->file_id;
    }
    ids_sort(&ids);
    db_read_file_states(db, arena, table_id, &ids, &states);
    if (!db_flush(db, error))
        return false;
    *found = leased_ids.count > 0;
    VECTOR_EACH (state, &states)
        *found |= state->life.end == FOREVER;
    return true;
}

/* Whether a live file still has rows that were deleted up to `through`, or some work on the table is leased. */
static bool purge_is_incomplete(DbConnection *db, int64_t table_id, int64_t through, bool *is_incomplete, Error *error)
{
    Arena *arena = arena_new();

    db_begin_read(db);
    bool succeeded = find_deleted_rows(db, arena, table_id, through, is_incomplete, error);

    db_rollback(db);
    arena_free(arena);
    return succeeded;
}

/*
 * A purge flushes first. Deleted rows that stayed inlined could otherwise be flushed into a live file before they
 * expire.
 */
static bool purge(TableRewrite *rewriting, Error *error)
{
    DbConnection *db = rewriting->run->db;
    int64_t table_id = rewriting->search.table_id;
    bool is_incomplete;
    Snapshot head;

    if (!db_find_snapshot(db, &(SnapshotChoice){.kind = AT_HEAD}, &head, error) ||
        !run_passes(rewriting, JOB_FLUSH, error))
        return false;
    bool has_left_rows = rewriting->search.hit_other_lease || rewriting->search.conflict_streak > 0;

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

static bool rewrite_table(RunningJob *run, int64_t table_id, Error *error)
{
    const JobRecord *job = &run->job;
    TableRewrite rewriting = {.search = {.lake = run->lake,
                                         .db = run->db,
                                         .table_id = table_id,
                                         .is_scheduled = job->scheduled,
                                         .purge = job->purge,
                                         .respects_opt_out = !job->purge && (job->scheduled || job->table_id == NONE),
                                         .is_dry_run = job->dry_run,
                                         .takes_large_bins = !job->scheduled,
                                         .mixes_wide_integers = true,
                                         .on_task = take_task,
                                         .on_skip = note_skip},
                              .run = run};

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
    const char *program;
    IdList ids = {0};

    if (run->job.type == JOB_COMPACT && !run->job.dry_run && !task_find_duckdb(run->lake, run->arena, &program, error))
        return false;
    if (run->job.table_id != NONE) {
        run_begin_phase(run, "tasks", NONE);
        bool rewritten = rewrite_table(run, run->job.table_id, error);

        run->progress.total = rewritten ? run->progress.done : run->progress.total;
        return rewritten;
    }
    db_read_table_ids(run->db, run->arena, true, &ids);
    if (!db_flush(run->db, error))
        return false;
    run_begin_phase(run, "tables", (int64_t)ids.count);
    VECTOR_EACH (id, &ids) {
        if (!rewrite_table(run, *id, error)) {
            if (run->interrupted || error->code == ERROR_UNAVAILABLE || error->code == ERROR_COMMIT_UNKNOWN)
                return false;
            run_note_failure(run, arena_printf(run->arena, "with id %" PRId64, *id), error);
        }
        run->progress.done++;
        if (!run_yield(run, error))
            return false;
    }
    return true;
}
