/*
 * Keeping a writer to a table's own files. The folder alone is not enough: a rename keeps it, so the next table of the
 * old name shares it.
 */
#include <string.h>

#include "commit/transaction/authorize.h"
#include "table_files.h"
#include "tarn/base/text.h"
#include "tarn/db/paths.h"
#include "tarn/db/registrations.h"

bool commit_is_confined(const Commit *commit)
{
    return !rights_cover_lake(commit->rights, LEVEL_ADMIN);
}

/* The schedule does not say whose a file was, but the table's registrations tell its own. */
static bool list_own_scheduled(DbConnection *db, Arena *arena, const Table *table, const TextList *paths,
                               IdList *file_ids, Error *error)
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
    db_read_path_entries(db, arena, &spellings, &entries);
    if (!db_flush(db, error))
        return false;
    VECTOR_EACH (entry, &entries)
        *VECTOR_ADD(arena, file_ids) = entry->file_id;
    return true;
}

bool confine_paths(const Storage *storage, DbConnection *db, Arena *arena, const Table *table, const TextList *paths,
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
    db_read_path_uses(db, arena, paths, &uses);
    if (!db_flush(db, error))
        return false;
    VECTOR_EACH (use, &uses) {
        if (use->table_id == NONE)
            *VECTOR_ADD(arena, &scheduled) = storage_normalize_path(arena, use->path);
    }
    if (scheduled.count > 0 && !list_own_scheduled(db, arena, table, &scheduled, &own_ids, error))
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

bool confine_files(CommitContext *context, const Table *table, const TextList *paths, Error *error)
{
    int64_t position;

    if (!commit_is_confined(context->commit) ||
        confine_paths(context->cache->storage, context->db, context->arena, table, paths, &position, error))
        return true;
    if (position == NONE)
        return false;
    error_prefix_key(error, "path");
    return error_under_item(error, "files", (size_t)position);
}
