/* Operations on tags. They are Tarn's own, and make no snapshot. */
#include "definitions.h"

static bool remove_tag(Draft *draft, const char *name, bool *existed, Error *error)
{
    store_drop_tag(draft->store, name, existed);
    return store_flush(draft->store, error);
}

bool apply_create_tag(Draft *draft, const Operation *operation, Error *error)
{
    bool tags_next = operation->target.kind == AT_HEAD;
    Snapshot snapshot = draft->next;
    bool existed;

    if (!tags_next && !store_find_snapshot(draft->store, &operation->target, &snapshot, error))
        return error_under_key(error, "snapshot");
    if (!remove_tag(draft, operation->tag, &existed, error))
        return false;
    if (existed && !operation->replace) {
        error_fill(error, ERROR_ALREADY_EXISTS, "tag %s already exists", operation->tag);
        error_fill_hint(error, "\"replace\": true moves it");
        return error_under_key(error, "tag");
    }
    draft->tags_next |= tags_next;
    store_add_tag(draft->store, operation->tag, snapshot.id);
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
