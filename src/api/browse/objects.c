/* GET schemas, tables, views and macros, and GET one view. */
#include "api/handlers.h"
#include "members.h"
#include "query.h"
#include "tarn/base/text.h"
#include "tarn/catalog/browse.h"
#include "tarn/value/json.h"

static void write_identity(JsonWriter *out, Arena *arena, const ListedObject *object)
{
    json_write_member_int(out, "id", object->id);
    member_write_schema_name(out, arena, "schema", &object->schema->name);
    json_write_member_text(out, "name", object->name);
}

static void write_schema(JsonWriter *out, Arena *arena, const ListedObject *object)
{
    json_write_member_int(out, "id", object->id);
    member_write_schema_name(out, arena, "name", &object->schema->name);
    json_write_member_text(out, "path", object->schema->path);
}

/* `details` may be NULL. */
static void write_table(JsonWriter *out, Arena *arena, const ListedObject *object, const TableDetails *details)
{
    write_identity(out, arena, object);
    json_write_member_text(out, "table", name_join(arena, &object->schema->name, object->name));
    if (details == NULL)
        return;
    json_write_member_text(out, "comment", details->comment);
    member_write_columns(out, arena, details->columns, details->column_count);
}

static void write_view(JsonWriter *out, Arena *arena, const ListedObject *object, const ViewDefinition *view)
{
    write_identity(out, arena, object);
    json_write_member_text(out, "view", name_join(arena, &object->schema->name, object->name));
    json_write_member_text(out, "dialect", view->dialect);
    json_write_member_text(out, "sql", view->sql);
    json_begin_member_array(out, "column_aliases");
    VECTOR_EACH (alias, &view->column_aliases)
        json_write_text(out, *alias);
    json_end_array(out);
    json_write_member_text(out, "comment", view->comment);
    if (view->column_comments.count == 0)
        return;
    json_begin_member_object(out, "column_comments");
    VECTOR_EACH (comment, &view->column_comments)
        json_write_member_text(out, comment->column, comment->text);
    json_end_object(out);
}

/* A default of a type that Tarn cannot read stays the catalog's text. */
static void write_parameter_default(JsonWriter *out, Arena *arena, const MacroParameter *parameter)
{
    Column column = {.type = type_from_catalog(parameter->default_type)};
    Value value;
    Error ignored;

    json_write_key(out, "default");
    if (parameter->default_value != NULL && !type_is_nested(column.type) &&
        value_parse(arena, column.type, TEXT_DUCKDB, bytes_of(parameter->default_value), &value, &ignored))
        value_write_json(out, &column, &value);
    else
        json_write_text(out, parameter->default_value);
    if (parameter->default_value != NULL)
        json_write_member_text(out, "default_type", parameter->default_type);
}

static void write_implementation(JsonWriter *out, Arena *arena, const MacroImplementation *implementation)
{
    json_begin_object(out);
    json_write_member_text(out, "dialect", implementation->dialect);
    json_write_member_text(out, "sql", implementation->sql);
    json_write_member_text(out, "type", implementation->type);
    json_begin_member_array(out, "parameters");
    VECTOR_EACH (parameter, &implementation->parameters) {
        json_begin_object(out);
        json_write_member_text(out, "name", parameter->name);
        json_write_member_text(out, "type", parameter->type);
        write_parameter_default(out, arena, parameter);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void write_macro(JsonWriter *out, Arena *arena, const ListedObject *object, const MacroDefinition *macro)
{
    write_identity(out, arena, object);
    json_begin_member_array(out, "implementations");
    VECTOR_EACH (implementation, macro)
        write_implementation(out, arena, implementation);
    json_end_array(out);
}

static void write_item(JsonWriter *out, Arena *arena, ObjectKind kind, const ObjectList *list, size_t i)
{
    const ListedObject *object = &list->objects.items[i];

    json_begin_object(out);
    switch (kind) {
    case OBJECT_SCHEMA:
        write_schema(out, arena, object);
        break;
    case OBJECT_TABLE:
        write_table(out, arena, object, list->tables == NULL ? NULL : &list->tables[i]);
        break;
    case OBJECT_VIEW:
        write_view(out, arena, object, &list->views[i]);
        break;
    case OBJECT_MACRO:
        write_macro(out, arena, object, &list->macros[i]);
        break;
    }
    json_end_object(out);
}

/* Answers with one page, in an array named `key`. */
static bool get_list(Call *call, const char *key, ObjectKind kind, bool with_definitions, JsonWriter *out)
{
    ObjectListRequest request = {.kind = kind, .with_definitions = with_definitions};
    const char *filter = call_query(call, "schema");
    TextList schema = {0};
    ListPage page;
    ObjectList list;

    if (filter != NULL) {
        if (!schema_name_parse(call->arena, filter, &schema, &call->error))
            return error_context(&call->error, "the query's schema");
        filter = name_join(call->arena, &schema, NULL);
        request.schema = &schema;
    }
    if (!query_read_page(call, filter, &request.at, &page))
        return false;
    request.page = page.request;
    if (!catalog_list_objects(&call->session, &request, &list, &call->error))
        return false;
    json_begin_object(out);
    member_write_snapshot(out, "snapshot", &list.snapshot);
    if (kind == OBJECT_SCHEMA)
        json_write_member_int(out, "schema_version", list.snapshot.schema_version);
    json_begin_member_array(out, key);
    for (size_t i = 0; i < list.objects.count; i++)
        write_item(out, call->arena, kind, &list, i);
    page_end(call, out, &page, &list.next);
    return true;
}

bool get_schemas(Call *call, JsonWriter *out)
{
    return get_list(call, "schemas", OBJECT_SCHEMA, false, out);
}

bool get_tables(Call *call, JsonWriter *out)
{
    bool with_details;

    return query_read_flag(call, "details", &with_details) && get_list(call, "tables", OBJECT_TABLE, with_details, out);
}

bool get_views(Call *call, JsonWriter *out)
{
    return get_list(call, "views", OBJECT_VIEW, true, out);
}

bool get_macros(Call *call, JsonWriter *out)
{
    return get_list(call, "macros", OBJECT_MACRO, true, out);
}

bool get_view(Call *call, JsonWriter *out)
{
    ObjectName name;
    SnapshotChoice at;
    ViewDescription view;

    if (!object_name_parse(call->arena, call->parameter, &name, &call->error) ||
        !query_read_snapshot_choice(call, &at) ||
        !catalog_describe_view(&call->session, &name, &at, &view, &call->error))
        return false;
    json_begin_object(out);
    member_write_snapshot(out, "snapshot", &view.snapshot);
    write_view(out, call->arena, &view.object, &view.definition);
    json_end_object(out);
    return true;
}
