/* A job's state and result, for people. */
#include <string.h>

#include "cli/usage/wording.h"
#include "job.h"
#include "tarn/base/text.h"

#define SHOWN_BAD_ROWS 20
#define SHOWN_ROW_WIDTH 200

static void print_counts(Arena *arena, const json_t *result)
{
    const char *key;
    json_t *value;
    bool printed = false;

    json_object_foreach ((json_t *)result, key, value) {
        char *name = arena_copy_text(arena, key);

        if (json_integer_value(value) == 0)
            continue;
        for (char *at = strchr(name, '_'); at != NULL; at = strchr(at, '_'))
            *at = ' ';
        terminal_line(stdout, "  %-22s %s", name,
                      text_equal(key, "snapshot") ? member_show(arena, result, key).data
                                                  : terminal_count(arena, json_integer_value(value)));
        printed = true;
    }
    if (json_is_object(result) && !printed)
        terminal_line(stdout, "  every count is 0");
}

void client_print_reasons(const json_t *result, const char *key, const char *heading)
{
    MEMBER_EACH (note, result, key)
        terminal_line(stdout, "%s%s%s: %s", heading, member_is_set(note, "table") ? " in " : "",
                      member_text(note, "table"), member_text(note, "reason"));
}

static void print_findings(const json_t *result)
{
    MEMBER_EACH (finding, result, "findings") {
        terminal_line(stdout, "%s%s%s: %s", member_text(finding, "kind"), member_is_set(finding, "table") ? " in " : "",
                      member_text(finding, "table"), member_text(finding, "message"));
        if (member_is_set(finding, "path"))
            terminal_line(stdout, "  file: %s", member_text(finding, "path"));
        terminal_line(stdout, "  to do: %s", member_text(finding, "advice"));
    }
}

void client_print_bad_rows(const Remote *remote, const json_t *result, const char *path)
{
    Arena *arena = remote->arena;
    int64_t shown = 0;

    MEMBER_EACH (row, result, "bad_rows") {
        if (shown == SHOWN_BAD_ROWS)
            break;
        shown++;
        terminal_line(stdout, "Left out line %" PRId64 " of %s%s%s: %s", member_count(row, "line"),
                      path != NULL ? path : member_text(row, "path"),
                      member_is_set(row, "column") ? ", for column " : "", member_text(row, "column"),
                      wording_name_flags(arena, member_text(row, "message"), READING_FLAGS));
        if (member_is_set(row, "row"))
            terminal_line(
                stdout, "  %s",
                terminal_shorten(arena, terminal_escape(arena, member_show(arena, row, "row")), SHOWN_ROW_WIDTH));
    }
    if (member_count(result, "bad_row_count") > shown)
        terminal_line(stdout, "Left out %s more.",
                      terminal_amount(arena, member_count(result, "bad_row_count") - shown, "row"));
}

const char *client_job_scope(Arena *arena, const json_t *job)
{
    const char *name = member_is_set(job, "table") ? member_text(job, "table")
                       : member_is_set(job, "table_id")
                           ? arena_printf(arena, "table %" PRId64, member_count(job, "table_id"))
                           : "the lake";

    if (member_is_true(job, "table_dropped"))
        return arena_printf(arena, "%s (dropped)", name);
    return member_is_set(job, "former_table")
               ? arena_printf(arena, "%s (then %s)", name, member_text(job, "former_table"))
               : name;
}

static void print_unlisted(Arena *arena, const json_t *result, const char *list, const char *count, const char *noun)
{
    int64_t rest = member_count(result, count) - (int64_t)json_array_size(json_object_get(result, list));

    if (rest > 0)
        terminal_line(stdout, "Not listed: %s.", terminal_amount(arena, rest, noun));
}

void client_print_job(const Remote *remote, const json_t *job)
{
    const json_t *result = json_object_get(job, "result");

    if (output_json(remote, job))
        return;
    terminal_line(stdout, "Job %" PRId64 ", %s%s of %s: %s", member_count(job, "id"),
                  member_is_true(job, "dry_run") ? "a dry run of " : "", member_text(job, "type"),
                  client_job_scope(remote->arena, job), member_text(job, "state"));
    print_counts(remote->arena, result);
    if (member_is_true(job, "dry_run")) {
        MEMBER_EACH (file, result, "files")
            terminal_line(stdout, "would remove %s", member_text(file, "path"));
        print_unlisted(remote->arena, result, "files", "files_removed", "more file");
    }
    print_findings(result);
    print_unlisted(remote->arena, result, "findings", "finding_count", "more finding");
    client_print_bad_rows(remote, result, NULL);
    client_print_reasons(result, "iceberg_refusals", "refused to Iceberg readers");
    client_print_reasons(result, "skipped", "skipped");
    print_unlisted(remote->arena, result, "skipped", "skipped_count", "more skipped item");
    client_print_reasons(result, "failures", "failed");
    print_unlisted(remote->arena, result, "failures", "failure_count", "more failure");
    /* The other commands end with it. */
    if (member_is_set(job, "error") && text_equal(remote->invocation->command->verb, "show"))
        terminal_line(stdout, "error: %s", member_text(job, "error"));
}
