/* A partition's grouping key and its folder. */
#include "partitions.h"

#include "tarn/base/text.h"
#include "tarn/lake/keys.h"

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

const char *partition_folder(const Task *task, int64_t partition_id, const TextList *values)
{
    const char *uses_folders = options_find(&task->options, "hive_file_pattern");

    if (uses_folders != NULL && !text_same_name(uses_folders, "true"))
        return "";
    VECTOR_EACH (spec, &task->table.history->partitionings) {
        if (spec->id == partition_id && spec->keys.count == values->count)
            return partition_spec_folder(task->arena, spec, task->columns, task->column_count, values);
    }
    return "";
}
