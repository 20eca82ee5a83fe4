/* A small file that appears whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "local.h"
#include "tarn/base/digest.h"

#define FILE_MODE 0644
#define TEMPORARY_NAME_BYTES 8

static bool write_temporary(const char *temporary, Bytes content)
{
    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);

    if (file < 0)
        return false;
    /* Every replica reads it, whatever its user. A short write sets no errno. */
    (void)fchmod(file, FILE_MODE);
    errno = ENOSPC;
    bool written = write(file, content.data, content.size) == (ssize_t)content.size && fsync(file) == 0;
    int cause = errno;

    close(file);
    errno = cause;
    return written;
}

static bool publish(const char *temporary, const char *path, bool replaces)
{
    /* On a file system without hard links, the check and the rename are two steps. */
    if (!replaces && (link(temporary, path) == 0 || access(path, F_OK) == 0))
        return true;
    return rename(temporary, path) == 0;
}

bool local_put(const ResolvedPath *file, Arena *arena, Bytes content, bool replaces, Error *error)
{
    const char *path = file->path;
    const char *folder = arena_copy_bytes(arena, (Bytes){path, MAX_OF((size_t)(strrchr(path, '/') - path), 1)});
    const char *temporary = arena_printf(arena, "%s.%s", path, text_random(arena, TEMPORARY_NAME_BYTES));

    if (!local_make_folder(file->storage, arena, folder, error))
        return false;
    bool put = (write_temporary(temporary, content) && publish(temporary, path, replaces)) ||
               local_fail_to("write", path, error);

    unlink(temporary);
    return put && local_sync_folder(folder, error);
}
