/* The lists of schemas and tables, whose frame those of views and macros share. */
#include "objects.h"

#include "api/handlers.h"

static bool find_known_schema(Call *call, DbConnection *db, const Visibility *visibility, const TextList *name,
                              int64_t snapshot, Schema *schema)
{
    bool found = db_find_schema(db, call->arena, name, snapshot, schema, &call->error);

    if (visibility == NULL ||
        (found ? ids_contain(&visibility->known_schemas, schema->id) : !error_is_unknown_name(&call->error)))
        return found;
    return rights_hide_schema(name_join(call->arena, name, NULL), &call->error);
}

bool list_objects(Call *call, DbConnection *db, ObjectKind kind, const char *key, PageWriter *write, JsonWriter *out)
{
    const char *filter = call_query(call, "schema");
    TextList name = {0};
    Schema schema = {.id = NONE};
    ListPage page;
    Snapshot snapshot;
    const Visibility *visibility;
    ObjectPage found;

    if (filter != NULL && !schema_name_parse(call->arena, filter, &name, &call->error))
        return error_context(&call->error, "the query's schema");
    if (!page_begin(call, filter == NULL ? NULL : name_join(call->arena, &name, NULL), &page) ||
        !get_page_snapshot(call, db, &page, &snapshot) ||
        !db_load_visibility(db, call->arena, call->rights, &visibility, &call->error) ||
        (filter != NULL && !find_known_schema(call, db, visibility, &name, snapshot.id, &schema)))
        return false;
    ObjectQuery query = {.kind = kind,
                         .snapshot = snapshot.id,
                         .schema_id = schema.id,
                         .first_id = MAX_OF(page.start, 0),
                         .limit = page.limit,
                         .visibility = visibility};

    if (!db_list_objects(db, call->arena, &query, &found, &call->error))
        return false;
    json_begin_object(out);
    get_write_snapshot(out, "snapshot", &snapshot);
    json_begin_member_array(out, key);
    if (!write(call, db, &found, snapshot.id, out))
        return false;
    json_end_array(out);
    page_write_token(call, out, &page, found.next_id);
    json_end_object(out);
    return true;
}

void list_write_identity(Call *call, JsonWriter *out, const ListedObject *object)
{
    json_write_member_int(out, "id", object->id);
    get_write_schema_name(call, out, "schema", &object->schema->name);
    json_write_member_text(out, "name", object->name);
}

static bool write_schemas(Call *call, DbConnection *db, ObjectPage *page, int64_t snapshot, JsonWriter *out)
{
    (void)db;
    (void)snapshot;
    VECTOR_EACH (object, &page->objects) {
        json_begin_object(out);
        json_write_member_int(out, "id", object->id);
        get_write_schema_name(call, out, "name", &object->schema->name);
        json_write_member_text(out, "path", object->schema->path);
        json_end_object(out);
    }
    return true;
}

bool read_schemas(Call *call, DbConnection *db, JsonWriter *out)
{
    return list_objects(call, db, OBJECT_SCHEMA, "schemas", write_schemas, out);
}

static void write_table_identity(Call *call, JsonWriter *out, const ListedObject *object)
{
    list_write_identity(call, out, object);
    json_write_member_text(out, "table", name_join(call->arena, &object->schema->name, object->name));
}

static bool write_tables(Call *call, DbConnection *db, ObjectPage *page, int64_t snapshot, JsonWriter *out)
{
    (void)db;
    (void)snapshot;
    VECTOR_EACH (object, &page->objects) {
        json_begin_object(out);
        write_table_identity(call, out, object);
        json_end_object(out);
    }
    return true;
}

static bool write_detailed_tables(Call *call, DbConnection *db, ObjectPage *page, int64_t snapshot, JsonWriter *out)
{
    TableDetails *details;

    if (!db_load_table_details(db, call->arena, page, snapshot, &details, &call->error))
        return false;
    for (size_t i = 0; i < page->objects.count; i++) {
        json_begin_object(out);
        write_table_identity(call, out, &page->objects.items[i]);
        json_write_member_text(out, "comment", details[i].comment);
        get_write_columns(call, out, details[i].columns, details[i].column_count);
        json_end_object(out);
    }
    return true;
}

bool read_tables(Call *call, DbConnection *db, JsonWriter *out)
{
    bool is_detailed;

    return get_switch(call, "details", &is_detailed) &&
           list_objects(call, db, OBJECT_TABLE, "tables", is_detailed ? write_detailed_tables : write_tables, out);
}
