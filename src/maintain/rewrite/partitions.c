/* A partition's grouping key and its folder. */
#include "partitions.h"

#include "tarn/commit/file_layout.h"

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
    VECTOR_EACH (spec, &task->table.history->partitionings) {
        if (spec->id == partition_id && spec->keys.count == values->count)
            return file_partition_folder(task->arena, &task->options, spec, task->columns, task->column_count, values);
    }
    return "";
}
