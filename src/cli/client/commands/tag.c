/* tarn tag. */
#include "cli/client/client.h"
#include "cli/client/commit.h"
#include "cli/client/confirm.h"
#include "cli/client/lookup.h"
#include "tarn/base/text.h"

bool client_tag_list(Remote *remote, Error *error)
{
    OutputList list = output_begin_list(remote, "TAG >SNAPSHOT");
    JsonList tags;

    if (!remote_list(remote, "tags", "tags", &tags, error))
        return false;
    VECTOR_EACH (tag, &tags) {
        if (output_add_json(&list, *tag))
            continue;
        grid_add(&list.grid, member_text(*tag, "name"));
        grid_add_bytes(&list.grid, member_show(remote->arena, *tag, "snapshot"));
    }
    return output_end_list(&list);
}

bool client_tag_create(Remote *remote, Error *error)
{
    const char *name = invocation_operand(remote->invocation, 0);
    JsonWriter *body = client_begin_commit(remote, "create_tag", NULL);
    json_t *snapshot;
    json_t *reply;

    if (!lookup_snapshot(remote, &snapshot, error))
        return false;
    json_write_member_text(body, "tag", name);
    client_write_snapshot(remote, body, "snapshot", snapshot);
    members_write_flags(body, remote->invocation, FLAG_BIT(FLAG_REPLACE));
    if (!client_send_commit(remote, body, &reply, error))
        return error->code == ERROR_ALREADY_EXISTS && error_hint(error, "--replace moves it");
    if (!remote->prints_json) {
        terminal_line(stdout, "The tag %s names snapshot %" PRId64 ".", name, member_count(snapshot, "id"));
        return true;
    }
    /* The commit's own reply has the newest snapshot, which a script would take for the tag's. */
    JsonWriter *tag = output_new_json(remote->arena);

    json_begin_object(tag);
    json_write_member_text(tag, "name", name);
    json_write_member_int(tag, "snapshot", member_count(snapshot, "id"));
    json_end_object(tag);
    terminal_json(bytes_of(buffer_text(tag->out)));
    return true;
}

static bool preview_dropping(Remote *remote, void *context, TextList *lines, Error *error)
{
    const char *name = invocation_operand(remote->invocation, 0);
    JsonList tags;

    (void)context;
    if (!remote_list(remote, "tags", "tags", &tags, error))
        return false;
    VECTOR_EACH (tag, &tags) {
        if (text_same_name(member_text(*tag, "name"), name))
            confirm_say(remote, lines, "The tag %s will be dropped, and snapshot %" PRId64 " may then expire.",
                        member_text(*tag, "name"), member_snapshot(*tag));
    }
    return lines->count > 0 || error_set(error, ERROR_SNAPSHOT_NOT_FOUND, "there is no tag %s", name);
}

bool client_tag_drop(Remote *remote, Error *error)
{
    const char *name = invocation_operand(remote->invocation, 0);
    JsonWriter *body = client_begin_commit(remote, "drop_tag", NULL);
    json_t *reply;

    json_write_member_text(body, "tag", name);
    return confirm_removal(remote, preview_dropping, NULL, error) && client_send_commit(remote, body, &reply, error) &&
           output_result(remote, reply, arena_printf(remote->arena, "Dropped the tag %s.", name));
}
