/* A table's folder of generated files, and the marker that ties it to the catalog's record of them. */
#include <string.h>

#include "tarn/base/digest.h"
#include "tarn/base/text.h"
#include "tarn/maintain/iceberg.h"

#define MARKER_BYTES 16

const char *generated_folder_of(Arena *arena, const Table *table)
{
    return path_resolve(
        arena, table->version->path,
        arena_printf(arena, GENERATED_FOLDER "/%s/", text_percent_encode(arena, table->history->uuid, false)), true);
}

static const char *marker_path(Arena *arena, const char *folder)
{
    return arena_printf(arena, "%s" MARKER_NAME, folder);
}

bool generated_folder_check(const LakeContext *lake, Arena *arena, const char *folder, Error *error)
{
    return !lake->refuses_links || storage_check_own_file(lake->storage, arena, database_data_path(lake->database),
                                                          marker_path(arena, folder), error);
}

bool marker_matches(const LakeContext *lake, Arena *arena, const MirroredTable *table, bool *matches, Error *error)
{
    Bytes found;
    int64_t size;

    *matches = false;
    /* Keys that may not list a bucket are denied a missing file. */
    if (!storage_read_tail(lake->storage, arena, marker_path(arena, table->folder), strlen(table->marker) + 1, &found,
                           &size, error))
        return error->storage_fault == STORAGE_FAULT_MISSING || error->storage_fault == STORAGE_FAULT_DENIED;
    *matches = bytes_compare(found, bytes_of(table->marker)) == 0;
    return true;
}

bool marker_renew(const LakeContext *lake, Arena *arena, MirroredTable *table, Error *error)
{
    table->marker = text_random(arena, MARKER_BYTES);
    return storage_put(lake->storage, arena, marker_path(arena, table->folder), bytes_of(table->marker), true, error);
}
