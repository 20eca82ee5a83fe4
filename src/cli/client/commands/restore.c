/* tarn restore, of a table, and tarn revert. */
#include "cli/client/client.h"
#include "cli/client/commit.h"
#include "cli/client/confirm.h"
#include "cli/client/lookup.h"

typedef struct {
    json_t *target; /* the snapshot to go back to, or to take back */
    json_t *shown;  /* the table's definition as it was first shown; NULL if it was not */
} Undoing;

static void say_lost_columns(Remote *remote, TextList *lines, const json_t *table, int64_t target)
{
    IdList kept = {0};

    MEMBER_EACH (past, json_object_get(table, "history"), "columns") {
        if (member_count(past, "begin_snapshot") <= target &&
            (!member_is_set(past, "end_snapshot") || member_count(past, "end_snapshot") > target))
            *VECTOR_ADD(remote->arena, &kept) = member_count(past, "id");
    }
    ids_sort(&kept);
    confirm_say_columns(remote, lines, table, &kept, "dropped");
}

static bool existed_at(const json_t *table, int64_t snapshot)
{
    MEMBER_EACH (name, json_object_get(table, "history"), "names") {
        if (member_count(name, "begin_snapshot") <= snapshot)
            return true;
    }
    return false;
}

static bool preview_restoring(Remote *remote, void *context, TextList *lines, Error *error)
{
    Arena *arena = remote->arena;
    Undoing *undoing = context;
    int64_t target = member_count(undoing->target, "id");
    const char *path = remote_path(remote, "tables", invocation_operand(remote->invocation, 0));
    json_t *table;
    json_t *then;
    json_t *now;

    /* Bringing back a dropped table removes nothing. */
    if (!remote_get(remote, remote_query(remote, path, "history", "true"), &table, error))
        return error->code == ERROR_TABLE_NOT_FOUND;
    if (!existed_at(table, target))
        return error_set(error, ERROR_TABLE_NOT_FOUND, "the present %s did not exist at snapshot %" PRId64,
                         member_text(table, "table"), target);
    if (!lookup_table_counts(remote, member_count(table, "id"), NONE, target, &then, error) ||
        !lookup_table_counts(remote, member_count(table, "id"), target, member_snapshot(table), &now, error))
        return false;
    undoing->shown = undoing->shown == NULL ? table : undoing->shown;
    confirm_say(remote, lines, "%s will go back to snapshot %" PRId64 ", of %s.", member_text(table, "table"), target,
                member_time(arena, undoing->target, "time"));
    confirm_say(remote, lines, "It has %s now, and will have %s.",
                terminal_amount(arena, member_count(now, "rows"), "row"), lookup_show_rows(arena, then, "rows"));
    if (member_snapshot(table) > target)
        confirm_say(remote, lines, "This takes back all that has happened to its rows since: %s added, %s removed.",
                    lookup_show_rows(arena, now, "rows_added"), lookup_show_rows(arena, now, "rows_removed"));
    say_lost_columns(remote, lines, table, target);
    return true;
}

bool client_restore(Remote *remote, Error *error)
{
    const char *name = invocation_operand(remote->invocation, 0);
    Undoing undoing = {0};
    json_t *reply;

    if (!lookup_snapshot(remote, &undoing.target, error) ||
        !confirm_removal(remote, preview_restoring, &undoing, error))
        return false;
    JsonWriter *body = client_begin_commit(remote, "restore_table", undoing.shown);

    json_write_member_text(body, "table", name);
    client_write_snapshot(remote, body, "to_snapshot", undoing.target);
    return client_send_commit(remote, body, &reply, error) &&
           output_result(remote, reply,
                         arena_printf(remote->arena,
                                      "At snapshot %" PRId64 ", %s is as it was at snapshot %" PRId64 ".",
                                      member_snapshot(reply), name, member_count(undoing.target, "id")));
}

/* Only the snapshot's own figures are shown, so later loads do not get in the way. */
static bool preview_reverting(Remote *remote, void *context, TextList *lines, Error *error)
{
    Arena *arena = remote->arena;
    Undoing *undoing = context;
    int64_t target = member_count(undoing->target, "id");
    int64_t previous;
    json_t *counts;

    if (!lookup_table(remote, invocation_operand(remote->invocation, 0), 0, &undoing->shown, error) ||
        !lookup_previous_snapshot(remote, target, &previous, error) ||
        !lookup_table_counts(remote, member_count(undoing->shown, "id"), previous, target, &counts, error))
        return false;
    confirm_say(remote, lines, "Snapshot %" PRId64 ", of %s, will be taken back in %s.", target,
                member_time(arena, undoing->target, "time"), member_text(undoing->shown, "table"));
    if (member_text(undoing->target, "message")[0] != '\0')
        confirm_say(remote, lines, "Its message is: %s", member_text(undoing->target, "message"));
    confirm_say(remote, lines, "The %s that it added will go, and the %s that it removed will come back.",
                terminal_amount(arena, member_count(counts, "rows_added"), "row"),
                terminal_amount(arena, member_count(counts, "rows_removed"), "row"));
    return true;
}

bool client_revert(Remote *remote, Error *error)
{
    const char *name = invocation_operand(remote->invocation, 0);
    const char *snapshot = invocation_operand(remote->invocation, 1);
    Undoing undoing = {0};
    json_t *reply;

    if (!remote_get(remote, remote_path(remote, "snapshots", snapshot), &undoing.target, error) ||
        !confirm_removal(remote, preview_reverting, &undoing, error))
        return false;
    JsonWriter *body = client_begin_commit(remote, "revert_snapshot", NULL);

    if (undoing.shown != NULL)
        client_write_table(body, undoing.shown);
    else
        json_write_member_text(body, "table", name);
    client_write_snapshot(remote, body, "snapshot", undoing.target);
    return client_send_commit(remote, body, &reply, error) &&
           output_result(remote, reply,
                         arena_printf(remote->arena,
                                      "At snapshot %" PRId64 ", %s is without the changes of snapshot %s.",
                                      member_snapshot(reply), name, snapshot));
}
