/* The temporary folders that the DuckDB program works in. */
#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "tarn/storage/scratch.h"

#define FOLDER_PREFIX "tarn-task-"
#define OPEN_FOLDER_LIMIT 8
/* A new folder is locked within this time. */
#define UNLOCKED_SECONDS 2

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    (void)position;
    (void)remove(path);
    return 0;
}

static void remove_folder(const char *folder)
{
    (void)nftw(folder, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* The lock is held by the Tarn that made the folder, and by its child. -1 if it is taken. */
static int lock_folder(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

void duckdb_remove_abandoned_folders(const DuckdbOptions *options)
{
    char pattern[PATH_MAX];
    glob_t found;

    (void)snprintf(pattern, sizeof pattern, "%s/" FOLDER_PREFIX "??????", options->work_dir);
    if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *folder = found.gl_pathv[i];
        struct stat status;
        char script[PATH_MAX];

        (void)snprintf(script, sizeof script, "%s/" SCRIPT_NAME, folder);
        if (lstat(folder, &status) != 0 || status.st_uid != geteuid() ||
            (access(script, F_OK) != 0 && time(NULL) - status.st_mtime < UNLOCKED_SECONDS))
            continue;
        int descriptor = lock_folder(folder);

        if (descriptor < 0)
            continue;
        remove_folder(folder);
        close(descriptor);
    }
    globfree(&found);
}

bool duckdb_open_folder(const DuckdbOptions *options, const Storage *storage, Arena *arena, DuckdbFolder *folder,
                        Error *error)
{
    char *path = arena_printf(arena, "%s/" FOLDER_PREFIX "XXXXXX", storage_identify(arena, options->work_dir));

    if (mkdtemp(path) == NULL) {
        error_fill(error, ERROR_UNAVAILABLE, "cannot make a folder in %s: %s", options->work_dir, strerror(errno));
        return error_hint(error, "give another with --work-dir");
    }
    *folder = (DuckdbFolder){.options = options,
                             .arena = arena,
                             .path = path,
                             .descriptor = lock_folder(path),
                             .storage = storage_narrow(storage, arena, path)};
    if (folder->descriptor >= 0)
        return true;
    remove_folder(path);
    return error_set(error, ERROR_UNAVAILABLE, "cannot lock %s", path);
}

void duckdb_close_folder(DuckdbFolder *folder)
{
    remove_folder(folder->path);
    close(folder->descriptor);
}

const char *duckdb_file_path(const DuckdbFolder *folder, const char *name)
{
    return arena_printf(folder->arena, "%s/%s", folder->path, name);
}

bool duckdb_write_file(const DuckdbFolder *folder, const char *name, Bytes contents, Error *error)
{
    FILE *file = fopen(duckdb_file_path(folder, name), "wxe");
    bool written = file != NULL && (contents.size == 0 || fwrite(contents.data, contents.size, 1, file) == 1);

    written = (file == NULL || fclose(file) == 0) && written;
    return written || error_set(error, ERROR_UNAVAILABLE, "cannot write in %s: %s", folder->path, strerror(errno));
}

bool duckdb_add_file(const DuckdbFolder *folder, const char *name, const Storage *storage, const char *path,
                     Error *error)
{
    const char *to = duckdb_file_path(folder, name);

    return storage_link_scratch(storage, folder->arena, path, to) ||
           storage_copy(storage, path, folder->storage, to, true, error);
}

bool duckdb_can_link(const DuckdbFolder *folder, const char *path)
{
    struct stat own;
    struct stat other;

    return path[0] == '/' && fstat(folder->descriptor, &own) == 0 && stat(path, &other) == 0 &&
           own.st_dev == other.st_dev;
}

static int start_writeback(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    int descriptor = kind == FTW_F && status->st_size > (off_t)MEBIBYTE ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    (void)position;
    if (descriptor >= 0) {
        /* Its last pages are still being written. */
        (void)sync_file_range(descriptor, 0, status->st_size / (off_t)MEBIBYTE * (off_t)MEBIBYTE,
                              SYNC_FILE_RANGE_WRITE);
        close(descriptor);
    }
    return 0;
}

void duckdb_start_writeback(const DuckdbFolder *folder, const char *name)
{
    char path[PATH_MAX];

    (void)snprintf(path, sizeof path, "%s/%s", folder->path, name);
    (void)nftw(path, start_writeback, OPEN_FOLDER_LIMIT, FTW_PHYS | FTW_MOUNT);
}

void duckdb_remove(const DuckdbFolder *folder, const char *name)
{
    remove_folder(duckdb_file_path(folder, name));
}

bool duckdb_read_file(const DuckdbFolder *folder, const char *name, size_t limit, Bytes *contents, Error *error)
{
    int64_t size;

    return storage_read_tail(folder->storage, folder->arena, duckdb_file_path(folder, name), limit, contents, &size,
                             error) &&
           ((size_t)size <= limit ||
            error_set(error, ERROR_TOO_LARGE, "DuckDB's answer is past the limit of %zu bytes", limit));
}
