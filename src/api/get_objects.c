/* The lists of schemas and tables, whose frame those of views and macros share. */
#include "get_objects.h"

#include "handlers.h"

static bool find_known_schema(Call *call, Store *store, const Sight *sight, const TextList *name, int64_t snapshot,
                              Schema *schema)
{
    bool found = store_find_schema(store, call->arena, name, snapshot, schema, &call->error);

    if (sight == NULL ||
        (found ? ids_contain(&sight->known_schemas, schema->id) : !error_is_unknown_name(&call->error)))
        return found;
    return rights_hide_schema(name_join(call->arena, name, NULL), &call->error);
}

bool list_objects(Call *call, Store *store, ObjectKind kind, const char *key, PageWriter *write, JsonWriter *out)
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

void list_write_identity(Call *call, JsonWriter *out, const ListedObject *object)
{
    writer_member_int(out, "id", object->id);
    get_write_schema_name(call, out, "schema", &object->schema->name);
    writer_member_text(out, "name", object->name);
}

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
    return list_objects(call, store, OBJECT_SCHEMA, "schemas", write_schemas, out);
}

static void write_table_identity(Call *call, JsonWriter *out, const ListedObject *object)
{
    list_write_identity(call, out, object);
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
    bool is_detailed;

    return get_switch(call, "details", &is_detailed) &&
           list_objects(call, store, OBJECT_TABLE, "tables", is_detailed ? write_detailed_tables : write_tables, out);
}
