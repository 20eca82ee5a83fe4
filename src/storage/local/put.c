/* A small file that appears whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "local.h"
#include "tarn/base/digest.h"

#define FILE_MODE 0644
#define DRAFT_NAME_BYTES 8

static bool write_draft(const char *draft, Bytes content)
{
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);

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

static bool publish(const char *draft, const char *path, bool replaces)
{
    /* On a file system without hard links, the look and the rename are two steps. */
    if (!replaces && (link(draft, path) == 0 || access(path, F_OK) == 0))
        return true;
    return rename(draft, path) == 0;
}

bool local_put(const Storage *storage, Arena *arena, const char *path, Bytes content, bool replaces, Error *error)
{
    const char *folder = arena_copy_bytes(arena, (Bytes){path, MAX_OF((size_t)(strrchr(path, '/') - path), 1)});
    const char *draft = arena_printf(arena, "%s.%s", path, text_random(arena, DRAFT_NAME_BYTES));

    if (!local_make_folder(storage, arena, folder, error))
        return false;
    bool put = (write_draft(draft, content) && publish(draft, path, replaces)) || local_fail_to("write", path, error);

    unlink(draft);
    return put && local_sync_folder(folder, error);
}
