#include "commit.h"

#include "client.h"

void client_write_snapshot(const Remote *remote, JsonWriter *body, const char *key, const json_t *snapshot)
{
    json_write_member_int(body, key, member_count(snapshot, "id"));
    json_write_member_text(body, arena_printf(remote->arena, "%s_time", key), member_text(snapshot, "time"));
}

void client_write_table(JsonWriter *body, const json_t *table)
{
    json_write_member_text(body, "table", member_text(table, "table"));
    json_write_member_int(body, "table_id", member_count(table, "id"));
}

JsonWriter *client_begin_commit(const Remote *remote, const char *op, const json_t *shown)
{
    JsonWriter *body = output_new_json(remote->arena);

    json_begin_object(body);
    members_write_flags(body, remote->invocation, COMMIT_FLAGS);
    if (shown != NULL) {
        client_write_snapshot(remote, body, "base_snapshot", json_object_get(shown, "snapshot"));
        json_begin_member_array(body, "reads");
        json_begin_object(body);
        client_write_table(body, shown);
        json_end_object(body);
        json_end_array(body);
    }
    json_begin_member_array(body, "operations");
    json_begin_object(body);
    json_write_member_text(body, "op", op);
    return body;
}

void client_next_operation(JsonWriter *body, const char *op)
{
    json_end_object(body);
    json_begin_object(body);
    json_write_member_text(body, "op", op);
}

bool client_send_commit(Remote *remote, JsonWriter *body, json_t **reply, Error *error)
{
    json_end_object(body);
    json_end_array(body);
    json_end_object(body);
    RemoteRequest request = {.method = "POST",
                             .path = "commit",
                             .body = buffer_text(body->out),
                             .writes = true,
                             .key = remote_new_key(remote)};
    RemoteReply committed = {0};
    bool has_landed = remote_send(remote, &request, &committed, error);

    *reply = committed.json;
    return has_landed;
}

bool client_outcome(Remote *remote, Error *error)
{
    const char *key = invocation_operand(remote->invocation, 0);
    json_t *commit;

    if (remote_get(remote, remote_path(remote, "commits", key), &commit, error))
        return output_result(
            remote, commit,
            arena_printf(remote->arena, "It has landed, at snapshot %" PRId64 ".", member_snapshot(commit)));
    if (error->code == ERROR_COMMIT_NOT_FOUND)
        return remote_fail(remote, EXIT_REFUSED, error, "no commit with this key has landed, so you can try again");
    /* Any other refusal must not look like that answer. */
    if (remote->failure == EXIT_REFUSED)
        remote->failure = EXIT_UNKNOWN_OUTCOME;
    return false;
}
