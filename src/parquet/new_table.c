/* The columns of a table that is made for a file. */
#include "file.h"

static Column new_column(Arena *arena, const char *name, Type type)
{
    /* Format 1.0 has no type for a column of nothing but NULLs; this is the one that DuckDB gives it. */
    if (type.id == TYPE_NULL)
        type.id = TYPE_INT32;
    return (Column){.id = NONE, .name = name, .type = type, .type_name = type_name(arena, type), .nullable = true};
}

static const char *child_name(const Field *parent, size_t index)
{
    return parent->type.id == TYPE_LIST ? "element" : parent->children[index].name;
}

/* Leaves room for `spare` more children. `prefix` is the dotted name of `field` with a dot, or empty. */
static bool add_children(Arena *arena, const Field *field, const char *prefix, size_t spare, Column *column,
                         Error *error)
{
    column->child_count = field->child_count;
    column->children = ARENA_ARRAY(arena, Column, field->child_count + spare);
    for (size_t i = 0; i < field->child_count; i++) {
        const Field *child = &field->children[i];
        const char *name = child_name(field, i);

        if (child->problem != NULL)
            return error_set(error, ERROR_UNSUPPORTED, "column \"%s%s\" %s", prefix, name, child->problem);
        column->children[i] = new_column(arena, arena_copy_text(arena, name), child->type);
        if (type_is_nested(child->type) &&
            !add_children(arena, child, arena_printf(arena, "%.200s%s.", prefix, name), 0, &column->children[i], error))
            return false;
    }
    return true;
}

bool parquet_table_columns(Arena *arena, const ParquetFile *file, const PathValues *path_values, Column **columns,
                           size_t *count, Error *error)
{
    size_t folder_count = path_values == NULL ? 0 : path_values->count;
    Column table;

    if (!add_children(arena, &file->root, "", folder_count, &table, error))
        return false;
    for (size_t i = 0; i < folder_count; i++) {
        const PathValue *folder = &path_values->items[i];

        if (column_find(table.children, table.child_count, folder->name) == NULL)
            table.children[table.child_count++] =
                new_column(arena, arena_copy_text(arena, folder->name), path_value_type(arena, folder));
    }
    *columns = table.children;
    *count = table.child_count;
    return true;
}
