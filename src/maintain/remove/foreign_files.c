#include "foreign_files.h"

#include <string.h>
#include <uthash.h>

#include "tarn/base/text.h"
#include "tarn/db/paths.h"

struct SeenFolder {
    const char *identity;
    bool is_lake, was_reported;
    UT_hash_handle hh;
};

bool foreign_files_begin(RunningJob *run, const char *root, ForeignFiles *foreign, Error *error)
{
    *foreign = (ForeignFiles){.run = run, .root = root};
    VECTOR_EACH (place, &run->lake->other_lakes) {
        const char *identity = storage_identify_folder(run->arena, *place);

        if (run->job.type == JOB_ORPHANS && text_equal(identity, root))
            return error_set(error, ERROR_UNSUPPORTED,
                             "another lake has the same data path, so its files would pass for orphans");
        *VECTOR_ADD(run->arena, &foreign->named) = identity;
    }
    if (run->job.type != JOB_ORPHANS)
        return true;
    /* A file there that was imported is the lake's, and one that was not may be about to be. */
    VECTOR_EACH (place, &run->lake->landing_places)
        *VECTOR_ADD(run->arena, &foreign->named) = storage_identify_folder(run->arena, *place);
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
    HASH_CLEAR(hh, foreign->seen);
}

static bool see_folder(ForeignFiles *foreign, Arena *scratch, Bytes identity, SeenFolder **folder, Error *error)
{
    const RunningJob *run = foreign->run;

    HASH_FIND(hh, foreign->seen, identity.data, identity.size, *folder);
    if (*folder != NULL)
        return true;
    SeenFolder *added = *folder = ARENA_NEW(run->arena, SeenFolder);
    const char *data_path = database_data_path(run->lake->database);

    added->identity = arena_copy_bytes(run->arena, identity);
    if (!ownership_find_inner_lake(run->lake->storage, scratch,
                                   arena_printf(scratch, "%s%s", data_path, added->identity + strlen(foreign->root)),
                                   &added->is_lake, error))
        return false;
    HASH_ADD_KEYPTR(hh, foreign->seen, added->identity, identity.size, added);
    return true;
}

/* A lake writes only into its tables' folders, so a file in any other may be that of a lake that Tarn cannot see. */
static void report_unknown_folder(const ForeignFiles *foreign, Arena *scratch, SeenFolder *folder)
{
    if (!folder->was_reported)
        run_skip(foreign->run, NULL,
                 arena_printf(scratch, "%s%s is in no table's folder, so its files may be someone else's",
                              database_data_path(foreign->run->lake->database),
                              folder->identity + strlen(foreign->root)));
    folder->was_reported = true;
}

bool foreign_files_have(ForeignFiles *foreign, Arena *scratch, const char *identity, bool *is_foreign, Error *error)
{
    size_t root_size = strlen(foreign->root);
    bool may_be_own = foreign->run->job.type != JOB_ORPHANS || texts_contain(&foreign->table_folders, foreign->root);
    SeenFolder *folder = NULL;

    *is_foreign = text_equal(identity + root_size, OWNER_FILE_NAME);
    VECTOR_EACH (place, &foreign->named)
        *is_foreign |= strlen(*place) > root_size && text_starts_with(identity, *place);
    for (const char *end = strchr(identity + root_size, '/'); end != NULL && !*is_foreign; end = strchr(end + 1, '/')) {
        if (!see_folder(foreign, scratch, (Bytes){identity, (size_t)(end + 1 - identity)}, &folder, error))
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
