/* tarn history. For one table, it shows the rows that each snapshot added and removed. */
#include "cli/client/client.h"
#include "cli/client/lookup.h"
#include "cli/client/output.h"
#include "cli/terminal/text.h"
#include "tarn/base/text.h"

#define SHOWN_ACTIONS 3

typedef struct {
    OutputList list;
    bool is_of_table;
    int64_t table_id; /* NONE if there are no counts to show */
} HistoryListing;

static const char *show_action(const HistoryListing *history, Arena *arena, const json_t *action)
{
    const char *kind = member_text(action, "kind");
    const char *object = member_text(action, "object");
    Buffer text = {0};

    buffer_add_text(&text, text_equal(kind, "change_columns") ? "change columns" : kind);
    if (!history->is_of_table && !text_equal(object, "table"))
        buffer_printf(&text, " %s", object);
    if (!history->is_of_table && member_is_set(action, "name"))
        buffer_printf(&text, " %s", member_text(action, "name"));
    else if (!history->is_of_table)
        buffer_printf(&text, " #%" PRId64, member_count(action, "id"));
    if (member_is_set(action, "snapshot"))
        buffer_printf(&text, " %s %" PRId64, text_equal(kind, "restore") ? "to" : "snapshot",
                      member_count(action, "snapshot"));
    return buffer_finish(&text, arena);
}

static const char *show_actions(const HistoryListing *history, Arena *arena, const json_t *snapshot)
{
    Buffer text = {0};
    int count = 0;

    MEMBER_EACH (action, snapshot, "actions") {
        if (++count <= SHOWN_ACTIONS)
            buffer_printf(&text, "%s%s", count == 1 ? "" : ", ", show_action(history, arena, action));
    }
    if (count > SHOWN_ACTIONS)
        buffer_printf(&text, " and %d more", count - SHOWN_ACTIONS);
    if (member_is_true(snapshot, "follows_gap"))
        buffer_add_text(&text, count == 0 ? "(expired snapshots)" : " (and expired snapshots)");
    return buffer_finish(&text, arena);
}

/* The author is what the writer claimed, and the caller is who it was. */
static const char *show_writer(Arena *arena, const json_t *snapshot)
{
    if (member_is_set(snapshot, "author") && member_is_set(snapshot, "caller"))
        return arena_printf(arena, "%s (%s)", member_text(snapshot, "author"), member_text(snapshot, "caller"));
    return member_text(snapshot, member_is_set(snapshot, "author") ? "author" : "caller");
}

/* These end files and add others that have many of the same rows, so only the net change means anything. */
static int64_t count_moved_rows(const json_t *snapshot, const json_t *counts)
{
    static const char *const MOVING[] = {"flush", "compact", "restore", "revert", "publish"};

    for (size_t i = 0; i < COUNT_OF(MOVING); i++) {
        if (text_equal(member_text(member_first(snapshot, "actions"), "kind"), MOVING[i]))
            return MIN_OF(member_count(counts, "rows_added"), member_count(counts, "rows_removed"));
    }
    return 0;
}

static const char *show_change(Arena *arena, const json_t *snapshot, const json_t *counts, const char *key)
{
    return arena_printf(arena, "%s%s", member_is_true(counts, "exact") ? "" : "~",
                        terminal_count(arena, member_count(counts, key) - count_moved_rows(snapshot, counts)));
}

static void add_snapshot(HistoryListing *history, Arena *scratch, const json_t *snapshot, const json_t *counts)
{
    JsonWriter *json = history->list.json;
    Grid *grid = &history->list.grid;

    if (json != NULL) {
        json_begin_object(json);
        members_write_all(json, snapshot);
        if (counts != NULL) {
            json_write_key(json, "counts");
            members_write_value(json, counts);
        }
        json_end_object(json);
        return;
    }
    grid_add_bytes(grid, member_show(scratch, snapshot, "id"));
    grid_add(grid, member_time(scratch, snapshot, "time"));
    if (history->table_id != NONE) {
        grid_add(grid, show_change(scratch, snapshot, counts, "rows_added"));
        grid_add(grid, show_change(scratch, snapshot, counts, "rows_removed"));
        grid_add(grid, lookup_show_rows(scratch, counts, "rows"));
    }
    grid_add(grid, show_actions(history, scratch, snapshot));
    grid_add(grid, show_writer(scratch, snapshot));
    grid_add(grid, member_text(snapshot, "message"));
}

static bool add_page(Remote *remote, json_t *page, Arena *scratch, void *context, Error *error)
{
    HistoryListing *history = context;
    json_t *counts = NULL;
    IdList ids = {0};
    int64_t previous;

    MEMBER_EACH (snapshot, page, "snapshots")
        *VECTOR_ADD(scratch, &ids) = member_count(snapshot, "id");
    if (history->table_id != NONE && ids.count > 0) {
        /* The oldest on the page is compared with the one before it. */
        if (!lookup_previous_snapshot(remote, ids.items[ids.count - 1], &previous, error))
            return false;
        if (previous != NONE)
            *VECTOR_ADD(scratch, &ids) = previous;
        if (!lookup_counts(remote, scratch, &(IdList){&history->table_id, 1, 1}, &ids, &counts, error))
            return false;
    }
    MEMBER_EACH (snapshot, page, "snapshots")
        add_snapshot(history, scratch, snapshot,
                     lookup_find_counts(counts, history->table_id, member_count(snapshot, "id")));
    return true;
}

/* A table that has been dropped has a history, but no definition. */
static bool find_table(Remote *remote, const char *name, HistoryListing *history, Error *error)
{
    json_t *table;

    if (!lookup_table(remote, name, TIME_TRAVEL_FLAGS, &table, error))
        return error->code == ERROR_TABLE_NOT_FOUND;
    history->table_id = member_count(table, "id");
    return true;
}

bool client_history(Remote *remote, Error *error)
{
    const char *name = invocation_operand(remote->invocation, 0);
    const char *path =
        remote_query_flags(remote, remote_query(remote, "snapshots?actions=true", "table", name), TIME_TRAVEL_FLAGS);
    HistoryListing history = {.is_of_table = name != NULL, .table_id = NONE};

    if (name != NULL && !find_table(remote, name, &history, error))
        return false;
    history.list = output_begin_list(remote, history.table_id == NONE
                                                 ? ">SNAPSHOT TIME CHANGES AUTHOR MESSAGE"
                                                 : ">SNAPSHOT TIME >ADDED >REMOVED >ROWS CHANGES AUTHOR MESSAGE");
    return remote_each_page(remote, path, "snapshots", invocation_count(remote->invocation, FLAG_LIMIT, INT64_MAX),
                            add_page, &history, error) &&
           output_end_list(&history.list);
}
