/* tarn load, and its job for the files that the server reads itself. */
#include "load.h"

#include <string.h>

#include "cli/client/client.h"
#include "cli/client/lookup.h"
#include "job.h"

void load_print_totals(const Remote *remote, const LoadTotals *totals, bool is_new)
{
    Arena *arena = remote->arena;
    const char *table = invocation_operand(remote->invocation, 0);

    if (totals->snapshot == NONE)
        terminal_line(stdout, "Loaded nothing into %s.", table);
    else
        terminal_line(stdout, "Loaded %s from %s into %s%s, at snapshot %" PRId64 ".",
                      terminal_amount(arena, totals->rows, "row"), terminal_amount(arena, totals->files_read, "file"),
                      is_new ? "the new table " : "", table, totals->snapshot);
    if (totals->bad_row_count > 0)
        terminal_line(stdout, "Left out %s.", terminal_amount(arena, totals->bad_row_count, "bad row"));
    if (totals->files_skipped > 0)
        terminal_line(stdout, "Skipped %s that the table has had before; --reload loads a file again.",
                      terminal_amount(arena, totals->files_skipped, "file"));
}

/* A mistyped local path ends up here too. */
static bool explain_failure(const Remote *remote, const TextList *paths, Error *error)
{
    if (!invocation_is_on(remote->invocation, FLAG_ON_SERVER) && strstr(paths->items[0], "://") == NULL &&
        (remote->failure == EXIT_REFUSED || remote->failure == EXIT_JOB_FAILED))
        error_prefix_message(error, "%.300s is not on this machine, so it was left to the server", paths->items[0]);
    return false;
}

static bool run_job(Remote *remote, const TextList *paths, bool is_new, Error *error)
{
    const Invocation *invocation = remote->invocation;
    JsonWriter *body = client_begin_job(remote, "load", invocation_operand(invocation, 0));
    json_t *job;

    json_begin_member_array(body, "paths");
    VECTOR_EACH (path, paths)
        json_write_text(body, *path);
    json_end_array(body);
    json_write_member_bool(body, "create", is_new);
    json_write_member_bool(body, "skip_loaded", !invocation_is_on(invocation, FLAG_RELOAD));
    members_write_flags(body, invocation,
                        (READING_FLAGS & ~FLAG_BIT(FLAG_CREATE)) | COMMIT_FLAGS | FLAG_BIT(FLAG_DRY_RUN));
    if (!client_queue_job(remote, body, &job, error))
        return explain_failure(remote, paths, error);
    if (!invocation_is_on(invocation, FLAG_WAIT))
        return client_print_job_id(remote, job);
    if (!client_await_job(remote, &job, error))
        return false;
    if (!client_judge_job(remote, job, error))
        return explain_failure(remote, paths, error);
    const json_t *result = json_object_get(job, "result");
    LoadTotals totals = {.rows = member_count(result, "rows"),
                         .files_read = member_count(result, "files_read"),
                         .files_skipped = member_count(result, "files_skipped"),
                         .bad_row_count = member_count(result, "bad_row_count"),
                         .snapshot = member_is_set(result, "snapshot") ? member_snapshot(result) : NONE};

    if (output_json(remote, result))
        return true;
    if (invocation_is_on(invocation, FLAG_DRY_RUN)) {
        client_print_job(remote, job);
        return true;
    }
    client_print_reasons(result, "skipped", "Note");
    client_print_bad_rows(remote, result, NULL);
    load_print_totals(remote, &totals, is_new);
    return true;
}

bool client_load(Remote *remote, Error *error)
{
    const Invocation *invocation = remote->invocation;
    LoadPaths paths;
    json_t *table;

    if (!load_sort_paths(remote, &paths, error))
        return false;
    if (paths.local.count > 0 &&
        (invocation_is_on(invocation, FLAG_DRY_RUN) || !invocation_is_on(invocation, FLAG_WAIT)))
        return remote_misuse(remote, error,
                             "--dry-run and --no-wait are for files that the server reads; add --on-server");
    /* This also finds a wrong address or token before any of standard input has been consumed. */
    bool is_new = !lookup_table(remote, invocation_operand(invocation, 0), 0, &table, error);

    if (is_new && (error->code != ERROR_TABLE_NOT_FOUND || !invocation_is_on(invocation, FLAG_CREATE)))
        return false;
    return paths.local.count > 0 ? load_upload_files(remote, &paths.local, is_new, error)
                                 : run_job(remote, &paths.on_server, is_new, error);
}
