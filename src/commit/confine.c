/*
 * Keeping a writer to a table's own files. The folder alone is not enough: a rename keeps it, so the next table of the
 * old name shares it.
 */
#include <string.h>

#include "authorize.h"
#include "table_files.h"
#include "tarn/store/paths.h"
#include "tarn/store/registrations.h"

bool commit_is_confined(const Commit *commit)
{
    return !rights_cover_lake(commit->rights, LEVEL_ADMIN);
}

/* The schedule does not say whose a file was, but the table's registrations tell its own. */
static bool list_own_scheduled(Store *store, Arena *arena, const Table *table, const TextList *paths, IdList *file_ids,
                               Error *error)
{
    const char *folder = folder_normalize(arena, table->version->path);
    PathSpellings spellings = {0};
    PathEntries entries = {0};

    VECTOR_EACH (path, paths) {
        if (!text_starts_with(*path, folder))
            continue;
        *VECTOR_ADD(arena, &spellings.of_registrations) = *path + strlen(folder);
        *VECTOR_ADD(arena, &spellings.table_ids) = table->id;
    }
    store_read_path_entries(store, arena, &spellings, &entries);
    if (!store_flush(store, error))
        return false;
    VECTOR_EACH (entry, &entries)
        *VECTOR_ADD(arena, file_ids) = entry->file_id;
    return true;
}

bool confine_paths(const Storage *storage, Store *store, Arena *arena, const Table *table, const TextList *paths,
                   int64_t *position, Error *error)
{
    PathUses uses = {0};
    TextList scheduled = {0};
    IdList own_ids = {0};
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
        if (use->table_id == NONE)
            *VECTOR_ADD(arena, &scheduled) = storage_normalize_path(arena, use->path);
    }
    if (scheduled.count > 0 && !list_own_scheduled(store, arena, table, &scheduled, &own_ids, error))
        return false;
    VECTOR_EACH (use, &uses) {
        if (use->table_id == NONE ? !ids_contain(&own_ids, use->file_id) : use->table_id != table->id)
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
