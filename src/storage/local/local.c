/* The driver for files of this machine: its reads, and the check that no symbolic link leads out of the locations. */
#include "local.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool local_fail_to(const char *action, const char *path, Error *error)
{
    int cause = errno;
    char text[128];
    bool is_denied = cause == EACCES || cause == EPERM || cause == EROFS || cause == EISDIR;

    storage_fill_error(error, is_denied ? STORAGE_FAULT_DENIED : STORAGE_FAULT_OTHER, "cannot %s %.1500s: %s", action,
                       path, strerror_r(cause, text, sizeof text));
    if (cause == EACCES)
        local_explain_denial(path, error);
    return false;
}

bool local_fail(const char *path, Error *error)
{
    char text[128];

    if (errno == ENOENT || errno == ENOTDIR)
        return storage_fail_as_absent(path, error);
    if (errno == ELOOP || errno == ENAMETOOLONG)
        return error_set(error, ERROR_INVALID_FILE, "cannot read %.1500s: %s", path,
                         strerror_r(errno, text, sizeof text));
    return local_fail_to("read", path, error);
}

static bool is_allowed(const Storage *storage, const char *real)
{
    char real_location[PATH_MAX];

    for (size_t i = 0; i < storage->locations.count; i++) {
        const char *location = storage->locations.items[i];

        if (storage_folder_holds(location, real))
            return true;
    }
    /* A location may have been made, or linked elsewhere, since the server started. */
    for (size_t i = 0; i < storage->locations.count; i++) {
        const char *location = storage->locations.items[i];

        if (location[0] == '/' && realpath(location, real_location) != NULL &&
            storage_folder_holds(real_location, real))
            return true;
    }
    return false;
}

bool local_resolve(const Storage *storage, const char *path, char *real, struct stat *status, Error *error)
{
    if (realpath(path, real) == NULL)
        return local_fail(path, error);
    if (!is_allowed(storage, real))
        return storage_forbid(storage, path, "leads through a symbolic link to a place", error);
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

bool local_open(const Storage *storage, const char *path, int *descriptor, int64_t *size, Error *error)
{
    char real[PATH_MAX];
    struct stat status = {0};

    if (!local_resolve(storage, path, real, &status, error) || !local_require_file(path, &status, error))
        return false;
    /* The flags cover a file that has just been replaced by a link or a FIFO. */
    *descriptor = open(real, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (*descriptor < 0)
        return local_fail(path, error);
    bool ok = (fstat(*descriptor, &status) == 0 || local_fail(path, error)) && local_require_file(path, &status, error);

    if (!ok)
        close(*descriptor);
    *size = status.st_size;
    return ok;
}

/* Closes the descriptor. */
static bool read_once(int descriptor, Arena *arena, const char *path, int64_t offset, size_t size, Bytes *bytes,
                      Error *error)
{
    char *data = arena_alloc(arena, size);
    bool ok = true;

    for (size_t done = 0; ok && done < size;) {
        ssize_t count = pread(descriptor, data + done, size - done, offset + (off_t)done);

        if (count == 0)
            ok = error_set(error, ERROR_INVALID_FILE, "%.1500s became shorter while it was read", path);
        if (count < 0 && errno != EINTR)
            ok = local_fail(path, error);
        done += (size_t)MAX_OF(count, 0);
    }
    close(descriptor);
    *bytes = (Bytes){data, size};
    return ok;
}

static bool read_tail(const ResolvedPath *file, Arena *arena, size_t size, Bytes *tail, int64_t *file_size,
                      Error *error)
{
    int descriptor;

    if (!local_open(file->storage, file->path, &descriptor, file_size, error))
        return false;
    size = MIN_OF(size, (size_t)*file_size);
    return read_once(descriptor, arena, file->path, *file_size - (int64_t)size, size, tail, error);
}

static bool read_range(const ResolvedPath *file, Arena *arena, int64_t offset, size_t size, Bytes *bytes, Error *error)
{
    int descriptor;
    int64_t file_size;

    return local_open(file->storage, file->path, &descriptor, &file_size, error) &&
           read_once(descriptor, arena, file->path, offset, size, bytes, error);
}

/* Local folders have no settings, so one instance serves them all. */
static Driver *open_driver(Arena *arena, const LocationOptions *options)
{
    static Driver driver = {.type = &LOCAL_DRIVER_TYPE};

    (void)arena;
    (void)options;
    return &driver;
}

const DriverType LOCAL_DRIVER_TYPE = {
    .prefixes = (const char *const[]){"/", NULL},
    .open = open_driver,
    .glob = local_glob,
    .read_tail = read_tail,
    .read_range = read_range,
    .duplicate = local_duplicate,
    .create = local_create,
    .put = local_put,
    .remove = local_remove,
    .list = local_list,
};
