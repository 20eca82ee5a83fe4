/* The owner file in storage, and the identity of the folder that holds it. */
#include "owner_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#define SIZE_LIMIT 65536

FolderIdentity folder_identify(Arena *arena, const char *folder)
{
    FolderIdentity identity = {.path = storage_identify_folder(arena, folder)};
    struct statx status;

    if (folder[0] == '/' && statx(AT_FDCWD, folder, 0, STATX_INO | STATX_BTIME, &status) == 0) {
        identity.inode = (int64_t)(status.stx_ino & INT64_MAX);
        if ((status.stx_mask & STATX_BTIME) != 0)
            identity.birth = status.stx_btime.tv_sec * 1000000 + status.stx_btime.tv_nsec / 1000;
    }
    return identity;
}

bool owner_file_read(const Storage *storage, Arena *arena, const char *folder, OwnerFile *file, Error *error)
{
    Bytes text;
    int64_t size;

    *file = (OwnerFile){0};
    if (!storage_read_tail(storage_narrow(storage, arena, folder), arena,
                           arena_printf(arena, "%s" OWNER_FILE_NAME, folder), SIZE_LIMIT, &text, &size, error))
        return error->storage_fault == STORAGE_FAULT_MISSING;
    *file = owner_file_parse(arena, text);
    return true;
}

bool owner_file_write(const Storage *storage, Arena *arena, const char *folder, const OwnerFile *file, bool replaces,
                      Error *error)
{
    return storage_put(storage, arena, arena_printf(arena, "%s" OWNER_FILE_NAME, folder),
                       owner_file_format(arena, file), replaces, error);
}
