/* tarn clone and tarn publish. */
#include "cli/client/client.h"
#include "cli/client/commit.h"
#include "cli/client/confirm.h"
#include "cli/client/lookup.h"

bool client_clone(Remote *remote, Error *error)
{
    const char *original = invocation_operand(remote->invocation, 0);
    const char *clone = invocation_operand(remote->invocation, 1);
    JsonWriter *body = client_begin_commit(remote, "clone_table", NULL);
    json_t *reply;

    json_write_member_text(body, "table", clone);
    json_write_member_text(body, "from", original);
    members_write_flags(body, remote->invocation, TIME_TRAVEL_FLAGS);
    return client_send_commit(remote, body, &reply, error) &&
           output_result(remote, reply,
                         arena_printf(remote->arena, "Cloned %s as %s, in snapshot %" PRId64 ".", original, clone,
                                      member_snapshot(reply)));
}

static void add_ids(Arena *arena, const json_t *parent, const char *key, IdList *ids)
{
    MEMBER_EACH (column, parent, key) {
        *VECTOR_ADD(arena, ids) = member_count(column, "id");
        add_ids(arena, column, "children", ids);
    }
}

/* A clone begins with its original's column ids. */
static void say_columns(Remote *remote, TextList *lines, const json_t *table, const json_t *other, const char *fate)
{
    IdList ids = {0};

    add_ids(remote->arena, other, "columns", &ids);
    ids_sort(&ids);
    confirm_say_columns(remote, lines, table, &ids, fate);
}

static bool count_rows(Remote *remote, const json_t *table, const char **rows, Error *error)
{
    json_t *counts;

    if (!lookup_table_counts(remote, member_count(table, "id"), NONE, member_snapshot(table), &counts, error))
        return false;
    *rows = terminal_amount(remote->arena, member_count(counts, "rows"), "row");
    return true;
}

/* The context keeps the clone's definition as it was first shown. The server itself refuses if the original changes. */
static bool preview_publishing(Remote *remote, void *context, TextList *lines, Error *error)
{
    json_t **shown = context;
    const char *rows_now;
    const char *rows_after;
    json_t *clone;
    json_t *table;

    if (!lookup_table(remote, invocation_operand(remote->invocation, 0), 0, &clone, error) ||
        !lookup_table(remote, invocation_operand(remote->invocation, 1), 0, &table, error) ||
        !count_rows(remote, clone, &rows_after, error) || !count_rows(remote, table, &rows_now, error))
        return false;
    *shown = *shown == NULL ? clone : *shown;
    confirm_say(remote, lines, "The %s of %s will be replaced by the %s of %s.", rows_now, member_text(table, "table"),
                rows_after, member_text(clone, "table"));
    say_columns(remote, lines, table, clone, "dropped");
    say_columns(remote, lines, clone, table, "added");
    if (invocation_is_on(remote->invocation, FLAG_DROP))
        confirm_say(remote, lines, "%s will be dropped.", member_text(clone, "table"));
    return true;
}

bool client_publish(Remote *remote, Error *error)
{
    const char *clone = invocation_operand(remote->invocation, 0);
    const char *table = invocation_operand(remote->invocation, 1);
    bool drops = invocation_is_on(remote->invocation, FLAG_DROP);
    json_t *shown = NULL;
    json_t *reply;

    if (!confirm_removal(remote, preview_publishing, &shown, error))
        return false;
    JsonWriter *body = client_begin_commit(remote, "publish_table", shown);

    json_write_member_text(body, "table", table);
    json_write_member_text(body, "from", clone);
    if (drops) {
        client_next_operation(body, "drop_table");
        json_write_member_text(body, "table", clone);
    }
    return client_send_commit(remote, body, &reply, error) &&
           output_result(remote, reply,
                         arena_printf(remote->arena, "Published %s as %s%s, at snapshot %" PRId64 ".", clone, table,
                                      drops ? " and dropped the clone" : "", member_snapshot(reply)));
}
