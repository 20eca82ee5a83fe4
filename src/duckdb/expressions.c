/* Types, values and the way from a file's fields to a table's columns, in DuckDB's SQL. */
#include "tarn/base/text.h"
#include "tarn/duckdb/columns.h"

static const char *scalar_name(TypeId type)
{
    static const char *const NAMES[] = {
        [TYPE_BOOLEAN] = "BOOLEAN",
        [TYPE_INT8] = "TINYINT",
        [TYPE_INT16] = "SMALLINT",
        [TYPE_INT32] = "INTEGER",
        [TYPE_INT64] = "BIGINT",
        [TYPE_INT128] = "HUGEINT",
        [TYPE_UINT8] = "UTINYINT",
        [TYPE_UINT16] = "USMALLINT",
        [TYPE_UINT32] = "UINTEGER",
        [TYPE_UINT64] = "UBIGINT",
        [TYPE_UINT128] = "UHUGEINT",
        [TYPE_FLOAT32] = "FLOAT",
        [TYPE_FLOAT64] = "DOUBLE",
        [TYPE_DATE] = "DATE",
        [TYPE_TIME] = "TIME",
        [TYPE_TIME_NS] = "TIME_NS",
        [TYPE_TIMETZ] = "TIMETZ",
        [TYPE_TIMESTAMP] = "TIMESTAMP",
        [TYPE_TIMESTAMP_S] = "TIMESTAMP_S",
        [TYPE_TIMESTAMP_MS] = "TIMESTAMP_MS",
        [TYPE_TIMESTAMP_NS] = "TIMESTAMP_NS",
        [TYPE_TIMESTAMPTZ] = "TIMESTAMPTZ",
        [TYPE_INTERVAL] = "INTERVAL",
        [TYPE_VARCHAR] = "VARCHAR",
        [TYPE_JSON] = "JSON",
        [TYPE_BLOB] = "BLOB",
        [TYPE_UUID] = "UUID",
    };

    return type < COUNT_OF(NAMES) ? NAMES[type] : NULL;
}

bool columns_have_floats(const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (type_is_float(columns[i].type) || columns_have_floats(columns[i].children, columns[i].child_count))
            return true;
    }
    return false;
}

bool sql_can_write_type(const Column *column)
{
    for (size_t i = 0; i < column->child_count; i++) {
        if (!sql_can_write_type(&column->children[i]))
            return false;
    }
    return type_is_nested(column->type) || column->type.id == TYPE_DECIMAL || scalar_name(column->type.id) != NULL;
}

void sql_write_type(Buffer *sql, const Column *column)
{
    TypeId type = column->type.id;

    if (type == TYPE_DECIMAL) {
        buffer_printf(sql, "DECIMAL(%d, %d)", column->type.precision, column->type.scale);
    } else if (column->type.precision == SQL_PRECISION_OF_DOUBLE) {
        buffer_add_text(sql, "DOUBLE");
    } else if (type == TYPE_LIST) {
        sql_write_type(sql, column->children);
        buffer_add_text(sql, "[]");
    } else if (!type_is_nested(column->type)) {
        buffer_add_text(sql, scalar_name(type));
    } else {
        for (size_t i = 0; i < column->child_count; i++) {
            buffer_add_text(sql, i > 0 ? ", " : type == TYPE_MAP ? "MAP(" : "STRUCT(");
            if (type == TYPE_STRUCT) {
                buffer_add_quoted(sql, column->children[i].name, '"');
                buffer_add_char(sql, ' ');
            }
            sql_write_type(sql, &column->children[i]);
        }
        buffer_add_char(sql, ')');
    }
}

/* The x tells an empty text from NULL. */
void sql_write_cell(Buffer *out, const Column *column, const Value *value)
{
    Buffer text = {0};

    if (type_is_nested(column->type))
        value_format_cell(&text, column, value);
    else if (!type_holds_bytes(column->type))
        value_format(&text, column->type, TEXT_DUCKDB, value);
    buffer_add_char(out, 'x');
    value_format(out, (Type){.id = TYPE_BLOB}, TEXT_API,
                 type_holds_bytes(column->type) ? value : &(Value){.bytes = {text.data, text.size}});
    buffer_free(&text);
}

void sql_write_cell_reader(Buffer *sql, const Column *column, const char *text)
{
    buffer_printf(sql, "CAST(%s(unhex(substr(%s, 2))) AS ", column->type.id == TYPE_BLOB ? "" : "decode", text);
    sql_write_type(sql, column);
    buffer_add_char(sql, ')');
}

