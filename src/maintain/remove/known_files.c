/* Reading the catalog's files into a set of hashes, and searching it. */
#include "known_files.h"

#include <string.h>
#include <sys/stat.h>

#include "maintain/rewrite/task.h"
#include "tarn/base/text.h"
#include "tarn/db/paths.h"
#include "tarn/db/tasks.h"
#include "tarn/db/write.h"

#define WINDOW_FILES 5000

static int64_t hash_of(const char *text)
{
    uint64_t hash = 0;

    for (; *text != '\0'; text++)
        hash = rewrite_digest((int64_t)hash, (unsigned char)*text);
    return (int64_t)hash;
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash == NULL ? path : slash + 1;
}

static IdList *growing_list(KnownFiles *known)
{
    return known->next_file_id == 0 ? &known->initial : &known->recent;
}

void known_files_add(KnownFiles *known, const char *identity)
{
    *VECTOR_ADD(known->arena, growing_list(known)) = hash_of(identity);
}

/* A path that seems to lie elsewhere may lead into the data path through another mount or URL, so its name is added. */
void known_files_add_row(KnownFiles *known, const char *identity, const char *stored_path)
{
    if (text_starts_with(identity, known->root))
        known_files_add(known, identity);
    else if (stored_path != NULL)
        known_files_add(known, name_of(stored_path));
}

void known_files_sort(KnownFiles *known)
{
    ids_sort(growing_list(known));
}

/* Most files lie in the same folder as the file before them. Remembering it saves resolving its links again. */
typedef struct {
    Bytes spelling;
    const char *identity;
} LastFolder;

static const char *identify(Arena *arena, const char *path, LastFolder *last)
{
    const char *name = name_of(path);
    Bytes folder = {path, (size_t)(name - path)};
    struct stat status;

    if (path[0] != '/' || folder.size == 1 || lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return storage_identify(arena, path);
    if (last->identity == NULL || bytes_compare(folder, last->spelling) != 0)
        *last = (LastFolder){folder, storage_identify(arena, arena_copy_bytes(arena, folder))};
    return arena_printf(arena, "%s/%s", last->identity, name);
}

static bool read_window(RunningJob *run, Arena *arena, KnownFiles *known, FileWindow *window, int64_t last_id,
                        Error *error)
{
    CatalogFiles files = {0};
    LastFolder folder = {0};

    db_read_window_end(run->db, window->delete_files, window->ids.first, WINDOW_FILES, &window->ids.last);
    if (!db_flush(run->db, error))
        return false;
    window->ids.last = window->ids.last > last_id ? FOREVER : window->ids.last;
    db_read_catalog_files(run->db, arena, window, &files);
    if (!db_flush(run->db, error))
        return false;
    VECTOR_EACH (file, &files) {
        bool is_placed = file->path != NULL && storage_path_is_absolute(file->path);
        const char *identity = is_placed ? identify(arena, file->path, &folder) : "";

        known_files_add_row(known, identity, file->stored_path);
    }
    return true;
}

/*
 * Each window of ids is read in a transaction of its own. No file is missed, because a row that replaces others has a
 * higher id.
 */
static bool read_files(RunningJob *run, KnownFiles *known, int64_t last_id, Error *error)
{
    Arena *arena = arena_new();
    bool read = true;

    for (int kind = 0; kind < 2; kind++) {
        FileWindow window = {.delete_files = kind == 1, .ids.last = known->next_file_id - 1};

        for (; read && window.ids.last != FOREVER; arena_reset(arena)) {
            window.ids.first = window.ids.last + 1;
            read = read_window(run, arena, known, &window, last_id, error) &&
                   (window.ids.last == FOREVER || run_yield(run, error));
        }
    }
    arena_free(arena);
    return read;
}

bool known_files_refresh(RunningJob *run, KnownFiles *known, Error *error)
{
    WriteState state;

    /* A task's commit swaps its lease for its files, so the leases are read first. */
    known->task_ids.count = 0;
    db_begin_write(run->db);
    db_read_task_ids(run->db, known->arena, &known->task_ids);
    db_read_write_state(run->db, &state);
    if (!db_flush(run->db, error))
        return false;
    db_rollback(run->db);
    if (!read_files(run, known, state.head.next_file_id, error))
        return false;
    known_files_sort(known);
    known->next_file_id = state.head.next_file_id;
    return true;
}

static bool has_hash(const KnownFiles *known, int64_t hash)
{
    return ids_contain(&known->initial, hash) || ids_contain(&known->recent, hash);
}

bool known_files_have(const KnownFiles *known, const char *identity)
{
    const char *name = name_of(identity);

    for (size_t i = 0; text_starts_with(name, OUTPUT_PREFIX) && i < known->task_ids.count; i++) {
        if (text_starts_with(name + strlen(OUTPUT_PREFIX), known->task_ids.items[i]))
            return true;
    }
    return has_hash(known, hash_of(identity)) || has_hash(known, hash_of(name));
}
