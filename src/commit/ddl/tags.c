/* create_tag and drop_tag. Tags are Tarn's own, and make no snapshot. */
#include "commit/operation.h"

static bool remove_tag(CommitContext *context, const char *name, bool *existed, Error *error)
{
    *VECTOR_ADD(context->arena, &context->unlogged) = NONE;
    db_drop_tag(context->db, name, existed);
    return db_flush(context->db, error);
}

static bool apply_create_tag(CommitContext *context, const CreateTag *create, Error *error)
{
    bool tags_next = create->snapshot.kind == AT_HEAD;
    Snapshot snapshot = context->next;
    bool existed;

    if (!tags_next && !db_find_snapshot(context->db, &create->snapshot, &snapshot, error))
        return error_under_key(error, "snapshot");
    if (!remove_tag(context, create->tag.name.text, &existed, error))
        return false;
    if (existed && !create->replace) {
        error_fill(error, ERROR_ALREADY_EXISTS, "tag %s already exists", create->tag.name.text);
        error_fill_hint(error, "\"replace\": true moves it");
        return error_under_key(error, "tag");
    }
    context->tags_next |= tags_next;
    db_add_tag(context->db, create->tag.name.text, snapshot.id);
    return true;
}

static bool authorize_create_tag(CommitContext *context, const Operation *operation, Error *error)
{
    return authorize_target(context, &operation->target, operation->create_tag.replace ? LEVEL_ADMIN : LEVEL_WRITE,
                            error);
}

DEFINE_OPERATION(create_tag, apply_create_tag, .authorize = authorize_create_tag);

static bool apply_drop_tag(CommitContext *context, const DropTag *drop, Error *error)
{
    bool existed;

    if (!remove_tag(context, drop->tag.name.text, &existed, error))
        return false;
    if (existed || drop->if_exists)
        return true;
    error_fill(error, ERROR_SNAPSHOT_NOT_FOUND, "there is no tag %s", drop->tag.name.text);
    return error_under_key(error, "tag");
}

DEFINE_OPERATION(drop_tag, apply_drop_tag, .level = LEVEL_ADMIN);
