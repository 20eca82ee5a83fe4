/* Views, as a list or one by its name. */
#include "api/handlers.h"
#include "objects.h"
#include "tarn/base/suggestion.h"

#define SUGGESTION_CANDIDATES 2000

static void write_view(Call *call, JsonWriter *out, const ListedObject *object, const ViewDefinition *view)
{
    list_write_identity(call, out, object);
    json_write_member_text(out, "dialect", view->dialect);
    json_write_member_text(out, "sql", view->sql);
    json_begin_member_array(out, "column_aliases");
    VECTOR_EACH (alias, &view->column_aliases)
        json_write_text(out, *alias);
    json_end_array(out);
    json_write_member_text(out, "comment", view->comment);
    if (view->column_comments.count == 0)
        return;
    json_write_key(out, "column_comments");
    json_begin_object(out);
    VECTOR_EACH (comment, &view->column_comments)
        json_write_member_text(out, comment->column, comment->text);
    json_end_object(out);
}

static bool write_views(Call *call, DbConnection *db, ObjectPage *page, int64_t snapshot, JsonWriter *out)
{
    ViewDefinition *views;

    if (!db_load_views(db, call->arena, page, snapshot, &views, &call->error))
        return false;
    for (size_t i = 0; i < page->objects.count; i++) {
        json_begin_object(out);
        write_view(call, out, &page->objects.items[i], &views[i]);
        json_end_object(out);
    }
    return true;
}

bool read_views(Call *call, DbConnection *db, JsonWriter *out)
{
    return list_objects(call, db, OBJECT_VIEW, "views", write_views, out);
}

static void explain_missing_view(Call *call, DbConnection *db, const ObjectName *name, int64_t schema_id,
                                 int64_t snapshot)
{
    ObjectQuery query = {.kind = OBJECT_VIEW,
                         .snapshot = snapshot,
                         .schema_id = schema_id,
                         .first_id = 0,
                         .limit = SUGGESTION_CANDIDATES,
                         .visibility = NULL};
    Suggestion suggestion = {.typed = name->name};
    ObjectPage others;

    if (!db_list_objects(db, call->arena, &query, &others, &call->error))
        return;
    VECTOR_EACH (other, &others.objects)
        suggestion_offer(&suggestion, other->name);
    error_fill(&call->error, ERROR_TABLE_NOT_FOUND, "there is no view %s", name->text);
    if (suggestion.best != NULL)
        error_fill_hint(&call->error, "did you mean \"%s\"?", suggestion.best);
}

/* Makes a page of that one view. */
static bool find_view(Call *call, DbConnection *db, const ObjectName *name, int64_t snapshot, ObjectPage *page)
{
    Schema schema;
    NamedObject object;

    if (!db_find_schema(db, call->arena, &name->schema, snapshot, &schema, &call->error)) {
        (void)rights_blur_absence(call->rights, name->text, &call->error);
        return false;
    }
    if (rights_level(call->rights, &schema.lineage, NONE) == LEVEL_NONE) {
        (void)rights_hide_table(name->text, &call->error);
        return false;
    }
    db_read_named_object(db, schema.id, name->name, snapshot, &object);
    if (!db_flush(db, &call->error))
        return false;
    if (object.id == NONE) {
        explain_missing_view(call, db, name, schema.id, snapshot);
        return false;
    }
    if (!object.is_view)
        return error_set(&call->error, ERROR_TABLE_NOT_FOUND, "%s is a table, not a view", name->text);
    return db_list_objects(db, call->arena,
                           &(ObjectQuery){.kind = OBJECT_VIEW,
                                          .snapshot = snapshot,
                                          .schema_id = schema.id,
                                          .first_id = object.id,
                                          .limit = 0,
                                          .visibility = NULL},
                           page, &call->error);
}

bool read_view(Call *call, DbConnection *db, JsonWriter *out)
{
    ObjectName name;
    Snapshot snapshot;
    ObjectPage page;
    ViewDefinition *view;

    if (!object_name_parse(call->arena, call->parameter, &name, &call->error) ||
        !get_queried_snapshot(call, db, &snapshot) || !find_view(call, db, &name, snapshot.id, &page) ||
        !db_load_views(db, call->arena, &page, snapshot.id, &view, &call->error))
        return false;
    json_begin_object(out);
    get_write_snapshot(out, "snapshot", &snapshot);
    write_view(call, out, page.objects.items, view);
    json_end_object(out);
    return true;
}
