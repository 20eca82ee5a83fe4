/* Operations on tags. They are Tarn's own, and make no snapshot. */
#include "definitions.h"

static bool remove_tag(Draft *draft, const char *name, bool *existed, Error *error)
{
    store_drop_tag(draft->store, name, existed);
    return store_flush(draft->store, error);
}

static bool check_snapshot(Draft *draft, int64_t id, Error *error)
{
    Snapshot snapshot;

    if (id > draft->head.id)
        return error_set(error, ERROR_SNAPSHOT_NOT_FOUND, "there is no snapshot %" PRId64 "; the newest is %" PRId64,
                         id, draft->head.id);
    return store_find_snapshot(draft->store, &(SnapshotChoice){.kind = AT_ID, .number = id}, &snapshot, error);
}

bool apply_create_tag(Draft *draft, const Operation *operation, Error *error)
{
    bool existed;

    if (operation->snapshot != NONE && !check_snapshot(draft, operation->snapshot, error))
        return error_under_key(error, "snapshot");
    if (!remove_tag(draft, operation->tag, &existed, error))
        return false;
    if (existed && !operation->replace) {
        error_fill(error, ERROR_ALREADY_EXISTS, "tag %s already exists", operation->tag);
        error_fill_hint(error, "\"replace\": true moves it");
        return error_under_key(error, "tag");
    }
    draft->tags_next |= operation->snapshot == NONE;
    store_add_tag(draft->store, operation->tag, operation->snapshot == NONE ? draft->next.id : operation->snapshot);
    return true;
}

bool apply_drop_tag(Draft *draft, const Operation *operation, Error *error)
{
    bool existed;

    return remove_tag(draft, operation->tag, &existed, error) &&
           (existed || operation->if_exists ||
            error_set(error, ERROR_SNAPSHOT_NOT_FOUND, "there is no tag %s", operation->tag) ||
            error_under_key(error, "tag"));
}
