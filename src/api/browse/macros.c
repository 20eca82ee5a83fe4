/* The list of macros. */
#include "api/handlers.h"
#include "objects.h"
#include "tarn/base/text.h"
#include "tarn/value/json.h"

/* A default of a type that Tarn cannot read stays the catalog's text. */
static void write_default(Arena *arena, JsonWriter *out, const MacroParameter *parameter)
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
}

static void write_implementation(Arena *arena, JsonWriter *out, const MacroImplementation *implementation)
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
        write_default(arena, out, parameter);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static bool write_macros(Call *call, DbConnection *db, ObjectPage *page, int64_t snapshot, JsonWriter *out)
{
    MacroDefinition *macros;

    (void)snapshot;
    if (!db_load_macros(db, call->arena, page, &macros, &call->error))
        return false;
    for (size_t i = 0; i < page->objects.count; i++) {
        json_begin_object(out);
        list_write_identity(call, out, &page->objects.items[i]);
        json_begin_member_array(out, "implementations");
        VECTOR_EACH (implementation, &macros[i])
            write_implementation(call->arena, out, implementation);
        json_end_array(out);
        json_end_object(out);
    }
    return true;
}

bool read_macros(Call *call, DbConnection *db, JsonWriter *out)
{
    return list_objects(call, db, OBJECT_MACRO, "macros", write_macros, out);
}
