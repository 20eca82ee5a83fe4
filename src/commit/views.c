/* Operations on views and macros. */
#include "definitions.h"
#include "schemas.h"

static const struct {
    const char *noun;
    ChangeKind created, dropped;
} KINDS[] = {
    [DEFINED_VIEW] = {"view", CHANGE_CREATED_VIEW, CHANGE_DROPPED_VIEW},
    [DEFINED_SCALAR_MACRO] = {"macro", CHANGE_CREATED_SCALAR_MACRO, CHANGE_DROPPED_SCALAR_MACRO},
    [DEFINED_TABLE_MACRO] = {"macro", CHANGE_CREATED_TABLE_MACRO, CHANGE_DROPPED_TABLE_MACRO},
};

/* Fails with `conflict` unless the name means what it meant at the base snapshot. Finding nothing is no failure. */
static bool find_defined(Draft *draft, DefinedKind kind, const Schema *schema, const ObjectName *name, Defined *found,
                         Error *error)
{
    int64_t base = draft->commit->base_snapshot;
    Defined seen = {.id = NONE};

    store_read_defined(draft->store, draft->arena, kind, schema->id, name->name, draft->visible, found);
    if (base != NONE)
        store_read_defined(draft->store, draft->arena, kind, schema->id, name->name, base, &seen);
    if (!store_flush(draft->store, error))
        return false;
    if (found->id != NONE)
        return found->id == seen.id || !draft_is_rival(draft, found->life.begin) ||
               draft_conflict(draft, found->life.begin, error, "the name %s was given to another %s", name->text,
                              KINDS[kind].noun);
    return seen.id == NONE || !draft_is_rival(draft, seen.life.end) ||
           draft_conflict(draft, seen.life.end, error, "%s %s was dropped%s", KINDS[kind].noun, name->text,
                          kind == DEFINED_VIEW ? " or renamed" : "");
}

/* ---- Views ---- */

/* With if_exists, the view's id may be NONE. */
static bool find_view(Draft *draft, const Operation *operation, Schema *schema, Defined *view, Error *error)
{
    const ObjectName *name = &operation->view;
    NamedObject holder;

    *view = (Defined){.id = NONE};
    if (!find_holder(draft, name, schema, &holder, error))
        return (operation->if_exists && error->code == ERROR_SCHEMA_NOT_FOUND) || error_under_key(error, "view");
    if (!find_defined(draft, DEFINED_VIEW, schema, name, view, error))
        return error_under_key(error, "view");
    if (view->id != NONE)
        writer_member_int(&draft->result, "view_id", view->id);
    if (view->id != NONE || (operation->if_exists && holder.id == NONE))
        return true;
    error_fill(error, ERROR_TABLE_NOT_FOUND, holder.id == NONE ? "there is no view %s" : "%s is a table, not a view",
               name->text);
    return error_under_key(error, "view");
}

static bool find_unaltered_view(Draft *draft, const Operation *operation, Schema *schema, Defined *view, Error *error)
{
    int64_t base = draft->commit->base_snapshot;
    int64_t rival = NONE;

    if (!find_view(draft, operation, schema, view, error))
        return false;
    if (base != NONE)
        store_read_comment_change(draft->store, view->id, (IdRange){base + 1, draft->head.id}, &rival);
    return store_flush(draft->store, error) &&
           (rival == NONE || draft_conflict(draft, rival, error, "view %s was altered", operation->view.text) ||
            error_under_key(error, "view"));
}

static void log_altered_view(Draft *draft, int64_t id)
{
    if (!draft_made(draft, id))
        draft_log(draft, CHANGE_ALTERED_VIEW, id);
    draft_raise_schema_version(draft);
}

static void drop_view(Draft *draft, const Schema *schema, int64_t id, const char *name)
{
    store_drop_view(draft->store, id, draft->next.id);
    draft_unlog_created(draft, CHANGE_CREATED_VIEW, &schema->name, name);
    draft_log_dropped(draft, CHANGE_DROPPED_VIEW, id);
}

static void write_created(Draft *draft, const char *key, int64_t id, bool created)
{
    writer_member_int(&draft->result, key, id);
    writer_member_bool(&draft->result, "created", created);
}

bool apply_create_view(Draft *draft, const Operation *operation, Error *error)
{
    const ObjectName *name = &operation->view;
    Schema schema;
    NamedObject holder;

    if (!find_holder(draft, name, &schema, &holder, error))
        return error_under_key(error, "view");
    if (holder.is_view && operation->if_not_exists) {
        write_created(draft, "view_id", holder.id, false);
        return true;
    }
    if (holder.is_view && operation->replace && !draft_is_rival(draft, holder.begin))
        drop_view(draft, &schema, holder.id, name->name);
    else if (holder.id != NONE)
        return draft_refuse_taken(draft, holder.is_view ? "view" : "table", name->text, holder.begin, error) ||
               error_under_key(error, "view");
    NewObject object = draft_new_object(draft, name->name, schema.id, NULL);

    store_create_view(draft->store, &object, &operation->view_definition);
    draft_log_created(draft, CHANGE_CREATED_VIEW, &schema.name, name->name);
    write_created(draft, "view_id", object.id, true);
    return true;
}

