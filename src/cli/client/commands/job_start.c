/* tarn job flush, compact, expire, cleanup, orphans and check. */
#include "cli/client/client.h"
#include "cli/client/confirm.h"
#include "job.h"
#include "tarn/base/text.h"

#define SHOWN_FILES 10

static bool queue(Remote *remote, const RemovingJob *request, bool is_dry_run, json_t **job, Error *error)
{
    JsonWriter *body = client_begin_job(remote, request->type, request->table);

    json_write_optional_int(body, "table_id", request->table_id);
    json_write_optional_text(body, "older_than", request->older_than);
    json_write_optional_int(body, "max_removals", request->max_removals);
    if (request->purge)
        json_write_member_bool(body, "purge", true);
    if (is_dry_run)
        json_write_member_bool(body, "dry_run", true);
    return client_queue_job(remote, body, job, error);
}

static void say_files(Remote *remote, TextList *lines, const json_t *result)
{
    int64_t count = member_count(result, "files_removed");
    TextList paths = {0};

    confirm_say(remote, lines, "%s will be removed for good%s", terminal_amount(remote->arena, count, "file"),
                count == 0            ? "."
                : count > SHOWN_FILES ? ", among them:"
                                      : ":");
    MEMBER_EACH (file, result, "files")
        *VECTOR_ADD(remote->arena, &paths) = member_text(file, "path");
    texts_sort(&paths);
    for (size_t i = 0; i < paths.count && i < SHOWN_FILES; i++)
        confirm_say(remote, lines, "  %s", paths.items[i]);
}

bool client_preview_job(Remote *remote, void *removing_job, TextList *lines, Error *error)
{
    Arena *arena = remote->arena;
    RemovingJob *request = removing_job;
    json_t *job;

    if (!queue(remote, request, true, &job, error) || !client_await_job(remote, &job, error) ||
        !client_judge_job(remote, job, error))
        return error_context(error, "nothing was changed by the dry run");
    const json_t *result = json_object_get(job, "result");

    if (member_is_set(job, "table_id"))
        request->table_id = member_count(job, "table_id");
    if (member_is_set(job, "older_than"))
        request->older_than = member_text(job, "older_than");
    if (request->purge) {
        confirm_say(remote, lines, "%s will be rewritten, and no new file will have a deleted row.",
                    terminal_amount(arena, member_count(result, "files_read"), "file"));
        confirm_say(remote, lines, "Inlined rows are flushed first, which may add to that.");
    } else if (text_equal(request->type, "expire")) {
        confirm_say(remote, lines, "%s from before %s will expire, and can never be read again.",
                    terminal_amount(arena, member_count(result, "snapshots_expired"), "snapshot"),
                    member_time(arena, job, "older_than"));
        confirm_say(remote, lines, "%s will then be left for clean-up.",
                    terminal_amount(arena, member_count(result, "files_expired"), "file"));
    } else {
        say_files(remote, lines, result);
    }
    request->shown_files = member_count(result, "files_removed");
    return true;
}

bool client_job_start(Remote *remote, Error *error)
{
    const Invocation *invocation = remote->invocation;
    bool is_dry_run = invocation_is_on(invocation, FLAG_DRY_RUN);
    RemovingJob request = {.type = invocation->command->verb,
                           .table = invocation_operand(invocation, 0),
                           .table_id = NONE,
                           .older_than = invocation_text(invocation, FLAG_OLDER_THAN),
                           .max_removals = invocation_count(invocation, FLAG_MAX_REMOVALS, NONE),
                           .purge = invocation_is_on(invocation, FLAG_PURGE),
                           .shown_files = NONE};
    bool removes = request.purge || (invocation->command->flags & FLAG_BIT(FLAG_OLDER_THAN)) != 0;
    json_t *job;

    if (removes && !is_dry_run && !confirm_removal(remote, client_preview_job, &request, error))
        return false;
    if (request.shown_files != NONE && (invocation->command->flags & FLAG_BIT(FLAG_MAX_REMOVALS)))
        request.max_removals = request.shown_files;
    if (!queue(remote, &request, is_dry_run, &job, error))
        return false;
    if (!invocation_is_on(invocation, FLAG_WAIT))
        return client_print_job_id(remote, job);
    if (!client_await_job(remote, &job, error))
        return false;
    client_print_job(remote, job);
    return client_judge_job(remote, job, error);
}
