/* create_macro and drop_macro. As in DuckDB, a scalar macro and a table macro may share a name. */
#include "commit/operation.h"
#include "definitions.h"
#include "tarn/base/text.h"

static const struct {
    ChangeKind created, dropped;
} KINDS[] = {
    [KIND_SCALAR_MACRO] = {CHANGE_CREATED_SCALAR_MACRO, CHANGE_DROPPED_SCALAR_MACRO},
    [KIND_TABLE_MACRO] = {CHANGE_CREATED_TABLE_MACRO, CHANGE_DROPPED_TABLE_MACRO},
};

/*
 * DuckDB checks a racing DROP SCHEMA against new tables and views only, and a macro left without its schema makes the
 * lake unloadable. So a new macro is also logged as a view with this name.
 */
static const char *guard_name(CommitContext *context, ViewOrMacroKind kind, const char *macro)
{
    return arena_printf(context->arena, "%s (%s macro)", macro, kind == KIND_TABLE_MACRO ? "table" : "scalar");
}

static void drop_macro(CommitContext *context, ViewOrMacroKind kind, const Schema *schema, const ViewOrMacro *macro)
{
    db_drop_macro(context->db, macro->id, context->next.id);
    context_unlog_created(context, KINDS[kind].created, &schema->name, macro->name);
    if (context_made(context, macro->id))
        context_unlog_created(context, CHANGE_CREATED_VIEW, &schema->name, guard_name(context, kind, macro->name));
    context_log_dropped(context, KINDS[kind].dropped, macro->id);
}

static bool apply_create_macro(CommitContext *context, const CreateMacro *create, Error *error)
{
    const ObjectName *name = &create->macro.name;
    ViewOrMacroKind kind =
        text_equal(create->implementations.items[0].type, "table") ? KIND_TABLE_MACRO : KIND_SCALAR_MACRO;
    Schema schema;
    ViewOrMacro holder;

    if (!schemas_find(context, &name->schema, &schema, error))
        return error_under_key(error, "macro");
    db_read_view_or_macro(context->db, context->arena, kind, schema.id, name->name, context->visible, &holder);
    if (!db_flush(context->db, error))
        return false;
    if (holder.id != NONE && create->if_not_exists) {
        context->result->macro_id = holder.id;
        context->result->created = TRUTH_FALSE;
        return true;
    }
    if (holder.id != NONE && (!create->replace || context_is_concurrent(context, holder.life.begin)))
        return context_refuse_taken(context, "macro", "macro", name->text, holder.life.begin, error);
    if (holder.id != NONE)
        drop_macro(context, kind, &schema, &holder);
    NewObject object = context_new_object(context, name->name, schema.id, NULL);

    db_create_macro(context->db, &object, &create->implementations);
    context_log_created(context, KINDS[kind].created, &schema.name, name->name);
    context_log_created(context, CHANGE_CREATED_VIEW, &schema.name, guard_name(context, kind, name->name));
    context->result->macro_id = object.id;
    context->result->created = TRUTH_TRUE;
    return true;
}

static bool authorize_create_macro(CommitContext *context, const Operation *operation, Error *error)
{
    return authorize_target(context, &operation->target, operation->create_macro.replace ? LEVEL_ADMIN : LEVEL_WRITE,
                            error);
}

static void list_bodies(const Operation *operation, SqlTexts *texts)
{
    VECTOR_EACH (body, &operation->create_macro.implementations)
        sql_texts_add(texts, text_equal(body->type, "table") ? SQL_USE_TABLE_MACRO : SQL_USE_SCALAR_MACRO, body->sql,
                      "/implementations/%" PRId64 "/sql", body->id);
}

DEFINE_OPERATION(create_macro, apply_create_macro, .authorize = authorize_create_macro, .list_sql = list_bodies);

static bool apply_drop_macro(CommitContext *context, const DropMacro *drop, Error *error)
{
    const ObjectName *name = &drop->macro.name;
    int64_t dropped = NONE;
    Schema schema;

    if (!schemas_find(context, &name->schema, &schema, error))
        return (drop->if_exists && error->code == ERROR_SCHEMA_NOT_FOUND) || error_under_key(error, "macro");
    for (ViewOrMacroKind kind = KIND_SCALAR_MACRO; kind <= KIND_TABLE_MACRO; kind++) {
        ViewOrMacro macro;

        if (!find_defined(context, kind, &schema, name, &macro, error))
            return error_under_key(error, "macro");
        if (macro.id != NONE) {
            drop_macro(context, kind, &schema, &macro);
            dropped = macro.id;
        }
    }
    context->result->macro_id = dropped;
    if (dropped != NONE || drop->if_exists)
        return true;
    error_fill(error, ERROR_TABLE_NOT_FOUND, "there is no macro %s", name->text);
    return error_under_key(error, "macro");
}

DEFINE_OPERATION(drop_macro, apply_drop_macro, .level = LEVEL_ADMIN);