bool apply_drop_view(Draft *draft, const Operation *operation, Error *error)
{
    Schema schema;
    Defined view;

    if (!find_view(draft, operation, &schema, &view, error))
        return false;
    if (view.id != NONE)
        drop_view(draft, &schema, view.id, view.name);
    return true;
}

bool apply_rename_view(Draft *draft, const Operation *operation, Error *error)
{
    Schema schema;
    Defined view;
    ObjectName name;

    if (!find_unaltered_view(draft, operation, &schema, &view, error) ||
        !bind_new_name(draft, &schema, view.id, operation->to, &name, error))
        return false;
    if (text_equal(name.name, view.name))
        return true;
    store_rename_view(draft->store, view.id, draft->next.id, name.name);
    draft_unlog_created(draft, CHANGE_CREATED_VIEW, &schema.name, view.name);
    draft_log_created(draft, CHANGE_CREATED_VIEW, &schema.name, name.name);
    log_altered_view(draft, view.id);
    return true;
}

bool set_view_comment(Draft *draft, const Operation *operation, Error *error)
{
    Schema schema;
    Defined view;
    ObjectPage page = {0};
    ViewDefinition *now;

    if (operation->column != NULL)
        return error_set(error, ERROR_UNSUPPORTED, "the columns of a view cannot have comments") ||
               error_under_key(error, "column");
    if (!find_unaltered_view(draft, operation, &schema, &view, error))
        return false;
    VECTOR_ADD(draft->arena, &page.objects)->id = view.id;
    if (!store_load_views(draft->store, draft->arena, &page, draft->visible, &now, error))
        return false;
    if (text_equal(now->comment, operation->comment))
        return true;
    store_set_comment(draft->store, view.id, NONE, draft->next.id, operation->comment);
    log_altered_view(draft, view.id);
    return true;
}

/* ---- Macros. As in DuckDB, a scalar macro and a table macro may share a name. ---- */

/*
 * DuckDB checks a racing DROP SCHEMA against new tables and views only, and a macro left without its schema makes the
 * lake unloadable. So a new macro is also logged as a view with this name.
 */
static const char *guard_name(Draft *draft, DefinedKind kind, const char *macro)
{
    return arena_printf(draft->arena, "%s (%s macro)", macro, kind == DEFINED_TABLE_MACRO ? "table" : "scalar");
}

static void drop_macro(Draft *draft, DefinedKind kind, const Schema *schema, const Defined *macro)
{
    store_drop_macro(draft->store, macro->id, draft->next.id);
    draft_unlog_created(draft, KINDS[kind].created, &schema->name, macro->name);
    if (draft_made(draft, macro->id))
        draft_unlog_created(draft, CHANGE_CREATED_VIEW, &schema->name, guard_name(draft, kind, macro->name));
    draft_log_dropped(draft, KINDS[kind].dropped, macro->id);
}

bool apply_create_macro(Draft *draft, const Operation *operation, Error *error)
{
    const ObjectName *name = &operation->macro;
    DefinedKind kind =
        text_equal(operation->implementations.items[0].type, "table") ? DEFINED_TABLE_MACRO : DEFINED_SCALAR_MACRO;
    Schema schema;
    Defined holder;

    if (!schemas_find(draft, &name->schema, &schema, error))
        return error_under_key(error, "macro");
    store_read_defined(draft->store, draft->arena, kind, schema.id, name->name, draft->visible, &holder);
    if (!store_flush(draft->store, error))
        return false;
    if (holder.id != NONE && operation->if_not_exists) {
        write_created(draft, "macro_id", holder.id, false);
        return true;
    }
    if (holder.id != NONE && (!operation->replace || draft_is_rival(draft, holder.life.begin)))
        return draft_refuse_taken(draft, "macro", name->text, holder.life.begin, error) ||
               error_under_key(error, "macro");
    if (holder.id != NONE)
        drop_macro(draft, kind, &schema, &holder);
    NewObject object = draft_new_object(draft, name->name, schema.id, NULL);

    store_create_macro(draft->store, &object, &operation->implementations);
    draft_log_created(draft, KINDS[kind].created, &schema.name, name->name);
    draft_log_created(draft, CHANGE_CREATED_VIEW, &schema.name, guard_name(draft, kind, name->name));
    write_created(draft, "macro_id", object.id, true);
    return true;
}

bool apply_drop_macro(Draft *draft, const Operation *operation, Error *error)
{
    const ObjectName *name = &operation->macro;
    int64_t dropped = NONE;
    Schema schema;

    if (!schemas_find(draft, &name->schema, &schema, error))
        return (operation->if_exists && error->code == ERROR_SCHEMA_NOT_FOUND) || error_under_key(error, "macro");
    for (DefinedKind kind = DEFINED_SCALAR_MACRO; kind <= DEFINED_TABLE_MACRO; kind++) {
        Defined macro;

        if (!find_defined(draft, kind, &schema, name, &macro, error))
            return error_under_key(error, "macro");
        if (macro.id != NONE) {
            drop_macro(draft, kind, &schema, &macro);
            dropped = macro.id;
        }
    }
    writer_optional_int(&draft->result, "macro_id", dropped);
    return dropped != NONE || operation->if_exists ||
           error_set(error, ERROR_TABLE_NOT_FOUND, "there is no macro %s", name->text) ||
           error_under_key(error, "macro");
}
