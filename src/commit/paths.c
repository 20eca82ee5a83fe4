/* Duplicate paths: one indexed query for a whole group, then a set in memory. */
#include <string.h>

#include "append.h"

struct PathClaim {
    const char *key;
    const bool *owner;    /* NULL for a file in the catalog */
    const LivePath *live; /* that file */
    UT_hash_handle hh;
};

void path_check_add(PathCheck *check, const Append *append)
{
    Arena *arena = check->workspace->arena;
    const Table *table = &append->table->table;
    bool known = append->files.count == 0;

    VECTOR_EACH (other, &check->tables)
        known |= *other == table;
    if (!known)
        *VECTOR_ADD(arena, &check->tables) = table;
    /* DuckDB stores an imported file by its complete path even when it lies in the table's folder. */
    VECTOR_EACH (added, &append->files) {
        *VECTOR_ADD(arena, &check->spellings) = added->location;
        if (added->file.path_is_relative)
            *VECTOR_ADD(arena, &check->spellings) = added->file.path;
    }
}

static PathClaim *find_or_add(PathCheck *check, int64_t table_id, const char *location, bool *is_new)
{
    Arena *arena = check->workspace->arena;
    Buffer text = {0};
    PathClaim *claim;

    buffer_add_int(&text, table_id);
    buffer_add_char(&text, ' ');
    buffer_add_text(&text, location);
    const char *key = buffer_finish(&text, arena);

    HASH_FIND_STR(check->claims, key, claim);
    *is_new = claim == NULL;
    if (claim == NULL) {
        claim = ARENA_NEW(arena, PathClaim);
        claim->key = key;
        HASH_ADD_KEYPTR(hh, check->claims, key, strlen(key), claim);
    }
    return claim;
}

bool path_check_load(PathCheck *check, Error *error)
{
    Arena *arena = check->workspace->arena;
    bool is_new;

    if (check->spellings.count == 0)
        return true;
    if (check->presumed) {
        store_insist_on_new_paths(check->workspace->store, &check->spellings);
        return true;
    }
    store_read_live_paths(check->workspace->store, arena, &check->spellings, &check->live);
    if (!store_flush(check->workspace->store, error))
        return false;
    VECTOR_EACH (live, &check->live) {
        VECTOR_EACH (table, &check->tables) {
            if ((*table)->id != live->table_id)
                continue;
            const char *path = path_resolve(arena, (*table)->version->path, live->path, live->path_is_relative);

            find_or_add(check, live->table_id, storage_normalize_path(arena, path), &is_new)->live = live;
        }
    }
    return true;
}

bool path_check_claim(PathCheck *check, const Append *append, const bool *owner, Error *error)
{
    const Table *table = &append->table->table;

    VECTOR_EACH (added, &append->files) {
        bool is_new;
        PathClaim *claim = find_or_add(check, table->id, added->location, &is_new);

        if (is_new || (claim->live == NULL && !*claim->owner)) {
            claim->owner = owner;
            continue;
        }
        if (claim->live != NULL)
            error_fill(error, ERROR_DUPLICATE_FILE,
                       "%s is in table %s already, as file %" PRId64 " since snapshot %" PRId64, added->location,
                       table->version->text, claim->live->file_id, claim->live->begin);
        else
            error_fill(error, ERROR_DUPLICATE_FILE, "%s is being added to table %s %s", added->location,
                       table->version->text, claim->owner == owner ? "twice" : "by another commit");
        return error_under_item(error, added->member, added->position);
    }
    return true;
}

void path_check_free(PathCheck *check)
{
    HASH_CLEAR(hh, check->claims);
}
