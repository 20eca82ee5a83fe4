/* A load from its start to its end, and what it tries next when DuckDB or the commit fails. */
#include "run.h"

#include <stdlib.h>
#include <string.h>

#include "load/sql/script.h"
#include "tarn/base/text.h"

#define ATTEMPT_LIMIT 8
/* Smaller inputs are surveyed whole. */
#define SAMPLED_SIZE ((int64_t)256 * 1024)

bool load_report(LoadRun *run, int64_t done, int64_t total, Error *error)
{
    return run->task->on_progress == NULL || run->task->on_progress(run->task, run->phase, done, total, error);
}

int64_t load_count_rows(const LoadRun *run)
{
    int64_t count = 0;

    VECTOR_EACH (input, &run->inputs)
        count += input->row_count;
    return count;
}

int64_t load_input_size(const LoadRun *run)
{
    int64_t size = 0;

    VECTOR_EACH (input, &run->inputs)
        size += input->size;
    return size;
}

static bool may_sample(const LoadRun *run)
{
    VECTOR_EACH (input, &run->inputs) {
        if (input->format != ROW_FORMAT_CSV)
            return false;
    }
    return load_input_size(run) > SAMPLED_SIZE;
}

static bool convert_once(LoadRun *run, bool plans, Error *error)
{
    run->phase = "checking";
    if (plans && (!inputs_group(run, error) || !columns_plan(run, error)))
        return false;
    if ((run->is_ambiguous || run->column_count == 0) && !run->finds_bad_rows && load_count_rows(run) > 0)
        return error_set(error, ERROR_INTERNAL, BAD_VALUE);
    if (load_count_rows(run) == 0)
        return true;
    if (run->finds_bad_rows && plans && !bad_rows_find(run, error))
        return false;
    if (run->column_count == 0)
        return error_set(error, ERROR_INVALID_FILE, "the rows have no columns to make a table of");
    run->phase = "writing";
    return outputs_write(run, error);
}

static bool says(const Error *error, const char *words)
{
    return strstr(error->message, words) != NULL;
}

static bool is_out_of_memory(const Error *error)
{
    return text_starts_with(error->message, "DuckDB failed: Out of Memory") ||
           text_starts_with(error->message, "DuckDB took more than");
}

/* DuckDB has failed with nothing left to try. Always false. */
static bool explain_failure(const LoadRun *run, Error *error)
{
    const char *name = strstr(error->message, "in-");
    size_t position = name == NULL ? 0 : strtoul(name + strlen("in-"), NULL, 10);

    if (is_out_of_memory(error)) {
        error->code = ERROR_TOO_LARGE;
        return error_hint(error, "raise --job-memory");
    }
    if (says(error, "No space left")) {
        error->code = ERROR_UNAVAILABLE;
        return error_hint(error, "--work-dir needs room for a load's input and its output");
    }
    if (says(error, "Catalog Error") || says(error, "Binder Error") || says(error, "Conversion Error")) {
        error->code = ERROR_UNSUPPORTED;
        return error_hint(error, "a load computes a column's default without the lake's macros and tables");
    }
    if (!text_starts_with(error->message, "DuckDB failed") || says(error, BAD_VALUE))
        return false;
    error->code = ERROR_INVALID_FILE;
    return (name != NULL || run->inputs.count == 1) && position < run->inputs.count &&
           input_blame(&run->inputs.items[position], NONE, error);
}

/*
 * The first try assumes the best: that the first rows show the types, and that all rows are good. It stops at the first
 * row that says otherwise, and each further try gives up one assumption.
 */
static bool convert(LoadRun *run, Error *error)
{
    bool plans = true;

    run->is_sampled = may_sample(run);
    while (!convert_once(run, plans, error)) {
        if (error->code != ERROR_INTERNAL && !is_out_of_memory(error))
            return false;
        plans = !text_equal(run->phase, "writing");
        if (says(error, NEGATIVE_ZERO) && !run->has_negative_zero) {
            run->has_negative_zero = true;
        } else if (is_out_of_memory(error) && !run->saves_memory) {
            run->saves_memory = true;
        } else if ((says(error, "Catalog Error") || says(error, "Binder Error")) && run->table.sorting != NULL &&
                   !run->sorts_plainly) {
            run->sorts_plainly = true;
            *VECTOR_ADD(run->arena, &run->outcome.remarks) =
                "the rows are sorted only by the plain columns before a sort key that DuckDB cannot compute";
        } else if (says(error, BAD_VALUE) && run->is_sampled) {
            run->is_sampled = false;
            plans = true;
        } else if (!run->finds_bad_rows && !is_out_of_memory(error)) {
            run->is_sampled = false;
            run->finds_bad_rows = plans = true;
            if (!inputs_rewrite(run, error))
                return false;
        } else {
            return explain_failure(run, error);
        }
    }
    return true;
}

