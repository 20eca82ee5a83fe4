/* tarn grant. */
#include "grant.h"

#include <string.h>

#include "cli/client/client.h"
#include "cli/client/confirm.h"
#include "cli/command.h"
#include "tarn/base/text.h"

bool client_write_grant(Remote *remote, JsonWriter *body, const char *text, Error *error)
{
    GrantRequest grant = {0};

    if (!command_parse_grant(remote->arena, text, &grant, error)) {
        remote->failure = EXIT_USAGE;
        return false;
    }
    json_write_member_text(body, "level", level_name(grant.level));
    json_write_optional_text(body, "schema", grant.schema);
    json_write_optional_text(body, "table", grant.table);
    if (grant.by_name)
        json_write_member_bool(body, "by_name", true);
    return true;
}

const char *client_show_grant(Arena *arena, const json_t *grant)
{
    const char *level = member_text(grant, "level");
    const char *kind = json_object_get(grant, "table") != NULL || member_is_set(grant, "table_id")     ? "table"
                       : json_object_get(grant, "schema") != NULL || member_is_set(grant, "schema_id") ? "schema"
                                                                                                       : NULL;

    if (kind == NULL)
        return level;
    return arena_printf(arena, "%s:%s:%s%s", level, member_is_true(grant, "by_name") ? "name" : kind,
                        member_text(grant, kind), member_is_true(grant, "dropped") ? "(dropped)" : "");
}

static const char *show_holder(Arena *arena, const json_t *grant)
{
    if (member_is_set(grant, "claim"))
        return arena_printf(arena, "claim %s=%s", member_text(grant, "claim"), member_text(grant, "value"));
    return arena_printf(arena, "token %s", member_text(grant, "token"));
}

/* Such as "3, read:table:main.trips for token etl". */
static const char *describe(Arena *arena, const json_t *grant)
{
    return arena_printf(arena, "%" PRId64 ", %s for %s", member_count(grant, "id"), client_show_grant(arena, grant),
                        show_holder(arena, grant));
}

bool client_grant_list(Remote *remote, Error *error)
{
    const char *path = remote_query_flags(remote, "grants", FLAG_BIT(FLAG_SCHEMA) | FLAG_BIT(FLAG_TABLE));
    OutputList list = output_begin_list(remote, ">ID GRANT TO BY");
    JsonList grants;

    if (!remote_list(remote, path, "grants", &grants, error))
        return false;
    VECTOR_EACH (grant, &grants) {
        if (output_add_json(&list, *grant))
            continue;
        grid_add_bytes(&list.grid, member_show(remote->arena, *grant, "id"));
        grid_add(&list.grid, client_show_grant(remote->arena, *grant));
        grid_add(&list.grid, show_holder(remote->arena, *grant));
        grid_add(&list.grid, member_text(*grant, "granted_by"));
    }
    return output_end_list(&list);
}

bool client_grant_add(Remote *remote, Error *error)
{
    const char *token = invocation_operand(remote->invocation, 1);
    char *value = arena_copy_text(remote->arena, invocation_text(remote->invocation, FLAG_CLAIM));
    const char *claim = strsep(&value, "=");
    JsonWriter *body = output_new_json(remote->arena);
    json_t *grant;

    if ((token == NULL) == (claim == NULL) || (claim != NULL && value == NULL))
        return remote_misuse(remote, error, "give either a token's name, or --claim NAME=VALUE");
    json_begin_object(body);
    if (!client_write_grant(remote, body, invocation_operand(remote->invocation, 0), error))
        return false;
    json_write_optional_text(body, "token", token);
    json_write_optional_text(body, "claim", claim);
    json_write_optional_text(body, "value", value);
    json_end_object(body);
    return remote_write(remote, "POST", "grants", buffer_text(body->out), &grant, error) &&
           output_result(remote, grant, arena_printf(remote->arena, "Added grant %s.", describe(remote->arena, grant)));
}

static bool preview_revoking(Remote *remote, void *context, TextList *lines, Error *error)
{
    const char *id = invocation_operand(remote->invocation, 0);
    JsonList grants;

    (void)context;
    if (!remote_list(remote, "grants", "grants", &grants, error))
        return false;
    VECTOR_EACH (grant, &grants) {
        if (text_equal(member_show(remote->arena, *grant, "id").data, id))
            confirm_say(remote, lines, "Grant %s, will be revoked.", describe(remote->arena, *grant));
    }
    return lines->count > 0 || error_set(error, ERROR_NOT_FOUND, "there is no grant %s", id);
}

bool client_grant_revoke(Remote *remote, Error *error)
{
    const char *path = remote_path(remote, "grants", invocation_operand(remote->invocation, 0));
    json_t *grant;

    return confirm_removal(remote, preview_revoking, NULL, error) &&
           remote_write(remote, "DELETE", path, NULL, &grant, error) &&
           output_result(remote, grant,
                         arena_printf(remote->arena, "Revoked grant %s.", describe(remote->arena, grant)));
}
