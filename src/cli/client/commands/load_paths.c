/*
 * Which files tarn load uploads, and which it leaves to the server. A file that is here is always uploaded: even a
 * server on this machine may be in a container, and have another file at the same path.
 */
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "load.h"
#include "tarn/base/text.h"

#define WILDCARDS "*?["

static bool add_file(Remote *remote, const char *path, LoadPaths *paths, Error *error)
{
    struct stat status;

    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return remote_misuse(remote, error, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return remote_misuse(remote, error, "%s is a folder; name its files, as in %s%s*.csv", path, path,
                             path[strlen(path) - 1] == '/' ? "" : "/");
    *VECTOR_ADD(remote->arena, &paths->local) = arena_copy_text(remote->arena, path);
    return true;
}

/* As on the server, a wildcard passes over what Hadoop and Spark hide: _SUCCESS, _temporary/ and the like. */
static bool is_hidden(const char *pattern, const char *path)
{
    for (;;) {
        size_t size = strcspn(path, "/");

        if (path[0] == '_' && pattern[0] != '_' && memchr(path, '=', size) == NULL)
            return true;
        pattern += strcspn(pattern, "/");
        if (path[size] == '\0')
            return false;
        pattern += strspn(pattern, "/");
        path += size + strspn(path + size, "/");
    }
}

/* A folder that cannot be listed may hold files that match. */
static int stop_unless_absent(const char *path, int number)
{
    (void)path;
    return number != ENOENT && number != ENOTDIR;
}

static bool add_matches(Remote *remote, const char *pattern, LoadPaths *paths, Error *error)
{
    glob_t found = {0};
    bool is_added = glob(pattern, GLOB_MARK | GLOB_TILDE, stop_unless_absent, &found) != GLOB_ABORTED ||
                    remote_misuse(remote, error, "cannot list a folder of %s", pattern);

    for (size_t i = 0; is_added && i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];

        if (path[strlen(path) - 1] != '/' && !is_hidden(pattern, path))
            is_added = add_file(remote, path, paths, error);
    }
    globfree(&found);
    return is_added;
}

/* Whether the folder in front of the first wildcard is on this machine. */
static bool begins_here(Arena *arena, const char *pattern)
{
    const char *slash = memrchr(pattern, '/', strcspn(pattern, WILDCARDS));

    return slash == NULL || access(arena_copy_bytes(arena, (Bytes){pattern, (size_t)(slash + 1 - pattern)}), F_OK) == 0;
}

static bool add_for_server(Remote *remote, const char *path, LoadPaths *paths, Error *error)
{
    if (!text_is_utf8(bytes_of(path)))
        return remote_misuse(remote, error, "the server takes only paths in UTF-8, and %s is not", path);
    if (text_equal(path, STANDARD_INPUT))
        return remote_misuse(remote, error, "the server cannot read standard input itself; leave out --on-server");
    if (strstr(path, "://") == NULL && !parse_path(remote->arena, path, NULL, &path, error))
        return false;
    *VECTOR_ADD(remote->arena, &paths->on_server) = path;
    return true;
}

static bool add_operand(Remote *remote, const char *path, LoadPaths *paths, Error *error)
{
    size_t count = paths->local.count;
    struct stat status;

    if (strstr(path, "://") != NULL || invocation_is_on(remote->invocation, FLAG_ON_SERVER))
        return add_for_server(remote, path, paths, error);
    if (text_equal(path, STANDARD_INPUT)) {
        *VECTOR_ADD(remote->arena, &paths->local) = path;
        return true;
    }
    if (lstat(path, &status) == 0 || errno == EACCES)
        return add_file(remote, path, paths, error);
    /* glob(3) would take it for one star, and silently miss the deeper files. */
    if (strstr(path, "**") != NULL && begins_here(remote->arena, path))
        return remote_misuse(remote, error, "only the server expands **: add --on-server, or have your shell do it");
    if (strpbrk(path, WILDCARDS) != NULL && !add_matches(remote, path, paths, error))
        return false;
    if (paths->local.count > count)
        return true;
    if (path[0] == '/')
        return add_for_server(remote, path, paths, error);
    return remote_misuse(remote, error, "there is no file %s", path);
}

bool load_sort_paths(Remote *remote, LoadPaths *paths, Error *error)
{
    const TextList *operands = &remote->invocation->operands;
    struct stat status;
    int inputs = 0;

    *paths = (LoadPaths){0};
    /* `tarn load *.csv` would otherwise make a table of the first file's name, and leave that file out. */
    if (strchr(operands->items[0], '.') != NULL && stat(operands->items[0], &status) == 0 && S_ISREG(status.st_mode))
        return remote_misuse(remote, error, "%s is a file; write the table's name first", operands->items[0]);
    for (size_t i = 1; i < operands->count; i++) {
        inputs += text_equal(operands->items[i], STANDARD_INPUT);
        if (!add_operand(remote, operands->items[i], paths, error))
            return false;
    }
    if (inputs > 1)
        return remote_misuse(remote, error, "standard input can be read only once");
    if (paths->local.count == 0 || paths->on_server.count == 0)
        return true;
    remote->failure = EXIT_USAGE;
    error_fill(error, ERROR_INVALID_REQUEST, "%s is on this machine, and %s is not", paths->local.items[0],
               paths->on_server.items[0]);
    return error_hint(error, "load them with two commands, or add --on-server if the server can read them all");
}
