/* A hard link to a file that has been opened, so that it is the one whose path was checked. */
#include "tarn/storage/scratch.h"

#include <fcntl.h>
#include <unistd.h>

#include "local.h"

bool storage_link_scratch(const Storage *storage, Arena *arena, const char *from, const char *to)
{
    Error ignored;
    int descriptor;
    int64_t size;

    if (from[0] != '/' || !storage_check_path(storage, arena, from, &ignored) ||
        !local_open(storage, from, &descriptor, &size, &ignored))
        return false;
    const char *opened = arena_printf(arena, "/proc/self/fd/%d", descriptor);
    bool linked = linkat(AT_FDCWD, opened, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0;

    close(descriptor);
    return linked;
}
