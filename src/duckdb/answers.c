/* The SQL that writes a row as a line, and the reader of such lines. */
#include "tarn/duckdb/answers.h"

#include <string.h>

static void write_value(Buffer *sql, Arena *arena, const Column *column, const char *value, int depth);

static void write_members(Buffer *sql, Arena *arena, const Column *column, const char *whole, int depth)
{
    for (size_t i = 0; i < column->child_count; i++) {
        const char *name = column->type.id == TYPE_STRUCT ? column->children[i].name : i == 0 ? "key" : "value";
        Buffer member = {0};

        buffer_printf(&member, "struct_extract(%s, ", whole);
        buffer_add_quoted(&member, name, '\'');
        buffer_add_char(&member, ')');
        buffer_add_text(sql, i == 0 ? "concat(" : ", ");
        write_value(sql, arena, &column->children[i], buffer_finish(&member, arena), depth);
    }
    buffer_add_char(sql, ')');
}

static void write_items(Buffer *sql, Arena *arena, const Column *column, const char *value, int depth)
{
    const char *item = arena_printf(arena, "item%d", depth);
    bool is_map = column->type.id == TYPE_MAP;

    buffer_printf(sql, "list_aggregate(list_transform(%s(%s), lambda %s: ", is_map ? "map_entries" : "", value, item);
    if (is_map)
        write_members(sql, arena, column, item, depth + 1);
    else
        write_value(sql, arena, column->children, item, depth + 1);
    buffer_add_text(sql, "), 'string_agg', '')");
}

static void write_value(Buffer *sql, Arena *arena, const Column *column, const char *value, int depth)
{
    if (!type_is_nested(column->type)) {
        buffer_printf(sql, "coalesce(hex(%s%s) || ';', 'n')", value, column->type.id == TYPE_BLOB ? "" : "::VARCHAR");
        return;
    }
    buffer_printf(sql, "CASE WHEN %s IS NULL THEN 'n' ELSE concat('[', ", value);
    if (column->type.id == TYPE_STRUCT)
        write_members(sql, arena, column, value, depth);
    else
        write_items(sql, arena, column, value, depth);
    buffer_add_text(sql, ", ']') END");
}

void sql_write_answer(Buffer *sql, Arena *arena, const ColumnList *columns)
{
    buffer_add_text(sql, "concat('['");
    VECTOR_EACH (column, columns) {
        Buffer name = {0};

        buffer_add_quoted(&name, (*column)->name, '"');
        buffer_add_text(sql, ", ");
        write_value(sql, arena, *column, buffer_finish(&name, arena), 0);
    }
    buffer_add_text(sql, ", ']')");
}

static bool take(Bytes *text, char wanted)
{
    if (text->size == 0 || text->data[0] != wanted)
        return false;
    *text = (Bytes){text->data + 1, text->size - 1};
    return true;
}

static bool refuse(Error *error)
{
    return error_set(error, ERROR_INTERNAL, "DuckDB's answer cannot be read");
}

static bool read_scalar(Arena *arena, Type type, Bytes *text, Value *value, Error *error)
{
    const char *end = memchr(text->data, ';', text->size);

    if (end == NULL)
        return refuse(error);
    Bytes digits = {text->data, (size_t)(end - text->data)};

    *text = (Bytes){end + 1, text->size - digits.size - 1};
    return value_parse(arena, (Type){.id = TYPE_BLOB}, TEXT_API, digits, value, error) &&
           (type_holds_bytes(type) || value_parse(arena, type, TEXT_DUCKDB, value->bytes, value, error));
}

static bool read_value(Arena *arena, const Column *column, Bytes *text, Value *value, Error *error)
{
    VECTOR(Value) items = {0};

    *value = (Value){.is_null = take(text, 'n')};
    if (value->is_null)
        return true;
    if (!type_is_nested(column->type))
        return read_scalar(arena, column->type, text, value, error);
    if (!take(text, '[') || column->child_count == 0)
        return refuse(error);
    /* A struct has one round of its children, and a list or a map any number. */
    while (column->type.id == TYPE_STRUCT ? items.count == 0 : text->size > 0 && text->data[0] != ']') {
        for (size_t i = 0; i < column->child_count; i++) {
            if (!read_value(arena, &column->children[i], text, VECTOR_ADD(arena, &items), error))
                return false;
        }
    }
    *value = (Value){.nested = {items.items, items.count}};
    return take(text, ']') || refuse(error);
}

bool duckdb_read_answer(Arena *arena, const ColumnList *columns, Bytes *text, Value *values, Error *error)
{
    if (!take(text, '['))
        return refuse(error);
    for (size_t i = 0; i < columns->count; i++) {
        if (!read_value(arena, columns->items[i], text, &values[i], error))
            return error_context(error, "column %s", columns->items[i]->name);
    }
    return (take(text, ']') && take(text, '\n')) || refuse(error);
}
