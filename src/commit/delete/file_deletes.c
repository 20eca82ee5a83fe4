/* Finding the deletes of a data file, and reading them into a bitmap. */
#include "file_deletes.h"

#include <stdlib.h>

#include "tarn/base/memory.h"

FileDeletes file_deletes_find(const DeleteFiles *files, const InlinedDeletes *inlined, int64_t file_id,
                              int64_t record_count)
{
    FileDeletes deletes = {.file_id = file_id, .record_count = record_count};

    deletes.files.items = RUN_OF(files, data_file_id, file_id, &deletes.files.count);
    deletes.inlined.items = RUN_OF(inlined, file_id, file_id, &deletes.inlined.count);
    return deletes;
}

int64_t file_deletes_count(const FileDeletes *deletes)
{
    int64_t count = (int64_t)deletes->inlined.count;

    VECTOR_EACH (file, &deletes->files)
        count += file->life.end == FOREVER ? MAX_OF(file->delete_count, 0) : 0;
    return count;
}

/* By path, since the id of a delete file that this commit adds differs from one attempt to the next. */
const char *file_deletes_key(Arena *arena, const FileDeletes *deletes)
{
    Buffer key = {0};

    VECTOR_EACH (file, &deletes->files) {
        if (file->life.end == FOREVER)
            buffer_add_quoted(&key, file->path == NULL ? "" : file->path, '"');
    }
    return buffer_finish(&key, arena);
}

KeptDeletes file_deletes_keep(const CommitContext *context, const Table *table, const FileDeletes *deletes)
{
    Arena *arena = context->commit->arena;
    KeptDeletes kept = {.file_id = deletes->file_id, .record_count = deletes->record_count};

    VECTOR_EACH (file, &deletes->files) {
        if (file->life.end == FOREVER && file->path != NULL)
            *VECTOR_ADD(arena, &kept.files) = table_file_of_deletes(context, table, file);
    }
    VECTOR_EACH (delete, &deletes->inlined)
        *VECTOR_ADD(arena, &kept.inlined) = delete->position;
    return kept;
}

bool position_set_add(void *argument, int64_t position, Error *error)
{
    PositionSet *set = argument;

    if (position < 0 || position >= set->record_count)
        return error_set(error, ERROR_INVALID_FILE,
                         "position %" PRId64 " is outside the data file, which has %" PRId64 " rows", position,
                         set->record_count);
    if (position >= POSITION_SET_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "position %" PRId64 " is past the limit of 2^31 - 1", position);
    if (set->bits == NULL)
        set->bits = memory_alloc((size_t)MIN_OF(set->record_count, POSITION_SET_LIMIT) / 8 + 1);
    set->count += !position_set_has(set, position);
    set->bits[position / 8] |= (uint8_t)(1U << position % 8);
    return true;
}

bool position_set_has(const PositionSet *set, int64_t position)
{
    return set->bits != NULL && position >= 0 && position < MIN_OF(set->record_count, POSITION_SET_LIMIT) &&
           (set->bits[position / 8] >> position % 8 & 1) != 0;
}

void position_set_free(PositionSet *set)
{
    free(set->bits);
    set->bits = NULL;
}

bool position_set_read(PositionSet *set, const Storage *storage, Arena *scratch, const KeptDeletes *deletes,
                       Error *error)
{
    VECTOR_EACH (file, &deletes->files) {
        if (!table_file_read_positions(storage, scratch, file, position_set_add, set, error))
            return false;
    }
    VECTOR_EACH (position, &deletes->inlined) {
        if (!position_set_add(set, *position, error))
            return false;
    }
    return true;
}
