/* The decoders of clone_table, publish_table and revert_snapshot. */
#include "decoders.h"

bool decode_clone_table(Arena *arena, json_t *json, CloneTable *request, Error *error)
{
    (void)arena;
    (void)json;
    (void)request;
    return error_set(error, ERROR_UNSUPPORTED, "clone_table is not built yet");
}

bool decode_publish_table(Arena *arena, json_t *json, PublishTable *request, Error *error)
{
    (void)arena;
    (void)json;
    (void)request;
    return error_set(error, ERROR_UNSUPPORTED, "publish_table is not built yet");
}

bool decode_revert_snapshot(Arena *arena, json_t *json, RevertSnapshot *request, Error *error)
{
    (void)arena;
    (void)json;
    (void)request;
    return error_set(error, ERROR_UNSUPPORTED, "revert_snapshot is not built yet");
}
