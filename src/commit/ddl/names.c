/* Finding the schema, table, view or macro that has a name, and whether it had that name at the base snapshot. */
#include "definitions.h"
#include "tarn/base/text.h"

bool schemas_find(CommitContext *context, const TextList *name, Schema *schema, Error *error)
{
    bool found = db_find_schema(context->db, context->arena, name, context->visible, schema, error);
    int64_t base = context->commit->request->base_snapshot;
    Schema seen;
    Error earlier;

    if (found ? !context_is_concurrent(context, schema->life.begin)
              : base == NONE || error->code != ERROR_SCHEMA_NOT_FOUND)
        return found;
    if (!db_find_schema(context->db, context->arena, name, base, &seen, &earlier)) {
        if (earlier.code == ERROR_SCHEMA_NOT_FOUND)
            return found;
        *error = earlier;
        return false;
    }
    if (!context_is_concurrent(context, seen.life.end))
        return found;
    return context_conflict(context, seen.life.end, error, "schema %s was dropped",
                            name_join(context->arena, &seen.name, NULL));
}

bool find_holder(CommitContext *context, const ObjectName *name, Schema *schema, NamedObject *holder, Error *error)
{
    if (!schemas_find(context, &name->schema, schema, error))
        return false;
    db_read_named_object(context->db, schema->id, name->name, context->visible, holder);
    return db_flush(context->db, error);
}

bool find_defined(CommitContext *context, ViewOrMacroKind kind, const Schema *schema, const ObjectName *name,
                  ViewOrMacro *found, Error *error)
{
    int64_t base = context->commit->request->base_snapshot;
    const char *noun = kind == KIND_VIEW ? "view" : "macro";
    ViewOrMacro seen = {.id = NONE};

    db_read_view_or_macro(context->db, context->arena, kind, schema->id, name->name, context->visible, found);
    if (base != NONE)
        db_read_view_or_macro(context->db, context->arena, kind, schema->id, name->name, base, &seen);
    if (!db_flush(context->db, error))
        return false;
    if (found->id != NONE)
        return found->id == seen.id || !context_is_concurrent(context, found->life.begin) ||
               context_conflict(context, found->life.begin, error, "the name %s was given to another %s", name->text,
                                noun);
    return seen.id == NONE || !context_is_concurrent(context, seen.life.end) ||
           context_conflict(context, seen.life.end, error, "%s %s was dropped%s", noun, name->text,
                            kind == KIND_VIEW ? " or renamed" : "");
}

bool bind_new_name(CommitContext *context, const Schema *schema, int64_t id, const char *to, ObjectName *name,
                   Error *error)
{
    TextList parts;
    NamedObject holder;

    if (!name_split(context->arena, to, &parts, error) || !name_check(parts.items[parts.count - 1], error))
        return error_under_key(error, "to");
    const char *last = parts.items[parts.count - 1];

    *name = (ObjectName){schema->name, last, name_join(context->arena, &schema->name, last)};
    if (parts.count > 1 && !text_same_name(name_join(context->arena, &parts, NULL), name->text)) {
        error_fill(error, ERROR_UNSUPPORTED, "a rename cannot leave schema %s",
                   name_join(context->arena, &schema->name, NULL));
        error_fill_hint(error, "put a name that has a dot in double quotes");
        return error_under_key(error, "to");
    }
    db_read_named_object(context->db, schema->id, last, context->visible, &holder);
    if (!db_flush(context->db, error))
        return false;
    return holder.id == NONE || holder.id == id ||
           context_refuse_taken(context, "to", holder.is_view ? "view" : "table", name->text, holder.begin, error);
}
