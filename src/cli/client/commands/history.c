/* tarn history. For one table, it shows the rows that each snapshot added and removed. */
#include <stdlib.h>

#include "cli/client/client.h"
#include "cli/client/lookup.h"
#include "cli/client/output.h"
#include "tarn/base/text.h"

#define SHOWN_CHANGES 2

typedef struct {
    int64_t id;
    const char *name;
} NamedTable;

typedef struct {
    OutputList list;
    json_t *table;            /* its definition with its past names, or NULL */
    int64_t table_id;         /* NONE if there are no counts to show */
    VECTOR(NamedTable) names; /* for the lake's history, by id */
} HistoryListing;

/* A change has the name of what was created, and the id of anything else. */
static bool is_of_table(const HistoryListing *history, const json_t *change, int64_t snapshot)
{
    if (member_is_set(change, "id"))
        return member_count(change, "id") == history->table_id;
    MEMBER_EACH (name, json_object_get(history->table, "history"), "names") {
        if (member_count(name, "begin_snapshot") == snapshot)
            return text_equal(member_text(change, "kind"), "created_table");
    }
    return false;
}

static const char *show_change(const HistoryListing *history, Arena *arena, const json_t *change)
{
    const char *kind = member_text(change, "kind");
    size_t count;

    if (history->table != NULL)
        return kind;
    if (!member_is_set(change, "id"))
        return arena_printf(arena, "%s %s%s%s", kind, member_text(change, "schema"),
                            member_is_set(change, "schema") && member_is_set(change, "name") ? "." : "",
                            member_text(change, "name"));
    const NamedTable *table = RUN_OF(&history->names, id, member_count(change, "id"), &count);

    return table != NULL ? arena_printf(arena, "%s %s", kind, table->name)
                         : arena_printf(arena, "%s #%" PRId64, kind, member_count(change, "id"));
}

static const char *show_changes(const HistoryListing *history, Arena *arena, const json_t *snapshot)
{
    const char *last = NULL;
    Buffer text = {0};
    int count = 0;

    MEMBER_EACH (change, snapshot, "changes") {
        if (history->table != NULL && !is_of_table(history, change, member_count(snapshot, "id")))
            continue;
        const char *shown = show_change(history, arena, change);

        if (!text_equal(shown, last) && ++count <= SHOWN_CHANGES)
            buffer_printf(&text, "%s%s", count == 1 ? "" : ", ", shown);
        last = shown;
    }
    if (count > SHOWN_CHANGES)
        buffer_printf(&text, " and %d more", count - SHOWN_CHANGES);
    return buffer_finish(&text, arena);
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
        grid_add(grid, lookup_show_rows(scratch, counts, "rows_added"));
        grid_add(grid, lookup_show_rows(scratch, counts, "rows_removed"));
        grid_add(grid, lookup_show_rows(scratch, counts, "rows"));
    }
    grid_add(grid, show_changes(history, scratch, snapshot));
    grid_add(grid, member_text(snapshot, "author"));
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

static int compare_ids(const void *a, const void *b)
{
    int64_t left = ((const NamedTable *)a)->id;
    int64_t right = ((const NamedTable *)b)->id;

    return (left > right) - (left < right);
}

static bool find_names(Remote *remote, HistoryListing *history, Error *error)
{
    JsonList tables;

    if (!remote_list(remote, remote_query_flags(remote, "tables", TIME_TRAVEL_FLAGS), "tables", &tables, error))
        return false;
    VECTOR_EACH (table, &tables)
        *VECTOR_ADD(remote->arena, &history->names) =
            (NamedTable){member_count(*table, "id"), member_text(*table, "table")};
    if (history->names.count > 0)
        qsort(history->names.items, history->names.count, sizeof(NamedTable), compare_ids);
    return true;
}

/* A table that has been dropped has a history, but no definition. */
static bool find_table(Remote *remote, const char *name, HistoryListing *history, Error *error)
{
    const char *path = remote_query(remote, remote_path(remote, "tables", name), "history", "true");
    json_t *table;

    if (!remote_get(remote, remote_query_flags(remote, path, TIME_TRAVEL_FLAGS), &table, error))
        return error->code == ERROR_TABLE_NOT_FOUND;
    history->table = table;
    history->table_id = member_count(table, "id");
    return true;
}

bool client_history(Remote *remote, Error *error)
{
    const char *name = invocation_operand(remote->invocation, 0);
    const char *path = remote_query_flags(remote, remote_query(remote, "snapshots", "table", name), TIME_TRAVEL_FLAGS);
    HistoryListing history = {.table_id = NONE};

    if (name != NULL ? !find_table(remote, name, &history, error)
                     : !remote->prints_json && !find_names(remote, &history, error))
        return false;
    history.list = output_begin_list(remote, history.table_id == NONE
                                                 ? ">SNAPSHOT TIME CHANGES AUTHOR MESSAGE"
                                                 : ">SNAPSHOT TIME >ADDED >REMOVED >ROWS CHANGES AUTHOR MESSAGE");
    return remote_each_page(remote, path, "snapshots", invocation_count(remote->invocation, FLAG_LIMIT, INT64_MAX),
                            add_page, &history, error) &&
           output_end_list(&history.list);
}
