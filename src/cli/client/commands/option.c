/* tarn option. */
#include "cli/client/client.h"
#include "cli/client/commit.h"
#include "cli/client/confirm.h"
#include "cli/client/lookup.h"
#include "job.h"
#include "tarn/base/text.h"

static void add_option(OutputList *list, Arena *arena, const char *name, const json_t *options, bool is_default)
{
    if (list->json != NULL) {
        json_begin_object(list->json);
        json_write_member_text(list->json, "name", name);
        json_write_key(list->json, "value");
        members_write_value(list->json, json_object_get(options, name));
        json_write_member_bool(list->json, "is_default", is_default);
        json_end_object(list->json);
        return;
    }
    grid_add(&list->grid, name);
    grid_add_bytes(&list->grid, member_show(arena, options, name));
    grid_add(&list->grid, is_default ? "no" : "yes");
}

bool client_option_list(Remote *remote, Error *error)
{
    const char *table = invocation_text(remote->invocation, FLAG_TABLE);
    OutputList list = output_begin_list(remote, "OPTION VALUE SET");
    TextList names = {0};
    const char *name;
    json_t *value;
    json_t *owner;

    if (!(table == NULL ? remote_get(remote, "", &owner, error) : lookup_table(remote, table, 0, &owner, error)))
        return false;
    json_t *set = json_object_get(owner, "options");
    json_t *effective = json_object_get(owner, "effective_options");

    json_object_foreach (set, name, value)
        *VECTOR_ADD(remote->arena, &names) = name;
    json_object_foreach (effective, name, value) {
        if (!member_is_set(set, name))
            *VECTOR_ADD(remote->arena, &names) = name;
    }
    texts_sort(&names);
    VECTOR_EACH (each, &names)
        add_option(&list, remote->arena, *each, member_is_set(set, *each) ? set : effective,
                   !member_is_set(set, *each));
    return output_end_list(&list);
}

/* With such an age, the scheduler removes things without asking anyone. */
static bool preview_age(Remote *remote, void *context, TextList *lines, Error *error)
{
    RemovingJob *job = context;

    if (job->older_than == NULL) {
        confirm_say(remote, lines, "The scheduler will remove the files that no snapshot has needed for two days.");
        return true;
    }
    confirm_say(remote, lines, "From now on the scheduler may run %s with this age. At its first run:", job->type);
    return client_preview_job(remote, job, lines, error);
}

bool client_option_set(Remote *remote, Error *error)
{
    const Invocation *invocation = remote->invocation;
    const char *name = invocation_operand(invocation, 0);
    const char *value = invocation_operand(invocation, 1);
    bool is_of_lake =
        invocation_text(invocation, FLAG_SCHEMA) == NULL && invocation_text(invocation, FLAG_TABLE) == NULL;
    bool expires = text_same_name(name, "expire_older_than") && value != NULL;
    RemovingJob job = {
        .type = expires ? "expire" : "cleanup", .table_id = NONE, .older_than = value, .max_removals = NONE};
    JsonWriter *body = client_begin_commit(remote, "set_option", NULL);
    json_t *reply;

    if (is_of_lake && (expires || text_same_name(name, "delete_older_than")) && !text_equal(value, "") &&
        !confirm_removal(remote, preview_age, &job, error))
        return false;
    json_write_member_text(body, "name", name);
    json_write_member_text(body, "value", value);
    members_write_flags(body, invocation, FLAG_BIT(FLAG_SCHEMA) | FLAG_BIT(FLAG_TABLE));
    if (!client_send_commit(remote, body, &reply, error))
        return false;
    return output_result(remote, reply,
                         value == NULL ? arena_printf(remote->arena, "Reset %s.", name)
                                       : arena_printf(remote->arena, "Set %s to \"%s\".", name,
                                                      member_text(member_first(reply, "results"), "value")));
}
