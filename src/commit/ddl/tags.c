/* Operations on tags. They are Tarn's own, and make no snapshot. */
#include "definitions.h"

static bool remove_tag(CommitContext *context, const char *name, bool *existed, Error *error)
{
    db_drop_tag(context->db, name, existed);
    return db_flush(context->db, error);
}

bool apply_create_tag(CommitContext *context, const Operation *operation, Error *error)
{
    bool tags_next = operation->target.kind == AT_HEAD;
    Snapshot snapshot = context->next;
    bool existed;

    if (!tags_next && !db_find_snapshot(context->db, &operation->target, &snapshot, error))
        return error_under_key(error, "snapshot");
    if (!remove_tag(context, operation->tag, &existed, error))
        return false;
    if (existed && !operation->replace) {
        error_fill(error, ERROR_ALREADY_EXISTS, "tag %s already exists", operation->tag);
        error_fill_hint(error, "\"replace\": true moves it");
        return error_under_key(error, "tag");
    }
    context->tags_next |= tags_next;
    db_add_tag(context->db, operation->tag, snapshot.id);
    return true;
}

bool apply_drop_tag(CommitContext *context, const Operation *operation, Error *error)
{
    bool existed;

    return remove_tag(context, operation->tag, &existed, error) &&
           (existed || operation->if_exists ||
            error_set(error, ERROR_SNAPSHOT_NOT_FOUND, "there is no tag %s", operation->tag) ||
            error_under_key(error, "tag"));
}
