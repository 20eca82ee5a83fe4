#include "known_files.h"

#include <string.h>
#include <sys/stat.h>

#include "maintain/rewrite/task.h"
#include "tarn/base/text.h"
#include "tarn/db/paths.h"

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

/* Most files lie in the folder of the one before, which saves following its links again. */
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

static bool read_window(RunningJob *run, Arena *arena, const char *root, FileWindow *window, int64_t last_id,
                        IdList *hashes, Error *error)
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

        /* Another mount or URL can lead into the data path, so elsewhere the name is all there is to go by. */
        if (text_starts_with(identity, root))
            *VECTOR_ADD(run->arena, hashes) = hash_of(identity);
        else if (file->stored_path != NULL)
            *VECTOR_ADD(run->arena, hashes) = hash_of(name_of(file->stored_path));
    }
    return true;
}

/* Windows are read one transaction each, which is safe because a row that replaces others has a higher id. */
static bool read_files(RunningJob *run, KnownFiles *known, int64_t last_id, IdList *hashes, Error *error)
{
    Arena *arena = arena_new();
    bool read = true;

    for (int kind = 0; kind < 2; kind++) {
        FileWindow window = {.delete_files = kind == 1, .ids.last = known->next_file_id - 1};

        for (; read && window.ids.last != FOREVER; arena_reset(arena)) {
            window.ids.first = window.ids.last + 1;
            read = read_window(run, arena, known->root, &window, last_id, hashes, error) &&
                   (window.ids.last == FOREVER || run_pause(run, error));
        }
    }
    arena_free(arena);
    return read;
}

bool known_files_refresh(RunningJob *run, KnownFiles *known, Error *error)
{
    IdList *hashes = known->next_file_id == 0 ? &known->settled : &known->recent;
    WriteState state;

    /* A task's commit swaps its lease for its files, so the leases are read first. */
    known->task_ids.count = 0;
    db_begin_write(run->db);
    db_read_task_ids(run->db, run->arena, &known->task_ids);
    db_read_write_state(run->db, &state);
    if (!db_flush(run->db, error))
        return false;
    db_rollback(run->db);
    if (!read_files(run, known, state.head.next_file_id, hashes, error))
        return false;
    ids_sort(hashes);
    known->next_file_id = state.head.next_file_id;
    return true;
}

void known_files_add(RunningJob *run, KnownFiles *known, const char *identity)
{
    *VECTOR_ADD(run->arena, &known->settled) = hash_of(identity);
}

static bool has_hash(const KnownFiles *known, int64_t hash)
{
    return ids_contain(&known->settled, hash) || ids_contain(&known->recent, hash);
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
