/* Reads files of this machine. */
#include "local.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool local_fail(const char *path, Error *error)
{
    int cause = errno;
    char text[128];
    bool is_temporary = cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == EIO;

    if (cause == ENOENT || cause == ENOTDIR)
        return error_set(error, ERROR_INVALID_FILE, "%.1500s does not exist", path);
    return error_set(error, is_temporary ? ERROR_UNAVAILABLE : ERROR_INVALID_FILE, "cannot read %.1500s: %s", path,
                     strerror_r(cause, text, sizeof(text)));
}

static bool is_allowed(const Storage *storage, const char *real)
{
    char real_place[PATH_MAX];

    for (size_t i = 0; i < storage->places.count; i++) {
        const char *place = storage->places.items[i];

        if (storage_folder_holds(place, real))
            return true;
    }
    /* A place may have been made, or linked elsewhere, since the server started. */
    for (size_t i = 0; i < storage->places.count; i++) {
        const char *place = storage->places.items[i];

        if (place[0] == '/' && realpath(place, real_place) != NULL && storage_folder_holds(real_place, real))
            return true;
    }
    return false;
}

bool local_resolve(const Storage *storage, const char *path, char *real, struct stat *status, Error *error)
{
    if (realpath(path, real) == NULL)
        return local_fail(path, error);
    if (!is_allowed(storage, real))
        return storage_forbid(path, "leads through a symbolic link to a place", error);
    return stat(real, status) == 0 || local_fail(path, error);
}

bool local_require_file(const char *path, const struct stat *status, Error *error)
{
    if (S_ISDIR(status->st_mode)) {
        error_fill(error, ERROR_INVALID_FILE, "%.1500s is a folder", path);
        return error_hint(error, "add /*.parquet for the files in it, or /**/*.parquet for those at any depth");
    }
    return S_ISREG(status->st_mode) || error_set(error, ERROR_INVALID_FILE, "%.1500s is not a regular file", path);
}

static bool read_end(int descriptor, Arena *arena, const char *path, size_t size, Bytes *tail, int64_t *file_size,
                     Error *error)
{
    struct stat status;

    if (fstat(descriptor, &status) != 0)
        return local_fail(path, error);
    if (!local_require_file(path, &status, error))
        return false;
    size = MIN_OF(size, (size_t)status.st_size);
    char *data = arena_alloc(arena, size);

    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, data + done, size - done, status.st_size - (off_t)(size - done));

        if (count == 0)
            return error_set(error, ERROR_INVALID_FILE, "%.1500s became shorter while it was read", path);
        if (count < 0 && errno != EINTR)
            return local_fail(path, error);
        done += (size_t)MAX_OF(count, 0);
    }
    *tail = (Bytes){data, size};
    *file_size = status.st_size;
    return true;
}

static bool read_tail(const Storage *storage, Arena *arena, const char *path, size_t size, Bytes *tail,
                      int64_t *file_size, Error *error)
{
    char real[PATH_MAX];
    struct stat status = {0};

    if (!local_resolve(storage, path, real, &status, error) || !local_require_file(path, &status, error))
        return false;
    /* The flags cover a file that has just been replaced by a link or a FIFO. */
    int descriptor = open(real, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);

    if (descriptor < 0)
        return local_fail(path, error);
    bool ok = read_end(descriptor, arena, path, size, tail, file_size, error);

    close(descriptor);
    return ok;
}

const StorageDriver STORAGE_LOCAL_DRIVER = {.glob = local_glob, .read_tail = read_tail};
