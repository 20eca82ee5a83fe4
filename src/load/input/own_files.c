/* Telling a table's own files from its inputs. */
#include "own_files.h"

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/db/paths.h"

#define ID_DIGITS 8

/* The catalog does not know such a file before its commit, or if that has failed. */
static bool has_generated_name(const char *path)
{
    static const char *const PREFIXES[] = {"/ducklake-", "/tarn-", "/iceberg-"};
    const char *name = strrchr(path, '/');

    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        if (text_starts_with(name, PREFIXES[i]) && strspn(name + strlen(PREFIXES[i]), "0123456789abcdef") >= ID_DIGITS)
            return text_equal(strrchr(name, '.'), ".parquet");
    }
    return false;
}

/* Those that a snapshot of the table has, or that wait to be removed. */
static bool find_used(LoadRun *run, const TextList *paths, TextList *used, Error *error)
{
    PathUses uses = {0};
    DbConnection *db;

    if (paths->count == 0 || run->table.history == NULL || !run->options->skip_loaded)
        return true;
    if (!db_acquire(run->lake->database, &db, error))
        return false;
    db_read_path_uses(db, run->arena, paths, &uses);
    bool is_read = db_flush(db, error);

    db_release(db);
    VECTOR_EACH (use, &uses) {
        if (use->table_id == run->table.id || use->table_id == NONE)
            *VECTOR_ADD(run->arena, used) = storage_identify(run->arena, use->path);
    }
    texts_sort(used);
    return is_read;
}

bool own_files_leave_out(LoadRun *run, TextList *paths, Error *error)
{
    const char *folder = storage_identify_folder(run->arena, run->table.version->path);
    const char **identities = ARENA_ARRAY(run->arena, const char *, paths->count);
    TextList inside = {0};
    TextList used = {0};
    TextList inputs = {0};

    for (size_t i = 0; i < paths->count; i++) {
        identities[i] = storage_identify(run->arena, paths->items[i]);
        if (text_starts_with(identities[i], folder))
            *VECTOR_ADD(run->arena, &inside) = storage_normalize_path(run->arena, paths->items[i]);
    }
    if (!find_used(run, &inside, &used, error))
        return false;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = identities[i];

        if (!text_starts_with(path, folder) || !(has_generated_name(path) || texts_contain(&used, path)))
            *VECTOR_ADD(run->arena, &inputs) = paths->items[i];
    }
    if (inputs.count < paths->count)
        *VECTOR_ADD(run->arena, &run->outcome.remarks) =
            arena_printf(run->arena, "the table's own files were left out: %zu", paths->count - inputs.count);
    *paths = inputs;
    return true;
}
