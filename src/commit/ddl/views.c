/* Operations on views and macros. */
#include "definitions.h"
#include "schemas.h"
#include "tarn/base/text.h"

static const struct {
    const char *noun;
    ChangeKind created, dropped;
} KINDS[] = {
    [DEFINED_VIEW] = {"view", CHANGE_CREATED_VIEW, CHANGE_DROPPED_VIEW},
    [DEFINED_SCALAR_MACRO] = {"macro", CHANGE_CREATED_SCALAR_MACRO, CHANGE_DROPPED_SCALAR_MACRO},
    [DEFINED_TABLE_MACRO] = {"macro", CHANGE_CREATED_TABLE_MACRO, CHANGE_DROPPED_TABLE_MACRO},
};

/* Fails with `conflict` unless the name means what it meant at the base snapshot. Finding nothing is no failure. */
static bool find_defined(CommitContext *context, DefinedKind kind, const Schema *schema, const ObjectName *name,
                         Defined *found, Error *error)
{
    int64_t base = context->commit->request->base_snapshot;
    Defined seen = {.id = NONE};

    db_read_defined(context->db, context->arena, kind, schema->id, name->name, context->visible, found);
    if (base != NONE)
        db_read_defined(context->db, context->arena, kind, schema->id, name->name, base, &seen);
    if (!db_flush(context->db, error))
        return false;
    if (found->id != NONE)
        return found->id == seen.id || !context_is_concurrent(context, found->life.begin) ||
               context_conflict(context, found->life.begin, error, "the name %s was given to another %s", name->text,
                                KINDS[kind].noun);
    return seen.id == NONE || !context_is_concurrent(context, seen.life.end) ||
           context_conflict(context, seen.life.end, error, "%s %s was dropped%s", KINDS[kind].noun, name->text,
                            kind == DEFINED_VIEW ? " or renamed" : "");
}

/* ---- Views ---- */

/* With if_exists, the view's id may be NONE. */
static bool find_view(CommitContext *context, const Operation *operation, Schema *schema, Defined *view, Error *error)
{
    const ObjectName *name = &operation->view;
    NamedObject holder;

    *view = (Defined){.id = NONE};
    if (!find_holder(context, name, schema, &holder, error))
        return (operation->if_exists && error->code == ERROR_SCHEMA_NOT_FOUND) || error_under_key(error, "view");
    if (!find_defined(context, DEFINED_VIEW, schema, name, view, error))
        return error_under_key(error, "view");
    if (view->id != NONE)
        context->result->view_id = view->id;
    if (view->id != NONE || (operation->if_exists && holder.id == NONE))
        return true;
    error_fill(error, ERROR_TABLE_NOT_FOUND, holder.id == NONE ? "there is no view %s" : "%s is a table, not a view",
               name->text);
    return error_under_key(error, "view");
}

static bool find_unaltered_view(CommitContext *context, const Operation *operation, Schema *schema, Defined *view,
                                Error *error)
{
    int64_t base = context->commit->request->base_snapshot;
    int64_t conflicting = NONE;

    if (!find_view(context, operation, schema, view, error))
        return false;
    if (base != NONE)
        db_read_comment_change(context->db, view->id, (IdRange){base + 1, context->head.id}, &conflicting);
    return db_flush(context->db, error) &&
           (conflicting == NONE ||
            context_conflict(context, conflicting, error, "view %s was altered", operation->view.text) ||
            error_under_key(error, "view"));
}

static void log_altered_view(CommitContext *context, int64_t id)
{
    if (!context_made(context, id))
        context_log(context, CHANGE_ALTERED_VIEW, id);
    context_raise_schema_version(context);
}

static void drop_view(CommitContext *context, const Schema *schema, int64_t id, const char *name)
{
    db_drop_view(context->db, id, context->next.id);
    context_unlog_created(context, CHANGE_CREATED_VIEW, &schema->name, name);
    context_log_dropped(context, CHANGE_DROPPED_VIEW, id);
}

bool apply_create_view(CommitContext *context, const Operation *operation, Error *error)
{
    const ObjectName *name = &operation->view;
    Schema schema;
    NamedObject holder;

    if (!find_holder(context, name, &schema, &holder, error))
        return error_under_key(error, "view");
    if (holder.is_view && operation->if_not_exists) {
        context->result->view_id = holder.id;
        context->result->created = TRUTH_FALSE;
        return true;
    }
    if (holder.is_view && operation->replace && !context_is_concurrent(context, holder.begin))
        drop_view(context, &schema, holder.id, name->name);
    else if (holder.id != NONE) {
        (void)context_refuse_taken(context, holder.is_view ? "view" : "table", name->text, holder.begin, error);
        return error_under_key(error, "view");
    }
    NewObject object = context_new_object(context, name->name, schema.id, NULL);

    db_create_view(context->db, &object, &operation->view_definition);
    context_log_created(context, CHANGE_CREATED_VIEW, &schema.name, name->name);
    context->result->view_id = object.id;
    context->result->created = TRUTH_TRUE;
    return true;
}

