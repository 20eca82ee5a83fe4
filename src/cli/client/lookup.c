#include "lookup.h"

#include "cli/remote/members.h"
#include "cli/terminal/text.h"

bool lookup_table(Remote *remote, const char *name, FlagSet time_travel, json_t **table, Error *error)
{
    return remote_get(remote, remote_query_flags(remote, remote_path(remote, "tables", name), time_travel), table,
                      error);
}

bool lookup_snapshot(Remote *remote, json_t **snapshot, Error *error)
{
    json_t *page;

    /* Unlike the history, this names the snapshot even to a caller who may see none of its changes. */
    if (!remote_get(remote, remote_query_flags(remote, "schemas?limit=1", TIME_TRAVEL_FLAGS), &page, error))
        return false;
    *snapshot = json_object_get(page, "snapshot");
    return true;
}

bool lookup_previous_snapshot(Remote *remote, int64_t snapshot, int64_t *previous, Error *error)
{
    json_t *page;

    if (!remote_get(remote, arena_printf(remote->arena, "snapshots?limit=2&snapshot=%" PRId64, snapshot), &page, error))
        return false;
    *previous = NONE;
    MEMBER_EACH (found, page, "snapshots") {
        if (member_count(found, "id") < snapshot)
            *previous = MAX_OF(*previous, member_count(found, "id"));
    }
    return true;
}

static const char *join_ids(Arena *arena, const IdList *ids)
{
    Buffer text = {0};

    VECTOR_EACH (id, ids)
        buffer_printf(&text, "%s%" PRId64, text.size == 0 ? "" : ",", *id);
    return buffer_finish(&text, arena);
}

bool lookup_counts(Remote *remote, Arena *arena, const IdList *tables, const IdList *snapshots, json_t **reply,
                   Error *error)
{
    RemoteRequest request = {.method = "GET",
                             .path = arena_printf(arena, "counts?table_ids=%s&snapshots=%s", join_ids(arena, tables),
                                                  join_ids(arena, snapshots)),
                             .arena = arena};
    RemoteReply counted = {0};
    bool is_known = tables->count == 0 || snapshots->count == 0 || remote_send(remote, &request, &counted, error);

    *reply = counted.json;
    return is_known;
}

json_t *lookup_find_counts(const json_t *reply, int64_t table, int64_t snapshot)
{
    MEMBER_EACH (counted, reply, "tables") {
        if (member_count(counted, "id") != table)
            continue;
        MEMBER_EACH (counts, counted, "counts") {
            if (member_snapshot(counts) == snapshot)
                return counts;
        }
    }
    return NULL;
}

bool lookup_table_counts(Remote *remote, int64_t table, int64_t since, int64_t snapshot, json_t **counts, Error *error)
{
    int64_t ids[] = {snapshot, since};
    json_t *reply;

    if (!lookup_counts(remote, remote->arena, &(IdList){&table, 1, 1}, &(IdList){ids, since == NONE ? 1 : 2, 2}, &reply,
                       error))
        return false;
    *counts = lookup_find_counts(reply, table, snapshot);
    return true;
}

const char *lookup_show_rows(Arena *arena, const json_t *counts, const char *key)
{
    return arena_printf(arena, "%s%s", member_is_true(counts, "exact") ? "" : "~",
                        terminal_count(arena, member_count(counts, key)));
}
