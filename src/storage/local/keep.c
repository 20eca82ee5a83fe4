/* Making a file of a temporary folder durable under a path of the lake. */
#include "tarn/storage/keep.h"

#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "local.h"
#include "tarn/storage/scratch.h"

/* A new file would take a group or an ACL from such a folder, and a link does not. */
static bool passes_on_rights(const char *folder)
{
    struct stat status;

    return stat(folder, &status) != 0 || (status.st_mode & S_ISGID) != 0 ||
           getxattr(folder, "system.posix_acl_default", NULL, 0) > 0;
}

static bool finish_link(const char *path, const char *folder, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

    if (descriptor < 0)
        return local_fail_to("write", path, error);
    local_inherit_permissions(descriptor, path);
    bool is_synced = (futimens(descriptor, NULL) == 0 && fsync(descriptor) == 0) || local_fail_to("write", path, error);

    close(descriptor);
    return is_synced && local_sync_folder(folder, error);
}

bool storage_keep_scratch(const Storage *source, Arena *arena, const char *from, const Storage *target, const char *to,
                          Error *error)
{
    if (to[0] == '/') {
        to = storage_normalize_path(arena, to);
        const char *folder = arena_copy_bytes(arena, (Bytes){to, MAX_OF((size_t)(strrchr(to, '/') - to), 1)});

        if (!storage_check_path(target, arena, to, error) || !local_make_folder(target, arena, folder, error))
            return false;
        if (!passes_on_rights(folder) && storage_link_scratch(source, arena, from, to))
            return finish_link(to, folder, error);
    }
    return storage_copy(source, from, target, to, false, error);
}
