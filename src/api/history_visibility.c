#include "history_visibility.h"

bool history_load_visible(Call *call, Store *store, const SeenObjects **seen)
{
    const Sight *sight;

    if (!store_load_sight(store, call->arena, call->rights, &sight, &call->error))
        return false;
    SeenObjects *loaded = sight == NULL ? NULL : ARENA_NEW(call->arena, SeenObjects);

    *seen = loaded;
    return sight == NULL || store_load_seen_objects(store, call->arena, sight, loaded, &call->error);
}

/* What a snapshot created is logged by its name alone. */
static bool sees_creation(Store *store, Arena *arena, const SeenObjects *seen, int64_t snapshot, const Change *change,
                          bool *sees, Error *error)
{
    size_t count;
    const Naming *namings = RUN_OF(&seen->namings, snapshot, snapshot, &count);
    Schema schema;

    for (size_t i = 0; i < count && !*sees; i++) {
        const char *name = namings[i].name;

        if (name == NULL ? change->kind != CHANGE_CREATED_SCHEMA
                         : change->kind == CHANGE_CREATED_SCHEMA ||
                               !text_equal(name, change->name.items[change->name.count - 1]))
            continue;
        if (store_load_schema(store, arena, namings[i].schema_id, &schema, error))
            *sees = text_equal(name_join(arena, &schema.name, name), name_join(arena, &change->name, NULL));
        else if (!error_is_unknown_name(error))
            return false;
    }
    return true;
}

bool history_hide_changes(Store *store, Arena *arena, const SeenObjects *seen, SnapshotRecord *record, Changes *changes,
                          Error *error)
{
    size_t kept = 0;

    if (seen == NULL)
        return true;
    VECTOR_EACH (change, changes) {
        bool sees = ids_contain(&seen->ids, change->id);

        if (change->id == NONE && change->kind != CHANGE_UNKNOWN &&
            !sees_creation(store, arena, seen, record->snapshot.id, change, &sees, error))
            return false;
        if (sees)
            changes->items[kept++] = *change;
    }
    if (kept == 0 || kept < changes->count)
        record->hides_note = true;
    changes->count = kept;
    return true;
}

bool history_hide_unlogged(Store *store, Arena *arena, const SeenObjects *seen, SnapshotRecords *records, Error *error)
{
    IdList hidden = {0};

    if (seen == NULL || records->count == 0)
        return true;
    IdRange range = {records->items[records->count - 1].snapshot.id, records->items[0].snapshot.id};

    if (!store_find_unlogged_changes(store, arena, range, &seen->ids, &hidden, error))
        return false;
    VECTOR_EACH (record, records)
        record->hides_note |= ids_contain(&hidden, record->snapshot.id);
    return true;
}
