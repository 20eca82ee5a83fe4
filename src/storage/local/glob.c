/* Matches a pattern against local folders. glob(3) will not do: it has no `**`, and follows links anywhere. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "local.h"

typedef struct {
    const Storage *storage;
    Arena *arena;
    const char *pattern;
    TextList segments;
    size_t entries_seen;
    char real[PATH_MAX];
    TextList *paths;
    Error *error;
} GlobWalk;

typedef struct {
    const char *name, *path;
    unsigned char type; /* a DT_ constant */
} FolderEntry;

typedef VECTOR(FolderEntry) FolderEntries;

static bool walk_folder(GlobWalk *walk, const char *folder, size_t segment);

static bool add_match(GlobWalk *walk, const char *path)
{
    return glob_add_match(walk->arena, walk->pattern, path, walk->paths, walk->error);
}

static bool count_entry(GlobWalk *walk)
{
    return glob_count_entry(walk->pattern, &walk->entries_seen, walk->error);
}

/* The type is DT_UNKNOWN if there is no such entry. */
static bool make_entry(GlobWalk *walk, Arena *scratch, const char *folder, const char *name, unsigned char type,
                       FolderEntry *entry)
{
    const char *path = arena_printf(scratch, "%s%s", folder, name);
    struct stat status;

    *entry = (FolderEntry){path + strlen(folder), path, type};
    if (type != DT_UNKNOWN)
        return true;
    if (lstat(path, &status) == 0)
        entry->type = IFTODT(status.st_mode);
    else if (errno != ENOENT && errno != ENOTDIR)
        return local_fail(path, walk->error);
    return true;
}

static bool is_wanted(const GlobWalk *walk, size_t segment, const struct dirent *item)
{
    const char *const *segments = walk->segments.items;

    if (strcmp(item->d_name, ".") == 0 || strcmp(item->d_name, "..") == 0)
        return false;
    if (!glob_is_any_depth(segments[segment]))
        return glob_name_matches(segments[segment], item->d_name);
    return item->d_type == DT_DIR || item->d_type == DT_UNKNOWN ||
           glob_name_matches(segments[segment + 1], item->d_name);
}

static bool read_entries(GlobWalk *walk, Arena *scratch, DIR *listing, const char *folder, size_t segment,
                         FolderEntries *entries)
{
    for (;;) {
        errno = 0;
        const struct dirent *item = readdir(listing);

        if (item == NULL)
            return errno == 0 || local_fail(folder, walk->error);
        if (!count_entry(walk))
            return false;
        if (is_wanted(walk, segment, item) &&
            !make_entry(walk, scratch, folder, item->d_name, item->d_type, VECTOR_ADD(scratch, entries)))
            return false;
    }
}

/* Lists a folder in one go, so that a deep walk holds no descriptors. */
static bool list_entries(GlobWalk *walk, Arena *scratch, const char *folder, size_t segment, FolderEntries *entries)
{
    const char *name = walk->segments.items[segment];

    if (strpbrk(name, GLOB_WILDCARDS) == NULL)
        return count_entry(walk) && make_entry(walk, scratch, folder, name, DT_UNKNOWN, VECTOR_ADD(scratch, entries));
    DIR *listing = opendir(folder);

    if (listing == NULL)
        return local_fail(folder, walk->error);
    bool ok = read_entries(walk, scratch, listing, folder, segment, entries);

    closedir(listing);
    return ok;
}

/* Goes on from an entry that matches `segment`. A link that leads outside is an error: skipping it would lose rows. */
static bool follow_entry(GlobWalk *walk, Arena *scratch, const FolderEntry *entry, size_t segment)
{
    bool is_last = segment + 1 == walk->segments.count;
    unsigned char type = entry->type;

    if (type == DT_LNK) {
        struct stat status;

        if (!local_resolve(walk->storage, entry->path, walk->real, &status, walk->error))
            return false;
        type = IFTODT(status.st_mode);
    }
    if (is_last)
        return type != DT_REG || add_match(walk, entry->path);
    return type != DT_DIR || walk_folder(walk, arena_printf(scratch, "%s/", entry->path), segment + 1);
}

static bool visit_entry(GlobWalk *walk, Arena *scratch, const FolderEntry *entry, size_t segment)
{
    if (!glob_is_any_depth(walk->segments.items[segment]))
        return follow_entry(walk, scratch, entry, segment);
    if (glob_name_matches(walk->segments.items[segment + 1], entry->name) &&
        !follow_entry(walk, scratch, entry, segment + 1))
        return false;
    /* `**` enters no link, which rules out cycles, and no hidden folder. */
    return entry->type != DT_DIR || !glob_name_matches("*", entry->name) ||
           walk_folder(walk, arena_printf(scratch, "%s/", entry->path), segment);
}

/* `folder` ends in a slash, and is known to lie in an allowed location. */
static bool walk_folder(GlobWalk *walk, const char *folder, size_t segment)
{
    Arena *scratch = arena_new();
    FolderEntries entries = {0};
    bool ok = list_entries(walk, scratch, folder, segment, &entries);

    for (size_t i = 0; ok && i < entries.count; i++)
        ok = visit_entry(walk, scratch, &entries.items[i], segment);
    arena_free(scratch);
    return ok;
}

bool local_glob(const ResolvedPath *pattern, Arena *arena, TextList *paths, Error *error)
{
    GlobWalk walk = {
        .storage = pattern->storage, .arena = arena, .pattern = pattern->path, .paths = paths, .error = error};
    struct stat status;

    if (strpbrk(pattern->path + pattern->root_size, GLOB_WILDCARDS) == NULL ||
        (stat(pattern->path, &status) == 0 && S_ISREG(status.st_mode)))
        return local_resolve(pattern->storage, pattern->path, walk.real, &status, error) &&
               local_require_file(pattern->path, &status, error) && add_match(&walk, pattern->path);
    return glob_split(arena, pattern->path, pattern->root_size, &walk.segments, error) &&
           walk_folder(&walk, arena_copy_bytes(arena, (Bytes){pattern->path, pattern->root_size}), 0);
}
