/* What the catalog knows of new files' paths: one indexed query for a whole group, then a set in memory. */
#include "paths.h"

#include <string.h>

#include "table_files.h"
#include "tarn/base/text.h"

struct PathClaim {
    const char *location;
    PathEntries entries;
    const bool *owner; /* NULL while nobody has claimed it */
    int64_t table_id;  /* of the claim */
    UT_hash_handle hh;
};

static void add_spellings(PathSpellings *spellings, Arena *arena, const char *data_path, int64_t table_id,
                          const NewFile *file)
{
    const char *location = file->location;
    const char *inside = text_starts_with(location, data_path) ? location + strlen(data_path) : NULL;

    /* DuckDB stores an imported file by its complete path even when it lies in the table's folder. */
    *VECTOR_ADD(arena, &spellings->of_data_files) = location;
    *VECTOR_ADD(arena, &spellings->of_scheduled) = location;
    *VECTOR_ADD(arena, &spellings->of_registrations) = location;
    *VECTOR_ADD(arena, &spellings->table_ids) = table_id;
    if (inside != NULL)
        *VECTOR_ADD(arena, &spellings->of_scheduled) = inside;
    if (file->file.path_is_relative) {
        *VECTOR_ADD(arena, &spellings->of_data_files) = file->file.path;
        *VECTOR_ADD(arena, &spellings->of_registrations) = file->file.path;
        *VECTOR_ADD(arena, &spellings->table_ids) = table_id;
        return;
    }
    /* It may lie in another table's folder. */
    for (const char *slash = inside == NULL ? NULL : inside - 1; slash != NULL; slash = strchr(slash + 1, '/'))
        *VECTOR_ADD(arena, &spellings->of_data_files) = slash + 1;
}

void path_check_add(PathCheck *check, const Append *append)
{
    Arena *arena = check->cache->arena;

    if (check->data_path == NULL && append->files.count > 0)
        check->data_path = folder_normalize(arena, database_data_path(check->cache->database));
    VECTOR_EACH (file, &append->files)
        add_spellings(&check->spellings, arena, check->data_path, append->table->table.id, file);
}

static PathClaim *find(const PathCheck *check, const char *location)
{
    PathClaim *claim;

    HASH_FIND_STR(check->claims, location, claim);
    return claim;
}

static PathClaim *find_or_add(PathCheck *check, const char *location)
{
    PathClaim *claim = find(check, location);

    if (claim == NULL) {
        claim = ARENA_NEW(check->cache->arena, PathClaim);
        claim->location = location;
        HASH_ADD_KEYPTR(hh, check->claims, location, strlen(location), claim);
    }
    return claim;
}

bool path_check_load(PathCheck *check, Error *error)
{
    Arena *arena = check->cache->arena;
    PathEntries entries = {0};

    if (check->spellings.of_data_files.count == 0)
        return true;
    if (check->optimistic) {
        db_assert_new_paths(check->cache->db, &check->spellings);
        return true;
    }
    db_read_path_entries(check->cache->db, arena, &check->spellings, &entries);
    if (!db_flush(check->cache->db, error))
        return false;
    VECTOR_EACH (entry, &entries) {
        PathClaim *claim = find_or_add(check, storage_normalize_path(arena, entry->path));

        *VECTOR_ADD(arena, &claim->entries) = *entry;
    }
    return true;
}

PathEntries path_check_entries(const PathCheck *check, const NewFile *file)
{
    const PathClaim *claim = find(check, file->location);

    return claim == NULL ? (PathEntries){0} : claim->entries;
}

static bool is_claimed(const PathClaim *claim)
{
    return claim->owner != NULL && *claim->owner;
}

bool path_check_is_new(const PathCheck *check, const Append *append)
{
    VECTOR_EACH (file, &append->files) {
        const PathClaim *claim = find(check, file->location);

        if (claim != NULL &&
            (claim->entries.count > 0 || (is_claimed(claim) && claim->table_id != append->table->table.id)))
            return false;
    }
    return true;
}

bool path_check_claim(PathCheck *check, const Append *append, const bool *owner, Error *error)
{
    const Table *table = &append->table->table;

    VECTOR_EACH (file, &append->files) {
        PathClaim *claim = find_or_add(check, file->location);

        if (is_claimed(claim)) {
            error_fill(error, ERROR_DUPLICATE_FILE, "%s is being added to table %s %s", file->location,
                       table->version->text, claim->owner == owner ? "twice" : "by another commit");
            return error_under_item(error, file->member, file->position);
        }
        claim->owner = owner;
        claim->table_id = table->id;
    }
    return true;
}

void path_check_free(PathCheck *check)
{
    HASH_CLEAR(hh, check->claims);
}
