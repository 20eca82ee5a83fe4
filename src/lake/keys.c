/* The folder of a partition, and the column of a sort key. */
#include "tarn/lake/keys.h"

#include <limits.h>
#include <string.h>

#include "tarn/base/text.h"

/* An object's key has a limit, and must also hold the table's folder and the file's name. */
#define FOLDER_LIMIT 512

static bool is_taken(const TextList *taken, const char *name)
{
    VECTOR_EACH (other, taken) {
        if (text_same_name(*other, name))
            return true;
    }
    return false;
}

/* The column's name for the identity, and otherwise the transform's. If that is taken: `day_COLUMN`, `day_COLUMN_2`...
 */
static const char *folder_name(Arena *arena, const Column *column, Transform transform, const TextList *taken)
{
    const char *name = transform.kind == TRANSFORM_IDENTITY ? column->name
                       : transform.kind == TRANSFORM_BUCKET ? "bucket"
                                                            : transform_name(arena, transform);

    if (!is_taken(taken, name))
        return name;
    const char *longer = arena_printf(arena, "%s_%s", name, column->name);

    name = longer;
    for (int number = 2; is_taken(taken, name); number++)
        name = arena_printf(arena, "%s_%d", longer, number);
    return name;
}

const char *partition_spec_folder(Arena *arena, const PartitionSpec *spec, const Column *columns, size_t column_count,
                                  const TextList *values)
{
    const char *folder = "";
    TextList names = {0};

    for (size_t i = 0; i < spec->keys.count; i++) {
        const PartitionKey *key = &spec->keys.items[i];
        const Column *column = column_find_id(columns, column_count, key->column_id);
        const char *value = values->items[i] == NULL ? "__HIVE_DEFAULT_PARTITION__" : values->items[i];

        if (column == NULL || key->transform.kind == TRANSFORM_UNKNOWN)
            return "";
        const char *name = folder_name(arena, column, key->transform, &names);
        const char *step = arena_printf(arena, "%s=%s", text_percent_encode(arena, name, false),
                                        text_percent_encode(arena, value, false));

        *VECTOR_ADD(arena, &names) = name;
        folder = arena_printf(arena, "%s%s/", folder, step);
        if (strlen(step) > NAME_MAX || strlen(folder) > FOLDER_LIMIT)
            return "";
    }
    return folder;
}

const Column *sort_key_column(Arena *arena, const SortKey *key, const Column *columns, size_t column_count)
{
    const Column *named;
    Error ignored;

    if (key->expression == NULL || (key->dialect != NULL && !text_same_name(key->dialect, "duckdb")) ||
        !column_resolve(arena, columns, column_count, key->expression, &named, &ignored))
        return NULL;
    return named == column_find(columns, column_count, named->name) ? named : NULL;
}
