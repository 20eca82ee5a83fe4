/* Making and removing files of this machine. A second path is a hard link, or a copy where there can be none. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "local.h"
#include "tarn/base/text.h"

#define FILE_MODE 0666
#define FOLDER_MODE 0777
#define PIECE_SIZE (8 * MEBIBYTE)

static const char *folder_of(Arena *arena, const char *path)
{
    size_t size = (size_t)(strrchr(path, '/') - path);

    return arena_copy_bytes(arena, (Bytes){path, MAX_OF(size, 1)});
}

bool local_sync_folder(const char *folder, Error *error)
{
    int descriptor = open(folder, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    bool ok = (descriptor >= 0 && fsync(descriptor) == 0) || local_fail_to("write", folder, error);

    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

static bool is_in_location(const Storage *storage, const char *folder)
{
    VECTOR_EACH (location, &storage->locations) {
        if (storage_folder_holds(*location, folder))
            return true;
    }
    return false;
}

/* Each folder is checked before anything is made in it, so that no symbolic link leads out of the allowed locations. */
bool local_make_folder(const Storage *storage, Arena *arena, const char *folder, Error *error)
{
    char real[PATH_MAX];
    struct stat status;

    if (lstat(folder, &status) != 0 && errno == ENOENT) {
        const char *parent = folder_of(arena, folder);

        if (!local_make_folder(storage, arena, parent, error))
            return false;
        if (mkdir(folder, FOLDER_MODE) == 0)
            local_share_folder(folder);
        else if (errno != EEXIST)
            return local_fail_to("write", folder, error);
        if (!local_sync_folder(parent, error))
            return false;
    }
    return !is_in_location(storage, folder) || local_resolve(storage, folder, real, &status, error);
}

/* A descriptor, or -1 with `errno` set. */
static int create_file(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);

    if (descriptor >= 0)
        local_inherit_permissions(descriptor, path);
    return descriptor;
}

static bool copy_contents(int source, int64_t size, int target, const FileDuplicate *file, Error *error)
{
    for (off_t done = 0; done < size;) {
        ssize_t count = sendfile(target, source, &done, (size_t)(size - done));

        if (count == 0)
            return error_set(error, ERROR_INVALID_FILE, "%.1500s became shorter while it was copied", file->from);
        if (count < 0 && errno != EINTR)
            return local_fail_to("write", file->to, error);
    }
    return fsync(target) == 0 || local_fail_to("write", file->to, error);
}

static bool copy_file(const Storage *storage, const FileDuplicate *file, Error *error)
{
    int source;
    int64_t size;

    if (!local_open(storage, file->from, &source, &size, error))
        return false;
    int target = create_file(file->to);
    bool ok = target >= 0 ? copy_contents(source, size, target, file, error) : local_fail_to("write", file->to, error);

    if (target >= 0)
        close(target);
    if (target >= 0 && !ok)
        unlink(file->to);
    close(source);
    return ok;
}

/* Files come in runs of one folder, which is then checked or made only once. */
typedef struct {
    const Storage *storage;
    Arena *arena;
    const char *checked; /* the last source that was a plain file in an allowed folder */
    const char *made;    /* the last target */
    TextList folders;    /* of the targets */
} Duplication;

static bool in_same_folder(const char *path, const char *other)
{
    size_t size = (size_t)(strrchr(path, '/') - path) + 1;

    return other != NULL && strncmp(path, other, size) == 0 && strchr(other + size, '/') == NULL;
}

/* `*source` is a path to the file that does not end in a symbolic link. It may be `real`. */
static bool find_source(Duplication *run, FileDuplicate *file, char *real, const char **source, Error *error)
{
    struct stat status = {0};
    bool is_plain = lstat(file->from, &status) == 0 && S_ISREG(status.st_mode);

    *source = file->from;
    file->missing = !is_plain && stat(file->from, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
    if (file->missing || (is_plain && in_same_folder(file->from, run->checked)))
        return true;
    *source = real;
    run->checked = is_plain ? file->from : NULL;
    return local_resolve(run->storage, file->from, real, &status, error) &&
           local_require_file(file->from, &status, error);
}

static bool make_target_folder(Duplication *run, const char *path, Error *error)
{
    if (in_same_folder(path, run->made))
        return true;
    const char *folder = *VECTOR_ADD(run->arena, &run->folders) = folder_of(run->arena, path);

    run->made = path;
    return local_make_folder(run->storage, run->arena, folder, error);
}

static bool duplicate_file(Duplication *run, FileDuplicate *file, Error *error)
{
    char real[PATH_MAX];
    const char *source;

    if (!find_source(run, file, real, &source, error))
        return false;
    if (file->missing)
        return true;
    if (!make_target_folder(run, file->to, error))
        return false;
    if (link(source, file->to) == 0) {
        if (utimensat(AT_FDCWD, file->to, NULL, AT_SYMLINK_NOFOLLOW) == 0)
            return true;
        unlink(file->to);
    }
    return copy_file(run->storage, file, error);
}

bool local_duplicate(const ResolvedPath *target, Arena *arena, FileDuplicate *files, size_t count, Error *error)
{
    Duplication run = {.storage = target->storage, .arena = arena};
    size_t made = 0;

    while (made < count && duplicate_file(&run, &files[made], error))
        made++;
    bool ok = made == count;

    texts_sort(&run.folders);
    for (size_t i = 0; ok && i < run.folders.count; i++)
        ok = (i > 0 && text_equal(run.folders.items[i], run.folders.items[i - 1])) ||
             local_sync_folder(run.folders.items[i], error);
    for (size_t i = 0; !ok && i < made; i++) {
        if (!files[i].missing)
            unlink(files[i].to);
    }
    return ok;
}

static bool write_piece(int target, const char *to, const CopySource *source, Arena *scratch, int64_t *offset,
                        Error *error)
{
    Bytes piece;

    arena_reset(scratch);
    if (!copy_source_read(source, scratch, *offset, (size_t)MIN_OF((int64_t)PIECE_SIZE, source->size - *offset), &piece,
                          error))
        return false;
    ssize_t count = write(target, piece.data, piece.size);

    *offset += MAX_OF(count, 0);
    return count >= 0 || errno == EINTR || local_fail_to("write", to, error);
}

bool local_create(const ResolvedPath *file, Arena *arena, const CopySource *source, bool is_scratch, Error *error)
{
    if (!local_make_folder(file->storage, arena, folder_of(arena, file->path), error))
        return false;
    int target = create_file(file->path);

    if (target < 0)
        return local_fail_to("write", file->path, error);
    Arena *scratch = arena_new();
    bool ok = true;

    for (int64_t offset = 0; ok && offset < source->size;)
        ok = write_piece(target, file->path, source, scratch, &offset, error);
    ok = ok && (is_scratch || fsync(target) == 0 || local_fail_to("write", file->path, error));
    arena_free(scratch);
    close(target);
    return ok && (is_scratch || local_sync_folder(folder_of(arena, file->path), error));
}

bool local_remove(const ResolvedPath *file, Arena *arena, Error *error)
{
    char real[PATH_MAX];
    struct stat status;

    if (!local_resolve(file->storage, folder_of(arena, file->path), real, &status, error))
        return error->storage_fault == STORAGE_FAULT_MISSING;
    return unlink(arena_printf(arena, "%s%s", real, strrchr(file->path, '/'))) == 0 || errno == ENOENT ||
           local_fail_to("remove", file->path, error);
}
