/* tarn head. */
#include "cli/client/client.h"
#include "cli/client/output.h"
#include "tarn/base/text.h"

#define DEFAULT_ROWS "10"

static bool is_number(const char *type)
{
    return (text_starts_with(type, "int") && !text_equal(type, "interval")) || text_starts_with(type, "uint") ||
           text_starts_with(type, "float") || text_starts_with(type, "decimal");
}

static void print_rows(Arena *arena, const json_t *reply)
{
    Grid grid = grid_new(arena, NULL);

    MEMBER_EACH (column, reply, "columns")
        grid_add_column(&grid, member_text(column, "name"), is_number(member_text(column, "type")));
    MEMBER_EACH (row, reply, "rows") {
        MEMBER_EACH (column, reply, "columns") {
            const char *name = member_text(column, "name");

            grid_add_bytes(&grid, member_is_set(row, name) ? member_show(arena, row, name) : bytes_of("NULL"));
        }
    }
    grid_print_to_fit(&grid);
}

bool client_head(Remote *remote, Error *error)
{
    const Invocation *invocation = remote->invocation;
    const char *limit = invocation_text(invocation, FLAG_LIMIT);
    bool is_csv = text_equal(invocation_text(invocation, FLAG_FORMAT), "csv");
    const char *path = arena_printf(remote->arena, "%s/rows?format=%s&limit=%s",
                                    remote_path(remote, "tables", invocation_operand(invocation, 0)),
                                    is_csv ? "csv" : "json", limit == NULL ? DEFAULT_ROWS : limit);
    RemoteRequest request = {
        .method = "GET",
        .path = remote_query_flags(remote, path, FLAG_BIT(FLAG_FILTER) | FLAG_BIT(FLAG_COLUMNS) | TIME_TRAVEL_FLAGS),
        .wants_text = is_csv};
    RemoteReply reply;

    if (!remote_send(remote, &request, &reply, error))
        return false;
    if (is_csv)
        terminal_csv(remote->arena, reply.body);
    else if (remote->prints_json)
        terminal_json(reply.body);
    else
        print_rows(remote->arena, reply.json);
    return true;
}
