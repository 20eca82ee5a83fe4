/* Views, as a list or one by its name. */
#include "get_objects.h"
#include "handlers.h"

#define SUGGESTION_CANDIDATES 2000

static void write_view(Call *call, JsonWriter *out, const ListedObject *object, const ViewDefinition *view)
{
    list_write_identity(call, out, object);
    writer_member_text(out, "dialect", view->dialect);
    writer_member_text(out, "sql", view->sql);
    writer_member_array(out, "column_aliases");
    VECTOR_EACH (alias, &view->column_aliases)
        writer_text(out, *alias);
    writer_end_array(out);
    writer_member_text(out, "comment", view->comment);
    if (view->column_comments.count == 0)
        return;
    writer_key(out, "column_comments");
    writer_begin_object(out);
    VECTOR_EACH (comment, &view->column_comments)
        writer_member_text(out, comment->column, comment->text);
    writer_end_object(out);
}

static bool write_views(Call *call, Store *store, ObjectPage *page, int64_t snapshot, JsonWriter *out)
{
    ViewDefinition *views;

    if (!store_load_views(store, call->arena, page, snapshot, &views, &call->error))
        return false;
    for (size_t i = 0; i < page->objects.count; i++) {
        writer_begin_object(out);
        write_view(call, out, &page->objects.items[i], &views[i]);
        writer_end_object(out);
    }
    return true;
}

bool read_views(Call *call, Store *store, JsonWriter *out)
{
    return list_objects(call, store, OBJECT_VIEW, "views", write_views, out);
}

static void explain_missing_view(Call *call, Store *store, const ObjectName *name, int64_t schema_id, int64_t snapshot)
{
    ObjectQuery query = {OBJECT_VIEW, snapshot, schema_id, 0, SUGGESTION_CANDIDATES, NULL};
    Suggestion suggestion = {.typed = name->name};
    ObjectPage others;

    if (!store_list_objects(store, call->arena, &query, &others, &call->error))
        return;
    VECTOR_EACH (other, &others.objects)
        suggestion_offer(&suggestion, other->name);
    error_fill(&call->error, ERROR_TABLE_NOT_FOUND, "there is no view %s", name->text);
    if (suggestion.best != NULL)
        error_fill_hint(&call->error, "did you mean \"%s\"?", suggestion.best);
}

/* Makes a page of that one view. */
static bool find_view(Call *call, Store *store, const ObjectName *name, int64_t snapshot, ObjectPage *page)
{
    Schema schema;
    NamedObject object;

    if (!store_find_schema(store, call->arena, &name->schema, snapshot, &schema, &call->error)) {
        (void)rights_blur_absence(call->rights, name->text, &call->error);
        return false;
    }
    if (rights_level(call->rights, &schema.lineage, NONE) == LEVEL_NONE) {
        (void)rights_hide_table(name->text, &call->error);
        return false;
    }
    store_read_named_object(store, schema.id, name->name, snapshot, &object);
    if (!store_flush(store, &call->error))
        return false;
    if (object.id == NONE) {
        explain_missing_view(call, store, name, schema.id, snapshot);
        return false;
    }
    if (!object.is_view)
        return error_set(&call->error, ERROR_TABLE_NOT_FOUND, "%s is a table, not a view", name->text);
    return store_list_objects(store, call->arena, &(ObjectQuery){OBJECT_VIEW, snapshot, schema.id, object.id, 0, NULL},
                              page, &call->error);
}

bool read_view(Call *call, Store *store, JsonWriter *out)
{
    ObjectName name;
    Snapshot snapshot;
    ObjectPage page;
    ViewDefinition *view;

    if (!object_name_parse(call->arena, call->parameter, &name, &call->error) ||
        !get_queried_snapshot(call, store, &snapshot) || !find_view(call, store, &name, snapshot.id, &page) ||
        !store_load_views(store, call->arena, &page, snapshot.id, &view, &call->error))
        return false;
    writer_begin_object(out);
    get_write_snapshot(out, "snapshot", &snapshot);
    write_view(call, out, page.objects.items, view);
    writer_end_object(out);
    return true;
}
