#include "tarn/commit/import_paths.h"

#include "commit/transaction/writer_cache.h"
#include "shared_folder.h"
#include "tarn/commit/confine.h"
#include "tarn/commit/inner_lakes.h"
#include "tarn/plan/definitions.h"

typedef struct {
    const WriterCache *cache;
    Arena *arena;
    const Rights *rights;
    const ObjectName *table;
    const TextList *patterns;
} PathSearch;

static bool find_files(Arena *arena, const char *pattern, size_t position, ImportPaths *found, Error *error)
{
    TextList paths = {0};

    if (!storage_glob(found->storage, arena, pattern, &paths, error))
        return false;
    VECTOR_EACH (path, &paths) {
        *VECTOR_ADD(arena, &found->paths) = *path;
        *VECTOR_ADD(arena, &found->patterns) = (int64_t)position;
    }
    return found->paths.count <= STORAGE_GLOB_LIMIT ||
           error_set(error, ERROR_TOO_LARGE, "an import is past the limit of %d files", STORAGE_GLOB_LIMIT);
}

static bool find_all_files(const PathSearch *search, ImportPaths *found, Error *error)
{
    const char *data_path = database_data_path(search->cache->database);
    Arena *arena = search->arena;

    for (size_t i = 0; i < search->patterns->count; i++) {
        const char *path = search->patterns->items[i];

        if (!find_files(arena, path_resolve(arena, data_path, path, !storage_path_is_absolute(path)), i, found, error))
            return error_under_item(error, "paths", i);
    }
    return true;
}

static bool find_writable_table(ReadTransaction *transaction, const Rights *rights, const ObjectName *name,
                                Table *table, Error *error)
{
    if (!read_transaction_begin(transaction, NULL, error))
        return false;
    if (definition_find(transaction, rights, name, transaction->head.id, table, error))
        return history_check_level(table->history, rights, LEVEL_WRITE, name->text, error);
    if (error_is_unknown_name(error))
        error_fill_hint(error, "only an admin of the lake may import into a table that does not exist yet");
    return false;
}

/* Nothing outside the table's folder is listed or read, since even an error would tell of it. */
static bool find_own_files(const PathSearch *search, DbConnection *db, ImportPaths *found, Error *error)
{
    const Storage *storage = search->cache->storage;
    Arena *arena = search->arena;
    ReadTransaction transaction = {.planner = search->cache->planner, .db = db, .arena = arena};
    int64_t position;
    bool is_shared;
    Table table;

    if (!find_writable_table(&transaction, search->rights, search->table, &table, error))
        return error_under_key(error, "table");
    if (!shared_folder_detect(db, arena, search->rights, &table, &is_shared, error) ||
        (is_shared && !shared_folder_check_patterns(search->patterns, error)))
        return false;
    const char *folder = table.version->path;

    db_rollback(db);
    found->table_id = table.id;
    found->storage = storage_narrow(storage, arena, folder);
    if (!storage_check_confined(storage, arena, folder,
                                storage_normalize_path(arena, path_resolve(arena, folder, "*", true)), error) ||
        !find_all_files(search, found, error) ||
        (is_shared && !shared_folder_check_matches(search->patterns, found, error)))
        return false;
    if (confine_paths(storage, db, arena, &table, &found->paths, &position, error))
        return true;
    if (position == NONE)
        return false;
    return error_under_item(error, "paths", (size_t)found->patterns.items[position]);
}

bool import_find_paths(Committer *committer, Arena *arena, const Rights *rights, const ObjectName *table,
                       const TextList *patterns, ImportPaths *found, Error *error)
{
    const WriterCache *cache = committer_cache(committer);
    PathSearch search = {.cache = cache, .arena = arena, .rights = rights, .table = table, .patterns = patterns};
    DbConnection *db;

    *found = (ImportPaths){.storage = cache->storage, .table_id = NONE};
    if (rights_cover_lake(rights, LEVEL_ADMIN))
        return find_all_files(&search, found, error);
    if (!db_acquire(cache->database, &db, error))
        return false;
    bool is_allowed = find_own_files(&search, db, found, error);

    db_release(db);
    return is_allowed &&
           (inner_lakes_refuse(cache->storage, arena, database_data_path(cache->database), &found->paths, error) ||
            error_under_key(error, "paths"));
}