bool apply_drop_view(CommitContext *context, const Operation *operation, Error *error)
{
    Schema schema;
    Defined view;

    if (!find_view(context, operation, &schema, &view, error))
        return false;
    if (view.id != NONE)
        drop_view(context, &schema, view.id, view.name);
    return true;
}

bool apply_rename_view(CommitContext *context, const Operation *operation, Error *error)
{
    Schema schema;
    Defined view;
    ObjectName name;

    if (!find_unaltered_view(context, operation, &schema, &view, error) ||
        !bind_new_name(context, &schema, view.id, operation->to, &name, error))
        return false;
    if (text_equal(name.name, view.name))
        return true;
    db_rename_view(context->db, view.id, context->next.id, name.name);
    context_unlog_created(context, CHANGE_CREATED_VIEW, &schema.name, view.name);
    context_log_created(context, CHANGE_CREATED_VIEW, &schema.name, name.name);
    log_altered_view(context, view.id);
    return true;
}

bool set_view_comment(CommitContext *context, const Operation *operation, Error *error)
{
    Schema schema;
    Defined view;
    ObjectPage page = {0};
    ViewDefinition *now;

    if (operation->column != NULL) {
        error_fill(error, ERROR_UNSUPPORTED, "the columns of a view cannot have comments");
        return error_under_key(error, "column");
    }
    if (!find_unaltered_view(context, operation, &schema, &view, error))
        return false;
    VECTOR_ADD(context->arena, &page.objects)->id = view.id;
    if (!db_load_views(context->db, context->arena, &page, context->visible, &now, error))
        return false;
    if (text_equal(now->comment, operation->comment))
        return true;
    db_set_comment(context->db, view.id, NONE, context->next.id, operation->comment);
    log_altered_view(context, view.id);
    return true;
}

/* ---- Macros. As in DuckDB, a scalar macro and a table macro may share a name. ---- */

/*
 * DuckDB checks a racing DROP SCHEMA against new tables and views only, and a macro left without its schema makes the
 * lake unloadable. So a new macro is also logged as a view with this name.
 */
static const char *guard_name(CommitContext *context, DefinedKind kind, const char *macro)
{
    return arena_printf(context->arena, "%s (%s macro)", macro, kind == DEFINED_TABLE_MACRO ? "table" : "scalar");
}

static void drop_macro(CommitContext *context, DefinedKind kind, const Schema *schema, const Defined *macro)
{
    db_drop_macro(context->db, macro->id, context->next.id);
    context_unlog_created(context, KINDS[kind].created, &schema->name, macro->name);
    if (context_made(context, macro->id))
        context_unlog_created(context, CHANGE_CREATED_VIEW, &schema->name, guard_name(context, kind, macro->name));
    context_log_dropped(context, KINDS[kind].dropped, macro->id);
}

bool apply_create_macro(CommitContext *context, const Operation *operation, Error *error)
{
    const ObjectName *name = &operation->macro;
    DefinedKind kind =
        text_equal(operation->implementations.items[0].type, "table") ? DEFINED_TABLE_MACRO : DEFINED_SCALAR_MACRO;
    Schema schema;
    Defined holder;

    if (!schemas_find(context, &name->schema, &schema, error))
        return error_under_key(error, "macro");
    db_read_defined(context->db, context->arena, kind, schema.id, name->name, context->visible, &holder);
    if (!db_flush(context->db, error))
        return false;
    if (holder.id != NONE && operation->if_not_exists) {
        context->result->macro_id = holder.id;
        context->result->created = TRUTH_FALSE;
        return true;
    }
    if (holder.id != NONE && (!operation->replace || context_is_concurrent(context, holder.life.begin))) {
        (void)context_refuse_taken(context, "macro", name->text, holder.life.begin, error);
        return error_under_key(error, "macro");
    }
    if (holder.id != NONE)
        drop_macro(context, kind, &schema, &holder);
    NewObject object = context_new_object(context, name->name, schema.id, NULL);

    db_create_macro(context->db, &object, &operation->implementations);
    context_log_created(context, KINDS[kind].created, &schema.name, name->name);
    context_log_created(context, CHANGE_CREATED_VIEW, &schema.name, guard_name(context, kind, name->name));
    context->result->macro_id = object.id;
    context->result->created = TRUTH_TRUE;
    return true;
}

bool apply_drop_macro(CommitContext *context, const Operation *operation, Error *error)
{
    const ObjectName *name = &operation->macro;
    int64_t dropped = NONE;
    Schema schema;

    if (!schemas_find(context, &name->schema, &schema, error))
        return (operation->if_exists && error->code == ERROR_SCHEMA_NOT_FOUND) || error_under_key(error, "macro");
    for (DefinedKind kind = DEFINED_SCALAR_MACRO; kind <= DEFINED_TABLE_MACRO; kind++) {
        Defined macro;

        if (!find_defined(context, kind, &schema, name, &macro, error))
            return error_under_key(error, "macro");
        if (macro.id != NONE) {
            drop_macro(context, kind, &schema, &macro);
            dropped = macro.id;
        }
    }
    context->result->macro_id = dropped;
    if (dropped != NONE || operation->if_exists)
        return true;
    error_fill(error, ERROR_TABLE_NOT_FOUND, "there is no macro %s", name->text);
    return error_under_key(error, "macro");
}
