#include "output.h"

static void release_buffer(void *buffer)
{
    buffer_free(buffer);
}

JsonWriter *output_new_json(Arena *arena)
{
    JsonWriter *out = ARENA_NEW(arena, JsonWriter);

    out->out = ARENA_NEW(arena, Buffer);
    arena_on_free(arena, release_buffer, out->out);
    return out;
}

bool output_json(const Remote *remote, const json_t *value)
{
    if (!remote->prints_json)
        return false;
    JsonWriter *out = output_new_json(remote->arena);

    members_write_value(out, value);
    terminal_json((Bytes){out->out->data, out->out->size});
    return true;
}

bool output_result(const Remote *remote, const json_t *value, const char *sentence)
{
    if (!output_json(remote, value))
        terminal_line(stdout, "%s", sentence);
    return true;
}

OutputList output_begin_list(const Remote *remote, const char *titles)
{
    OutputList list = {remote->prints_json ? output_new_json(remote->arena) : NULL, grid_new(remote->arena, titles)};

    if (list.json != NULL)
        json_begin_array(list.json);
    return list;
}

bool output_add_json(OutputList *list, const json_t *item)
{
    if (list->json != NULL)
        members_write_value(list->json, item);
    return list->json != NULL;
}

bool output_end_list(OutputList *list)
{
    if (list->json == NULL) {
        grid_print(&list->grid);
        return true;
    }
    json_end_array(list->json);
    terminal_json((Bytes){list->json->out->data, list->json->out->size});
    return true;
}
