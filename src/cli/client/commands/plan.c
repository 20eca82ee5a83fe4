/* tarn plan. */
#include "cli/client/client.h"
#include "cli/client/lookup.h"
#include "cli/client/output.h"

/* Parsing a plan takes about 2 KB for each file. */
#define LISTED_FILES_LIMIT 100000

static int64_t count_deletes(const json_t *file)
{
    int64_t count = member_count(json_object_get(file, "delete_file"), "delete_count") +
                    (int64_t)json_array_size(json_object_get(file, "deleted_positions"));

    MEMBER_EACH (more, file, "more_delete_files")
        count += member_count(more, "delete_count");
    return count;
}

static const char *show_count(Arena *arena, int64_t count, bool is_upper_bound)
{
    return arena_printf(arena, "%s%s", is_upper_bound ? "at most " : "", terminal_count(arena, count));
}

static void print_plan(Arena *arena, const json_t *plan)
{
    const json_t *scan = member_first(plan, "scans");
    const json_t *summary = json_object_get(scan, "summary");
    bool is_partial = member_is_true(summary, "partial");
    int64_t rows = member_count(summary, "records_planned") - member_count(summary, "deletes_planned");
    Grid grid = grid_new(arena, ">ROWS >DELETED >SIZE FILE");

    MEMBER_EACH (file, scan, "files") {
        grid_add(&grid, show_count(arena, member_count(file, "record_count"), member_is_true(file, "partial")));
        grid_add(&grid, show_count(arena, count_deletes(file), is_partial && member_is_set(file, "delete_file")));
        grid_add(&grid, terminal_size(arena, member_count(file, "file_size_bytes")));
        grid_add(&grid, member_text(file, "path"));
    }
    if (grid.cells.count > 0)
        grid_print(&grid);
    terminal_line(stdout, "At snapshot %" PRId64 ", a query reads %s of %s (%s%s, %s) and %s.", member_snapshot(plan),
                  terminal_count(arena, member_count(summary, "files_planned")),
                  terminal_amount(arena, member_count(summary, "files_total"), "file"), is_partial ? "at most " : "",
                  terminal_amount(arena, MAX_OF(rows, 0), "row"),
                  terminal_size(arena, member_count(summary, "bytes_planned")),
                  terminal_amount(arena, member_count(summary, "inlined_rows"), "inlined row"));
    MEMBER_EACH (warning, scan, "warnings") {
        if (json_is_string(warning))
            terminal_line(stderr, "warning: %s", json_string_value(warning));
    }
}

static bool explain_upper_bound(Remote *remote, const json_t *plan, Error *error)
{
    int64_t table_id = member_count(member_first(plan, "scans"), "table_id");
    json_t *counts;

    if (!lookup_table_counts(remote, table_id, NONE, member_snapshot(plan), &counts, error))
        return false;
    terminal_line(stdout,
                  "Some of these files also hold rows or deletes of later snapshots. Rows of the table then: %s.",
                  lookup_show_rows(remote->arena, counts, "rows"));
    return true;
}

static bool request_plan(Remote *remote, bool is_summary, RemoteReply *reply, Error *error)
{
    JsonWriter *body = output_new_json(remote->arena);

    json_begin_object(body);
    members_write_flags(body, remote->invocation, TIME_TRAVEL_FLAGS);
    json_begin_member_array(body, "scans");
    json_begin_object(body);
    json_write_member_text(body, "table", invocation_operand(remote->invocation, 0));
    members_write_flags(body, remote->invocation, FLAG_BIT(FLAG_FILTER));
    json_write_member_bool(body, "summary_only", is_summary);
    json_end_object(body);
    json_end_array(body);
    json_end_object(body);
    RemoteRequest request = {.method = "POST",
                             .path = "plan",
                             .body = buffer_text(body->out),
                             .wants_text = !is_summary && remote->prints_json};

    return remote_send(remote, &request, reply, error);
}

bool client_plan(Remote *remote, Error *error)
{
    RemoteReply reply;

    if (!request_plan(remote, true, &reply, error))
        return false;
    const json_t *summary = json_object_get(member_first(reply.json, "scans"), "summary");

    if (!remote->prints_json && member_count(summary, "files_planned") > LISTED_FILES_LIMIT)
        terminal_line(stderr, "There are too many files for a table; --format json lists them all.");
    else if (!request_plan(remote, false, &reply, error))
        return false;
    if (remote->prints_json)
        terminal_json(reply.body);
    else
        print_plan(remote->arena, reply.json);
    return remote->prints_json || !member_is_true(summary, "partial") || explain_upper_bound(remote, reply.json, error);
}
