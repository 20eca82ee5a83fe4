/* The list of macros. */
#include "get_objects.h"
#include "handlers.h"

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
        list_write_identity(call, out, &page->objects.items[i]);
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
    return list_objects(call, store, OBJECT_MACRO, "macros", write_macros, out);
}
