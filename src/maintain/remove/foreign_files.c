/* Telling whose a file in the data path is, by the folders that it lies in. */
#include "foreign_files.h"

#include <string.h>
#include <uthash.h>

#include "tarn/base/text.h"
#include "tarn/db/paths.h"

struct CheckedFolder {
    const char *identity;
    bool is_lake, was_reported;
    UT_hash_handle hh;
};

bool foreign_files_begin(RunningJob *run, const char *root, ForeignFiles *foreign, Error *error)
{
    *foreign = (ForeignFiles){.run = run, .root = root};
    VECTOR_EACH (path, &run->lake->other_lakes) {
        const char *identity = storage_identify_folder(run->arena, *path);

        if (run->job.type == JOB_ORPHANS && text_equal(identity, root))
            return error_set(error, ERROR_UNSUPPORTED,
                             "another lake has the same data path, so its files would pass for orphans");
        *VECTOR_ADD(run->arena, &foreign->foreign_folders) = identity;
    }
    if (run->job.type != JOB_ORPHANS)
        return true;
    /* A file under an import path is either in the catalog already, or may be about to be imported. */
    VECTOR_EACH (path, &run->lake->import_paths)
        *VECTOR_ADD(run->arena, &foreign->foreign_folders) = storage_identify_folder(run->arena, *path);
    db_read_table_folders(run->db, run->arena, &foreign->table_folders);
    if (!db_flush(run->db, error))
        return false;
    VECTOR_EACH (folder, &foreign->table_folders)
        *folder = storage_identify_folder(run->arena, *folder);
    texts_sort(&foreign->table_folders);
    return true;
}

void foreign_files_end(ForeignFiles *foreign)
{
    HASH_CLEAR(hh, foreign->checked);
}

static bool check_folder(ForeignFiles *foreign, Arena *scratch, Bytes identity, CheckedFolder **folder, Error *error)
{
    const RunningJob *run = foreign->run;

    HASH_FIND(hh, foreign->checked, identity.data, identity.size, *folder);
    if (*folder != NULL)
        return true;
    CheckedFolder *added = *folder = ARENA_NEW(run->arena, CheckedFolder);
    const char *data_path = database_data_path(run->lake->database);

    added->identity = arena_copy_bytes(run->arena, identity);
    if (!ownership_find_inner_lake(run->lake->storage, scratch,
                                   arena_printf(scratch, "%s%s", data_path, added->identity + strlen(foreign->root)),
                                   &added->is_lake, error))
        return false;
    HASH_ADD_KEYPTR(hh, foreign->checked, added->identity, identity.size, added);
    return true;
}

/*
 * A lake writes only into its tables' folders, so a file in any other folder may belong to a lake that Tarn does not
 * know.
 */
static void report_unknown_folder(const ForeignFiles *foreign, Arena *scratch, CheckedFolder *folder)
{
    if (!folder->was_reported)
        run_note_skip(foreign->run, NULL,
                      arena_printf(scratch, "%s%s is in no table's folder, so its files may be someone else's",
                                   database_data_path(foreign->run->lake->database),
                                   folder->identity + strlen(foreign->root)));
    folder->was_reported = true;
}

bool foreign_files_have(ForeignFiles *foreign, Arena *scratch, const char *identity, bool *is_foreign, Error *error)
{
    size_t root_size = strlen(foreign->root);
    bool may_be_own = foreign->run->job.type != JOB_ORPHANS || texts_contain(&foreign->table_folders, foreign->root);
    CheckedFolder *folder = NULL;

    *is_foreign = text_equal(identity + root_size, OWNER_FILE_NAME);
    VECTOR_EACH (path, &foreign->foreign_folders)
        *is_foreign |= strlen(*path) > root_size && text_starts_with(identity, *path);
    for (const char *end = strchr(identity + root_size, '/'); end != NULL && !*is_foreign; end = strchr(end + 1, '/')) {
        if (!check_folder(foreign, scratch, (Bytes){identity, (size_t)(end + 1 - identity)}, &folder, error))
            return false;
        *is_foreign = folder->is_lake;
        may_be_own |= texts_contain(&foreign->table_folders, folder->identity);
    }
    if (!*is_foreign && !may_be_own && folder != NULL) {
        *is_foreign = true;
        report_unknown_folder(foreign, scratch, folder);
    }
    return true;
}
