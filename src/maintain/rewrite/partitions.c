/* Naming a partition. */
#include <limits.h>
#include <string.h>

#include "tarn/base/text.h"
#include "task.h"

/* Leaves room in a path, or an object's key, for the table's folder and the file's name. */
#define FOLDER_LIMIT 512

const char *partition_key_text(Arena *arena, int64_t partition_id, const TextList *values)
{
    Buffer key = {0};

    buffer_add_int(&key, partition_id);
    VECTOR_EACH (value, values) {
        buffer_add_char(&key, ',');
        if (*value != NULL)
            buffer_add_quoted(&key, *value, '"');
    }
    return buffer_finish(&key, arena);
}

static bool is_taken(const TextList *taken, const char *name)
{
    VECTOR_EACH (other, taken) {
        if (text_same_name(*other, name))
            return true;
    }
    return false;
}

static const char *key_name(const Task *task, const PartitionKey *key, const TextList *taken)
{
    static const char *const PREFIXES[] = {[TRANSFORM_BUCKET] = "bucket",
                                           [TRANSFORM_YEAR] = "year",
                                           [TRANSFORM_MONTH] = "month",
                                           [TRANSFORM_DAY] = "day",
                                           [TRANSFORM_HOUR] = "hour",
                                           [TRANSFORM_EPOCH_YEAR] = "epoch_year",
                                           [TRANSFORM_EPOCH_MONTH] = "epoch_month",
                                           [TRANSFORM_EPOCH_DAY] = "epoch_day",
                                           [TRANSFORM_EPOCH_HOUR] = "epoch_hour"};
    const Column *column = column_find_id(task->columns, task->column_count, key->column_id);
    TransformKind kind = key->transform.kind;

    if (column == NULL || kind >= COUNT_OF(PREFIXES))
        return NULL;
    const char *name = kind == TRANSFORM_IDENTITY ? column->name : PREFIXES[kind];

    if (name == NULL || !is_taken(taken, name))
        return name;
    const char *longer = arena_printf(task->arena, "%s_%s", name, column->name);

    name = longer;
    for (int number = 2; is_taken(taken, name); number++)
        name = arena_printf(task->arena, "%s_%d", longer, number);
    return name;
}

static const char *spell_folder(const Task *task, const PartitionSpec *spec, const TextList *values)
{
    const char *folder = "";
    TextList names = {0};

    for (size_t i = 0; i < values->count; i++) {
        const char *name = key_name(task, &spec->keys.items[i], &names);
        const char *value = values->items[i] == NULL ? "__HIVE_DEFAULT_PARTITION__" : values->items[i];

        if (name == NULL)
            return "";
        *VECTOR_ADD(task->arena, &names) = name;
        const char *step = arena_printf(task->arena, "%s=%s", text_percent_encode(task->arena, name, false),
                                        text_percent_encode(task->arena, value, false));

        folder = arena_printf(task->arena, "%s%s/", folder, step);
        if (strlen(step) > NAME_MAX || strlen(folder) > FOLDER_LIMIT)
            return "";
    }
    return folder;
}

const char *partition_folder(const Task *task, int64_t partition_id, const TextList *values)
{
    const char *uses_folders = options_find(&task->options, "hive_file_pattern");

    if (uses_folders != NULL && !text_same_name(uses_folders, "true"))
        return "";
    VECTOR_EACH (spec, &task->table.history->partitionings) {
        if (spec->id == partition_id && spec->keys.count == values->count)
            return spell_folder(task, spec, values);
    }
    return "";
}