static bool load_inputs(LoadRun *run, const Storage *storage, Arena *result_arena, Error *error)
{
    if (!inputs_stage(run, storage, error))
        return false;
    /* Files without rows are not remembered, since they may be filled later. Their header can still make a table. */
    if (load_count_rows(run) == 0 && run->table.history != NULL && !run->options->merge_schema)
        return true;
    if (!convert(run, error) || !inputs_check_unchanged(run, error))
        return false;
    if (run->task->dry_run || (load_count_rows(run) == 0 && run->changes.count == 0))
        return true;
    return outputs_store(run, error) && load_commit(run, result_arena, error);
}

static bool attempt(LoadRun *run, Arena *result_arena, Error *error)
{
    const LoadContext *lake = run->lake;
    const Storage *storage;
    DbConnection *db;

    if (database_is_encrypted(lake->database))
        return error_set(error, ERROR_UNSUPPORTED, "Tarn cannot write the files of an encrypted lake");
    if (!duckdb_find(lake->duckdb, run->arena, "loads", &run->program, error) ||
        !db_acquire(lake->database, &db, error))
        return false;
    bool is_found = load_read_table(run, db, error);

    db_release(db);
    run->phase = "finding";
    if (!is_found || !load_report(run, 0, NONE, error) || !inputs_find(run, &storage, error))
        return false;
    if (run->inputs.count == 0)
        return true;
    if (!duckdb_open_folder(lake->duckdb, lake->storage, run->arena, &run->folder, error))
        return false;
    bool loaded = load_inputs(run, storage, result_arena, error);

    duckdb_close_folder(&run->folder);
    return loaded;
}

static LoadOutcome copy_outcome(Arena *arena, const LoadOutcome *outcome)
{
    LoadOutcome copy = *outcome;

    copy.bad_rows = (BadRows){0};
    copy.remarks = (TextList){0};
    VECTOR_EACH (row, &outcome->bad_rows)
        *VECTOR_ADD(arena, &copy.bad_rows) = (BadRow){.path = arena_copy_text(arena, row->path),
                                                      .line = row->line,
                                                      .column = arena_copy_text(arena, row->column),
                                                      .text = arena_copy_text(arena, row->text),
                                                      .message = arena_copy_text(arena, row->message),
                                                      .row = arena_copy_text(arena, row->row)};
    VECTOR_EACH (remark, &outcome->remarks)
        *VECTOR_ADD(arena, &copy.remarks) = arena_copy_text(arena, *remark);
    return copy;
}

/* Another writer has come between, so the next attempt may find what this one did not. */
static bool is_overtaken(const LoadRun *run, const Error *error)
{
    return error->code == ERROR_CONFLICT || (text_equal(run->phase, "storing") &&
                                             (error->code == ERROR_ALREADY_EXISTS ||
                                              error->code == ERROR_SNAPSHOT_EXPIRED || error_is_unknown_name(error)));
}

bool load_run(const LoadContext *lake, Arena *arena, LoadTask *task, LoadOutcome *outcome, Error *error)
{
    bool may_inline = task->upload != NULL;

    for (int attempts = 1;; attempts++) {
        LoadRun run = {
            .lake = lake, .task = task, .options = &task->options, .arena = arena_new(), .may_inline = may_inline};
        bool loaded = attempt(&run, arena, error);
        bool is_not_inlinable = !loaded && run.inlined_rows.row_count > 0 && error->code == ERROR_UNSUPPORTED;

        if (loaded)
            *outcome = copy_outcome(arena, &run.outcome);
        arena_free(run.arena);
        if (loaded || attempts == ATTEMPT_LIMIT || !(is_not_inlinable || is_overtaken(&run, error)))
            return loaded;
        may_inline &= !is_not_inlinable;
    }
}
