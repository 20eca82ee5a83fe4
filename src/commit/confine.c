/*
 * Keeping a writer to a table's own files. The folder alone is not enough: a rename keeps it, so the next table of the
 * old name shares it.
 */
#include "authorize.h"
#include "tarn/store/paths.h"

bool commit_is_confined(const Commit *commit)
{
    return !rights_cover_lake(commit->rights, LEVEL_ADMIN);
}

bool confine_paths(const Storage *storage, Store *store, Arena *arena, const Table *table, const TextList *paths,
                   int64_t *position, Error *error)
{
    PathUses uses = {0};
    TextList foreign = {0};

    for (*position = 0; *position < (int64_t)paths->count; ++*position) {
        if (!storage_check_confined(storage, arena, table->version->path, paths->items[*position], error))
            return false;
    }
    *position = NONE;
    store_read_path_uses(store, arena, paths, &uses);
    if (!store_flush(store, error))
        return false;
    VECTOR_EACH (use, &uses) {
        if (use->table_id != table->id)
            *VECTOR_ADD(arena, &foreign) = storage_normalize_path(arena, use->path);
    }
    texts_sort(&foreign);
    for (*position = 0; *position < (int64_t)paths->count; ++*position) {
        if (texts_contain(&foreign, paths->items[*position]))
            return error_set(error, ERROR_FORBIDDEN, "this names a file that is, or was, another table's");
    }
    return true;
}

bool confine_files(Draft *draft, const Table *table, const TextList *paths, Error *error)
{
    int64_t position;

    if (!commit_is_confined(draft->commit) ||
        confine_paths(draft->workspace->storage, draft->store, draft->arena, table, paths, &position, error))
        return true;
    return position != NONE && (error_under_key(error, "path") || error_under_item(error, "files", (size_t)position));
}

bool confine_source(Draft *draft, const Table *table, const char *path, Error *error)
{
    return !commit_is_confined(draft->commit) ||
           storage_check_own_file(draft->workspace->storage, draft->arena, table->version->path, path, error);
}
