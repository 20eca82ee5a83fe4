/* The decoders of clone_table, publish_table and revert_snapshot. */
#include "decoders.h"

static bool decode_both_tables(Arena *arena, OperationTarget *table, OperationTarget *from, Error *error)
{
    from->kind = TARGET_TABLE;
    from->id = NONE;
    return decode_target(arena, TARGET_TABLE, table, error) &&
           decode_object_name(arena, "from", from->name.text, &from->name, error);
}

bool decode_clone_table(Arena *arena, json_t *json, CloneTable *clone, Error *error)
{
    RawChoice at = {.id = NONE};
    const JsonMember members[] = {
        OP_MEMBER,
        NAME_MEMBER("table", clone->table),
        NAME_MEMBER("from", clone->from),
        {"snapshot", MEMBER_COUNT, &at.id, false},
        {"snapshot_time", MEMBER_TEXT, &at.time_of_id, false},
        {"timestamp", MEMBER_TEXT, &at.timestamp, false},
        {"tag", MEMBER_TEXT, &at.tag, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_snapshot_choice(arena, "", &at, &clone->at, error))
        return false;
    clone->at.is_position = true;
    return decode_both_tables(arena, &clone->table, &clone->from, error);
}

bool decode_publish_table(Arena *arena, json_t *json, PublishTable *publish, Error *error)
{
    const JsonMember members[] = {
        OP_MEMBER,
        TABLE_MEMBERS(publish->table),
        NAME_MEMBER("from", publish->from),
    };

    return json_read_members(json, members, COUNT_OF(members), error) &&
           decode_both_tables(arena, &publish->table, &publish->from, error);
}

bool decode_revert_snapshot(Arena *arena, json_t *json, RevertSnapshot *revert, Error *error)
{
    RawChoice at = {.id = NONE};
    const JsonMember members[] = {
        OP_MEMBER,
        TABLE_MEMBERS(revert->table),
        {"snapshot", MEMBER_COUNT, &at.id, true},
        {"snapshot_time", MEMBER_TEXT, &at.time_of_id, false},
    };

    if (!json_read_members(json, members, COUNT_OF(members), error) ||
        !decode_snapshot_choice(arena, "", &at, &revert->snapshot, error))
        return false;
    revert->snapshot.is_position = true;
    return decode_target(arena, TARGET_TABLE, &revert->table, error);
}
