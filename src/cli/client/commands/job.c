/* tarn job list, show, wait and cancel. */
#include "job.h"

#include "cli/client/client.h"
#include "cli/terminal/progress.h"
#include "tarn/base/text.h"

#define FIRST_PAUSE_MICROS 10000
#define LONGEST_PAUSE_MICROS 500000

JsonWriter *client_begin_job(const Remote *remote, const char *type, const char *table)
{
    JsonWriter *body = output_new_json(remote->arena);

    json_begin_object(body);
    json_write_member_text(body, "type", type);
    json_write_optional_text(body, "table", table);
    return body;
}

bool client_queue_job(Remote *remote, JsonWriter *body, json_t **job, Error *error)
{
    json_end_object(body);
    if (remote_write(remote, "POST", "jobs", buffer_text(body->out), job, error))
        return true;
    return remote->failure == EXIT_UNKNOWN_OUTCOME && error_hint(error, "tarn job list shows whether it was queued");
}

static bool has_ended(const json_t *job)
{
    return !text_equal(member_text(job, "state"), "queued") && !text_equal(member_text(job, "state"), "running");
}

static void draw_progress(Arena *arena, const json_t *job)
{
    const json_t *progress = json_object_get(job, "progress");
    const char *text =
        arena_printf(arena, "job %" PRId64 ", %s: %s", member_count(job, "id"), member_text(job, "type"),
                     member_is_set(progress, "phase") ? member_text(progress, "phase") : member_text(job, "state"));

    if (member_is_set(progress, "total"))
        text = arena_printf(arena, "%s, %" PRId64 " of %" PRId64, text, member_count(progress, "done"),
                            member_count(progress, "total"));
    else if (member_count(progress, "done") > 0)
        text = arena_printf(arena, "%s, %" PRId64 " so far", text, member_count(progress, "done"));
    progress_draw(text);
}

static bool poll_job(Remote *remote, Arena *scratch, const char *path, json_t **job, Error *error)
{
    RemoteRequest request = {.method = "GET", .path = path, .arena = scratch};
    RemoteReply reply = {0};

    for (int64_t pause = FIRST_PAUSE_MICROS; reply.json == NULL || !has_ended(reply.json);
         pause = MIN_OF(pause + pause / 2, LONGEST_PAUSE_MICROS)) {
        if (reply.json != NULL && progress_is_due())
            draw_progress(scratch, reply.json);
        (void)interrupt_sleep(pause);
        arena_reset(scratch);
        if (!remote_send(remote, &request, &reply, error))
            return false;
    }
    return json_parse(remote->arena, json_quote_wide_integers(scratch, reply.body), SIZE_MAX, job, error);
}

bool client_await_job(Remote *remote, json_t **job, Error *error)
{
    int64_t id = member_count(*job, "id");

    if (has_ended(*job))
        return true;
    Arena *scratch = arena_new();
    bool is_known = poll_job(remote, scratch, arena_printf(remote->arena, "jobs/%" PRId64, id), job, error);

    arena_free(scratch);
    if (is_known)
        return true;
    if (remote->failure == EXIT_INTERRUPTED) {
        error_fill(error, ERROR_UNAVAILABLE, "interrupted, but job %" PRId64 " goes on in the server", id);
    } else {
        error_prefix_message(error, "job %" PRId64 " may still be running", id);
        remote->failure = EXIT_UNKNOWN_OUTCOME;
    }
    return error_hint(error, "tarn job wait %" PRId64 " follows it, and tarn job cancel %" PRId64 " stops it", id, id);
}

bool client_judge_job(Remote *remote, const json_t *job, Error *error)
{
    int64_t findings = member_count(json_object_get(job, "result"), "finding_count");
    int64_t id = member_count(job, "id");

    if (text_equal(member_text(job, "state"), "cancelled"))
        return remote_fail(remote, EXIT_JOB_FAILED, error, "job %" PRId64 " was cancelled", id);
    if (!text_equal(member_text(job, "state"), "done"))
        return remote_fail(remote, EXIT_JOB_FAILED, error, "job %" PRId64 " failed: %s", id, member_text(job, "error"));
    return findings == 0 || remote_fail(remote, EXIT_FINDINGS, error, "the check has %s",
                                        terminal_amount(remote->arena, findings, "finding"));
}

bool client_print_job_id(const Remote *remote, const json_t *job)
{
    return output_result(remote, job, member_show(remote->arena, job, "id").data);
}

static const char *show_state(Arena *arena, const json_t *job)
{
    static const char *const TROUBLES[][2] = {
        {"finding_count", "finding"}, {"failure_count", "failure"}, {"bad_row_count", "bad row"}};
    const char *text = member_text(job, "state");

    for (size_t i = 0; i < COUNT_OF(TROUBLES); i++) {
        int64_t count = member_count(json_object_get(job, "counts"), TROUBLES[i][0]);

        if (count > 0)
            text = arena_printf(arena, "%s, %s", text, terminal_amount(arena, count, TROUBLES[i][1]));
    }
    return text;
}

static bool add_page(Remote *remote, json_t *page, Arena *scratch, void *context, Error *error)
{
    OutputList *list = context;

    (void)remote, (void)error;
    MEMBER_EACH (job, page, "jobs") {
        if (output_add_json(list, job))
            continue;
        grid_add_bytes(&list->grid, member_show(scratch, job, "id"));
        grid_add(&list->grid, arena_printf(scratch, "%s%s", member_text(job, "type"),
                                           member_is_true(job, "dry_run") ? " (dry run)" : ""));
        grid_add(&list->grid, client_job_scope(scratch, job));
        grid_add(&list->grid, show_state(scratch, job));
        grid_add(&list->grid, member_time(scratch, job, "created_at"));
        grid_add(&list->grid, member_is_true(job, "scheduled") ? "the scheduler" : member_text(job, "requested_by"));
    }
    return true;
}

bool client_job_list(Remote *remote, Error *error)
{
    const char *path = remote_query(remote, "jobs", "table", invocation_operand(remote->invocation, 0));
    OutputList list = output_begin_list(remote, ">ID TYPE TABLE STATE QUEUED BY");

    return remote_each_page(remote, path, "jobs", invocation_count(remote->invocation, FLAG_LIMIT, INT64_MAX), add_page,
                            &list, error) &&
           output_end_list(&list);
}

static const char *job_path(const Remote *remote)
{
    return remote_path(remote, "jobs", invocation_operand(remote->invocation, 0));
}

bool client_job_show(Remote *remote, Error *error)
{
    json_t *job;

    if (!remote_get(remote, job_path(remote), &job, error))
        return false;
    client_print_job(remote, job);
    return true;
}

bool client_job_wait(Remote *remote, Error *error)
{
    json_t *job;

    if (!remote_get(remote, job_path(remote), &job, error) || !client_await_job(remote, &job, error))
        return false;
    client_print_job(remote, job);
    return client_judge_job(remote, job, error);
}

bool client_job_cancel(Remote *remote, Error *error)
{
    json_t *job;

    if (!remote_write(remote, "DELETE", job_path(remote), NULL, &job, error))
        return false;
    return output_result(remote, job,
                         arena_printf(remote->arena, "Job %" PRId64 " is %s%s.", member_count(job, "id"),
                                      member_text(job, "state"),
                                      has_ended(job) ? "" : ", and will stop after its current step"));
}
