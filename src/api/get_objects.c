/* The lists of schemas, tables, views and macros, and one view. */
#include "get_common.h"
#include "handlers.h"

#define SUGGESTION_CANDIDATES 2000

/* Writes the elements of a list's array. It may end the page early. */
typedef bool PageWriter(Call *call, Store *store, ObjectPage *page, int64_t snapshot, JsonWriter *out);

static bool find_known_schema(Call *call, Store *store, const Sight *sight, const TextList *name, int64_t snapshot,
                              Schema *schema)
{
    bool found = store_find_schema(store, call->arena, name, snapshot, schema, &call->error);

    if (sight == NULL ||
        (found ? ids_contain(&sight->known_schemas, schema->id) : !error_is_unknown_name(&call->error)))
        return found;
    return rights_hide_schema(name_join(call->arena, name, NULL), &call->error);
}

static bool read_list(Call *call, Store *store, ObjectKind kind, const char *key, PageWriter *write, JsonWriter *out)
{
    const char *filter = call_query(call, "schema");
    TextList name = {0};
    Schema schema = {.id = NONE};
    Page page;
    Snapshot snapshot;
    const Sight *sight;
    ObjectPage found;

    if (filter != NULL && !schema_name_parse(call->arena, filter, &name, &call->error))
        return error_context(&call->error, "the query's schema");
    if (!page_begin(call, filter == NULL ? NULL : name_join(call->arena, &name, NULL), &page) ||
        !get_page_snapshot(call, store, &page, &snapshot) ||
        !store_load_sight(store, call->arena, call->rights, &sight, &call->error) ||
        (filter != NULL && !find_known_schema(call, store, sight, &name, snapshot.id, &schema)))
        return false;
    ObjectQuery query = {kind, snapshot.id, schema.id, MAX_OF(page.start, 0), page.limit, sight};

    if (!store_list_objects(store, call->arena, &query, &found, &call->error))
        return false;
    writer_begin_object(out);
    get_write_snapshot(out, "snapshot", &snapshot);
    writer_member_array(out, key);
    if (!write(call, store, &found, snapshot.id, out))
        return false;
    writer_end_array(out);
    page_write_token(call, out, &page, found.next_id);
    writer_end_object(out);
    return true;
}

static void write_identity(Call *call, JsonWriter *out, const ListedObject *object)
{
    writer_member_int(out, "id", object->id);
    get_write_schema_name(call, out, "schema", &object->schema->name);
    writer_member_text(out, "name", object->name);
}

/* ---- Schemas and tables ---- */

static bool write_schemas(Call *call, Store *store, ObjectPage *page, int64_t snapshot, JsonWriter *out)
{
    (void)store;
    (void)snapshot;
    VECTOR_EACH (object, &page->objects) {
        writer_begin_object(out);
        writer_member_int(out, "id", object->id);
        get_write_schema_name(call, out, "name", &object->schema->name);
        writer_member_text(out, "path", object->schema->path);
        writer_end_object(out);
    }
    return true;
}

bool read_schemas(Call *call, Store *store, JsonWriter *out)
{
    return read_list(call, store, OBJECT_SCHEMA, "schemas", write_schemas, out);
}

static void write_table_identity(Call *call, JsonWriter *out, const ListedObject *object)
{
    write_identity(call, out, object);
    writer_member_text(out, "table", name_join(call->arena, &object->schema->name, object->name));
}

static bool write_tables(Call *call, Store *store, ObjectPage *page, int64_t snapshot, JsonWriter *out)
{
    (void)store;
    (void)snapshot;
    VECTOR_EACH (object, &page->objects) {
        writer_begin_object(out);
        write_table_identity(call, out, object);
        writer_end_object(out);
    }
    return true;
}

static bool write_detailed_tables(Call *call, Store *store, ObjectPage *page, int64_t snapshot, JsonWriter *out)
{
    TableDetails *details;

    if (!store_load_table_details(store, call->arena, page, snapshot, &details, &call->error))
        return false;
    for (size_t i = 0; i < page->objects.count; i++) {
        writer_begin_object(out);
        write_table_identity(call, out, &page->objects.items[i]);
        writer_member_text(out, "comment", details[i].comment);
        get_write_columns(call, out, details[i].columns, details[i].column_count);
        writer_end_object(out);
    }
    return true;
}

bool read_tables(Call *call, Store *store, JsonWriter *out)
{
    const char *details = call_query(call, "details");
    bool is_detailed = text_equal(details, "true");

    if (details != NULL && !is_detailed && !text_equal(details, "false"))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "details must be true or false, not \"%s\"", details);
    return read_list(call, store, OBJECT_TABLE, "tables", is_detailed ? write_detailed_tables : write_tables, out);
}

/* ---- Views ---- */

static void write_view(Call *call, JsonWriter *out, const ListedObject *object, const ViewDefinition *view)
{
    write_identity(call, out, object);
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
    return read_list(call, store, OBJECT_VIEW, "views", write_views, out);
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

/* ---- Macros ---- */

/* A default of a type that Tarn cannot read stays the catalog's text. */
static void write_default(Arena *arena, JsonWriter *out, const MacroParameter *parameter)
{
    Column column = {.type = type_from_catalog(parameter->default_type)};
    Value value;
    Error ignored;

    writer_key(out, "default");
    if (parameter->default_value != NULL && !type_is_nested(column.type) &&
        value_parse(arena, column.type, TEXT_DUCKDB, bytes_of(parameter->default_value), &value, &ignored))
        value_write_json(out, &column, &value);
    else
        writer_text(out, parameter->default_value);
}

static void write_implementation(Arena *arena, JsonWriter *out, const MacroImplementation *implementation)
{
    writer_begin_object(out);
    writer_member_text(out, "dialect", implementation->dialect);
    writer_member_text(out, "sql", implementation->sql);
    writer_member_text(out, "type", implementation->type);
    writer_member_array(out, "parameters");
    VECTOR_EACH (parameter, &implementation->parameters) {
        writer_begin_object(out);
        writer_member_text(out, "name", parameter->name);
        writer_member_text(out, "type", parameter->type);
        write_default(arena, out, parameter);
        writer_end_object(out);
    }
    writer_end_array(out);
    writer_end_object(out);
}

static bool write_macros(Call *call, Store *store, ObjectPage *page, int64_t snapshot, JsonWriter *out)
{
    MacroDefinition *macros;

    (void)snapshot;
    if (!store_load_macros(store, call->arena, page, &macros, &call->error))
        return false;
    for (size_t i = 0; i < page->objects.count; i++) {
        writer_begin_object(out);
        write_identity(call, out, &page->objects.items[i]);
        writer_member_array(out, "implementations");
        VECTOR_EACH (implementation, &macros[i])
            write_implementation(call->arena, out, implementation);
        writer_end_array(out);
        writer_end_object(out);
    }
    return true;
}

bool read_macros(Call *call, Store *store, JsonWriter *out)
{
    return read_list(call, store, OBJECT_MACRO, "macros", write_macros, out);
}
