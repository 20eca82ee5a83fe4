/* Lists a local folder at every depth, without holding more than the open folders. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "local.h"
#include "tarn/base/buffer.h"
#include "tarn/base/text.h"

typedef struct {
    Buffer path;
    ListingSink *sink;
    void *context;
    Error *error;
} FolderWalk;

static bool list_folder(FolderWalk *listing, int descriptor);

static bool visit(FolderWalk *listing, int folder, const char *name)
{
    struct stat status;

    buffer_add_text(&listing->path, name);
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || local_fail(buffer_text(&listing->path), listing->error);
    if (S_ISREG(status.st_mode)) {
        ListedFile file = {buffer_text(&listing->path), status.st_size,
                           status.st_mtim.tv_sec * INT64_C(1000000) + status.st_mtim.tv_nsec / 1000};

        return listing->sink(listing->context, &file, listing->error);
    }
    buffer_add_char(&listing->path, '/');
    return !S_ISDIR(status.st_mode) || listing->path.size >= STORAGE_PATH_LIMIT ||
           list_folder(listing, openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

/* Takes over the descriptor, which may be -1 with `errno` set. */
static bool list_folder(FolderWalk *listing, int descriptor)
{
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    size_t size = listing->path.size;
    bool ok = true;

    /* A file system's lost+found is closed to all but root. */
    if (folder == NULL)
        return errno == ENOENT || errno == EACCES || local_fail(buffer_text(&listing->path), listing->error);
    while (ok) {
        listing->path.size = size;
        errno = 0;
        const struct dirent *entry = readdir(folder);

        if (entry == NULL) {
            ok = errno == 0 || local_fail(buffer_text(&listing->path), listing->error);
            break;
        }
        ok = text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..") ||
             visit(listing, descriptor, entry->d_name);
    }
    closedir(folder);
    return ok;
}

bool local_list(const ResolvedPath *folder, ListingSink *sink, void *context, Error *error)
{
    FolderWalk listing = {.sink = sink, .context = context, .error = error};
    char real[PATH_MAX];
    struct stat status;

    if (!local_resolve(folder->storage, folder->path, real, &status, error))
        return error->storage_fault == STORAGE_FAULT_MISSING;
    if (faccessat(AT_FDCWD, real, R_OK | X_OK, AT_EACCESS) != 0)
        return local_fail(folder->path, error);
    buffer_add_text(&listing.path, folder->path);
    bool listed = list_folder(&listing, open(real, O_RDONLY | O_DIRECTORY | O_CLOEXEC));

    buffer_free(&listing.path);
    return listed;
}
