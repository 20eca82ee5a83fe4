#include "history_visibility.h"

#include "tarn/base/text.h"

bool history_load_visible(Call *call, DbConnection *db, const VisibleObjects **seen)
{
    const Visibility *visibility;

    if (!db_load_visibility(db, call->arena, call->rights, &visibility, &call->error))
        return false;
    VisibleObjects *loaded = visibility == NULL ? NULL : ARENA_NEW(call->arena, VisibleObjects);

    *seen = loaded;
    return visibility == NULL || db_load_visible_objects(db, call->arena, visibility, loaded, &call->error);
}

/* What a snapshot created is logged by its name alone. */
static bool sees_creation(DbConnection *db, Arena *arena, const VisibleObjects *seen, int64_t snapshot,
                          const Change *change, bool *sees, Error *error)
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
        if (db_load_schema(db, arena, namings[i].schema_id, &schema, error))
            *sees = text_equal(name_join(arena, &schema.name, name), name_join(arena, &change->name, NULL));
        else if (!error_is_unknown_name(error))
            return false;
    }
    return true;
}

bool history_hide_changes(DbConnection *db, Arena *arena, const VisibleObjects *seen, SnapshotRecord *record,
                          Changes *changes, Error *error)
{
    size_t kept = 0;

    if (seen == NULL)
        return true;
    VECTOR_EACH (change, changes) {
        bool sees = ids_contain(&seen->ids, change->id);

        if (change->id == NONE && change->kind != CHANGE_UNKNOWN &&
            !sees_creation(db, arena, seen, record->snapshot.id, change, &sees, error))
            return false;
        if (sees)
            changes->items[kept++] = *change;
    }
    if (kept == 0 || kept < changes->count)
        record->hides_note = true;
    changes->count = kept;
    return true;
}

bool history_hide_unlogged(DbConnection *db, Arena *arena, const VisibleObjects *seen, SnapshotRecords *records,
                           Error *error)
{
    IdList hidden = {0};

    if (seen == NULL || records->count == 0)
        return true;
    IdRange range = {records->items[records->count - 1].snapshot.id, records->items[0].snapshot.id};

    if (!db_find_unlogged_changes(db, arena, range, &seen->ids, &hidden, error))
        return false;
    VECTOR_EACH (record, records)
        record->hides_note |= ids_contain(&hidden, record->snapshot.id);
    return true;
}
