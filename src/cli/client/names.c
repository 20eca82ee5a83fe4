/* The names that a shell offers when it completes a word. */
#include <string.h>

#include "cli/remote/members.h"
#include "client.h"
#include "tarn/base/text.h"

#define PATIENCE_SECONDS 2
#define MAIN_SCHEMA "main."

static const struct {
    const char *placeholder, *path, *list, *member;
} SOURCES[] = {
    {"TABLE", "tables", "tables", "table"},   {"CLONE", "tables", "tables", "table"},
    {"SCHEMA", "schemas", "schemas", "name"}, {"TAG", "tags", "tags", "name"},
    {"TOKEN", "tokens", "tokens", "name"},    {"LAKE", "/v1/lakes", "lakes", "name"},
};

static void add_options(Remote *remote, TextList *names)
{
    const char *name;
    json_t *value;
    json_t *lake;

    if (!remote_get(remote, "", &lake, &(Error){0}))
        return;
    json_object_foreach (json_object_get(lake, "effective_options"), name, value)
        *VECTOR_ADD(remote->arena, names) = name;
    json_object_foreach (json_object_get(lake, "options"), name, value)
        *VECTOR_ADD(remote->arena, names) = name;
}

static void add_names(Remote *remote, const char *placeholder, const char *typed, TextList *names)
{
    JsonList items;

    if (text_equal(placeholder, "OPTION"))
        add_options(remote, names);
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        if (!text_equal(placeholder, SOURCES[i].placeholder) ||
            !remote_list(remote, SOURCES[i].path, SOURCES[i].list, &items, &(Error){0}))
            continue;
        VECTOR_EACH (item, &items) {
            const char *name = member_text(*item, SOURCES[i].member);
            bool is_short = text_equal(member_text(*item, "schema"), "main") && text_starts_with(name, MAIN_SCHEMA) &&
                            !text_starts_with(typed, MAIN_SCHEMA);

            *VECTOR_ADD(remote->arena, names) = name + (is_short ? strlen(MAIN_SCHEMA) : 0);
        }
    }
}

TextList client_list_names(Arena *arena, const Invocation *invocation, const char *placeholder, const char *typed)
{
    TextList names = {0};
    Remote remote;

    if (remote_open(arena, invocation, &remote, &(Error){0})) {
        remote.never_retries = true;
        remote.timeout_seconds = PATIENCE_SECONDS;
        add_names(&remote, placeholder, typed, &names);
    }
    remote_close(&remote);
    return names;
}
