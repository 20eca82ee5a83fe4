/* Handing files over to clean-up. DuckDB's removes whatever is scheduled, so nothing is that it must keep. */
#include <string.h>

#include "append.h"
#include "tarn/commit/rewrite.h"
#include "tarn/parquet.h"

void files_list_retired(Arena *arena, const char *folder, const DeleteFiles *deletes, RetiredFiles *files)
{
    VECTOR_EACH (file, deletes)
        *VECTOR_ADD(arena, files) =
            (RetiredFile){file->id, path_resolve(arena, folder, file->path, file->path_is_relative), file->size_bytes};
}

bool files_retire(Database *database, DbConnection *db, Arena *arena, const RetiredFiles *files, int64_t *count,
                  Error *error)
{
    /* Normalising a name inside the folder keeps the folder's last slash. */
    const char *inside = storage_normalize_path(arena, path_resolve(arena, database_data_path(database), "x", true));
    size_t root_size = strlen(inside) - 1;
    TextList paths = {0};
    VECTOR(const RetiredFile *) inside_files = {0};
    TextList used = {0};
    PathUses uses = {0};

    VECTOR_EACH (file, files) {
        const char *path = storage_normalize_path(arena, file->path);

        if (strncmp(path, inside, root_size) != 0 || path[root_size] == '\0')
            continue;
        *VECTOR_ADD(arena, &paths) = path;
        *VECTOR_ADD(arena, &inside_files) = file;
    }
    if (paths.count > 0)
        db_read_table_uses(db, arena, &paths, root_size, &uses);
    if (!db_flush(db, error))
        return false;
    VECTOR_EACH (use, &uses)
        *VECTOR_ADD(arena, &used) = storage_normalize_path(arena, use->path);
    texts_sort(&used);
    for (size_t i = 0; i < paths.count; i++) {
        if (texts_contain(&used, paths.items[i]))
            continue;
        db_schedule_removal(db, inside_files.items[i]->id, paths.items[i] + root_size,
                            inside_files.items[i]->size_bytes);
        ++*count;
    }
    return true;
}

bool file_is_overwritten(const Storage *storage, Arena *arena, const ScheduledFile *file, bool *is_overwritten,
                         Error *error)
{
    Bytes tail;
    int64_t size;
    int64_t footer_size;

    *is_overwritten = false;
    if (file->size_bytes == NONE && !file->has_footer_digest)
        return true;
    if (!storage_read_tail(storage, arena, file->path, PARQUET_TAIL_SIZE, &tail, &size, error))
        return !storage_error_is_inconclusive(error);
    *is_overwritten = (file->size_bytes != NONE && size != file->size_bytes) ||
                      (file->has_footer_digest && !parquet_footer_size(tail, size, &footer_size, &(Error){0}));
    if (*is_overwritten || !file->has_footer_digest)
        return true;
    if (!storage_read_tail(storage, arena, file->path, (size_t)footer_size + PARQUET_TAIL_SIZE, &tail, &size, error))
        return !storage_error_is_inconclusive(error);
    *is_overwritten = (int64_t)digest_bytes(0, tail) != file->footer_digest;
    return true;
}