void sql_write_constant(Buffer *sql, const Column *column, const Value *value)
{
    Buffer literal = {0};

    /* A number or a time needs no escaping, and DuckDB folds this form faster. */
    if (!value->is_null && !type_is_nested(column->type) && !type_holds_bytes(column->type)) {
        buffer_add_text(sql, "CAST('");
        value_format(sql, column->type, TEXT_DUCKDB, value);
        buffer_add_text(sql, "' AS ");
        sql_write_type(sql, column);
        buffer_add_char(sql, ')');
        return;
    }
    if (!value->is_null) {
        buffer_add_char(&literal, '\'');
        sql_write_cell(&literal, column, value);
        buffer_add_char(&literal, '\'');
    }
    sql_write_cell_reader(sql, column, value->is_null ? "NULL::VARCHAR" : buffer_text(&literal));
    buffer_free(&literal);
}

static const char *member_of(Arena *arena, const char *whole, const char *name)
{
    Buffer text = {0};

    buffer_printf(&text, "struct_extract(%s, ", whole);
    buffer_add_quoted(&text, name, '\'');
    buffer_add_char(&text, ')');
    return buffer_finish(&text, arena);
}

static void write_members(Buffer *sql, Arena *arena, const Column *column, const FieldOrigin *origin, const char *whole,
                          int depth)
{
    for (size_t i = 0; i < column->child_count; i++) {
        const FieldOrigin *child = &origin->children[i];
        const char *entry_member = column->type.id == TYPE_STRUCT ? NULL : i == 0 ? "key" : "value";

        buffer_add_text(sql, i == 0 ? "struct_pack(" : ", ");
        buffer_add_quoted(sql, entry_member != NULL ? entry_member : column->children[i].name, '"');
        buffer_add_text(sql, " := ");
        sql_write_origin(sql, arena, &column->children[i], child,
                         child->field == NULL
                             ? NULL
                             : member_of(arena, whole, entry_member != NULL ? entry_member : child->field->name),
                         depth + 1);
    }
    buffer_add_char(sql, ')');
}

/* Whether a cast, which matches struct fields by name, would pair each with the right one. */
static bool is_in_place(const Column *column, const FieldOrigin *origin)
{
    if (origin->field == NULL || origin->field->child_count != column->child_count)
        return false;
    for (size_t i = 0; i < column->child_count; i++) {
        const FieldOrigin *child = &origin->children[i];

        if (!is_in_place(&column->children[i], child) || child->field != &origin->field->children[i] ||
            (column->type.id == TYPE_STRUCT && !text_equal(child->field->name, column->children[i].name)))
            return false;
    }
    return true;
}

void sql_write_origin(Buffer *sql, Arena *arena, const Column *column, const FieldOrigin *origin, const char *field,
                      int depth)
{
    const char *item = arena_printf(arena, "item%d", depth);

    if (origin->field == NULL) {
        sql_write_constant(sql, column, &origin->constant);
    } else if (is_in_place(column, origin)) {
        buffer_printf(sql, "CAST(%s AS ", field);
        sql_write_type(sql, column);
        buffer_add_char(sql, ')');
    } else if (column->type.id == TYPE_STRUCT) {
        /* struct_pack alone would turn a NULL into a struct of NULLs. */
        buffer_printf(sql, "CASE WHEN %s IS NOT NULL THEN ", field);
        write_members(sql, arena, column, origin, field, depth);
        buffer_add_text(sql, " END");
    } else if (column->type.id == TYPE_LIST) {
        buffer_printf(sql, "list_transform(%s, lambda %s: ", field, item);
        sql_write_origin(sql, arena, column->children, origin->children, item, depth + 1);
        buffer_add_char(sql, ')');
    } else {
        buffer_printf(sql, "map_from_entries(list_transform(map_entries(%s), lambda %s: ", field, item);
        write_members(sql, arena, column, origin, item, depth);
        buffer_add_text(sql, "))");
    }
}

void sql_write_field_ids(Buffer *sql, const Column *column, const char *name)
{
    TypeId type = column->type.id;

    buffer_add_quoted(sql, name, '\'');
    buffer_printf(sql, ": {__duckdb_field_id: %" PRId64, column->id);
    for (size_t i = 0; i < column->child_count; i++) {
        buffer_add_text(sql, ", ");
        sql_write_field_ids(sql, &column->children[i],
                            type == TYPE_STRUCT ? column->children[i].name
                            : type == TYPE_LIST ? "element"
                            : i == 0            ? "key"
                                                : "value");
    }
    buffer_add_char(sql, '}');
}
