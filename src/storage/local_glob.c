/* Matches a pattern against local folders. glob(3) will not do: it has no `**`, and follows links anywhere. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "local.h"

#define WILDCARDS "*?["
#define ENTRY_LIMIT 2000000

typedef struct {
    const Storage *storage;
    Arena *arena;
    const char *pattern;
    TextList segments;
    size_t entries_seen;
    char real[PATH_MAX];
    TextList *paths;
    Error *error;
} Walk;

typedef struct {
    const char *name, *path;
    unsigned char type; /* a DT_ constant */
} Entry;

typedef VECTOR(Entry) Entries;

static bool walk_folder(Walk *walk, const char *folder, size_t segment);

static bool is_any_depth(const char *segment)
{
    return strcmp(segment, "**") == 0;
}

static bool add_match(Walk *walk, const char *path)
{
    if (walk->paths->count >= STORAGE_GLOB_LIMIT)
        return error_set(walk->error, ERROR_TOO_LARGE, "%.1500s matches more than the limit of %d files", walk->pattern,
                         STORAGE_GLOB_LIMIT);
    if (!text_is_utf8(bytes_of(path)))
        return error_set(walk->error, ERROR_INVALID_FILE, "the path %.1500s is not UTF-8 text", path);
    *VECTOR_ADD(walk->arena, walk->paths) = arena_copy_text(walk->arena, path);
    return true;
}

static bool count_entry(Walk *walk)
{
    return ++walk->entries_seen <= ENTRY_LIMIT ||
           error_set(walk->error, ERROR_TOO_LARGE, "%.1500s searches more than the limit of %d folder entries",
                     walk->pattern, ENTRY_LIMIT);
}

/* The type is DT_UNKNOWN if there is no such entry. */
static bool make_entry(Walk *walk, Arena *scratch, const char *folder, const char *name, unsigned char type,
                       Entry *entry)
{
    const char *path = arena_printf(scratch, "%s%s", folder, name);
    struct stat status;

    *entry = (Entry){path + strlen(folder), path, type};
    if (type != DT_UNKNOWN)
        return true;
    if (lstat(path, &status) == 0)
        entry->type = IFTODT(status.st_mode);
    else if (errno != ENOENT && errno != ENOTDIR)
        return local_fail(path, walk->error);
    return true;
}

static bool name_matches(const char *segment, const char *name)
{
    return strcmp(segment, name) == 0 || fnmatch(segment, name, FNM_PERIOD | FNM_NOESCAPE) == 0;
}

static bool is_wanted(const Walk *walk, size_t segment, const struct dirent *item)
{
    const char *const *segments = walk->segments.items;

    if (strcmp(item->d_name, ".") == 0 || strcmp(item->d_name, "..") == 0)
        return false;
    if (!is_any_depth(segments[segment]))
        return name_matches(segments[segment], item->d_name);
    return item->d_type == DT_DIR || item->d_type == DT_UNKNOWN || name_matches(segments[segment + 1], item->d_name);
}

static bool read_entries(Walk *walk, Arena *scratch, DIR *listing, const char *folder, size_t segment, Entries *entries)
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
static bool list_entries(Walk *walk, Arena *scratch, const char *folder, size_t segment, Entries *entries)
{
    const char *name = walk->segments.items[segment];

    if (strpbrk(name, WILDCARDS) == NULL)
        return count_entry(walk) && make_entry(walk, scratch, folder, name, DT_UNKNOWN, VECTOR_ADD(scratch, entries));
    DIR *listing = opendir(folder);

    if (listing == NULL)
        return local_fail(folder, walk->error);
    bool ok = read_entries(walk, scratch, listing, folder, segment, entries);

    closedir(listing);
    return ok;
}

/* Goes on from an entry that matches `segment`. A link that leads outside is an error: skipping it would lose rows. */
static bool follow_entry(Walk *walk, Arena *scratch, const Entry *entry, size_t segment)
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

static bool visit_entry(Walk *walk, Arena *scratch, const Entry *entry, size_t segment)
{
    if (!is_any_depth(walk->segments.items[segment]))
        return follow_entry(walk, scratch, entry, segment);
    if (name_matches(walk->segments.items[segment + 1], entry->name) &&
        !follow_entry(walk, scratch, entry, segment + 1))
        return false;
    /* `**` enters no link, which rules out cycles, and no hidden folder. */
    return entry->type != DT_DIR || entry->name[0] == '.' ||
           walk_folder(walk, arena_printf(scratch, "%s/", entry->path), segment);
}

/* `folder` ends in a slash, and is known to lie in an allowed place. */
static bool walk_folder(Walk *walk, const char *folder, size_t segment)
{
    Arena *scratch = arena_new();
    Entries entries = {0};
    bool ok = list_entries(walk, scratch, folder, segment, &entries);

    for (size_t i = 0; ok && i < entries.count; i++)
        ok = visit_entry(walk, scratch, &entries.items[i], segment);
    arena_free(scratch);
    return ok;
}

/* A final `**` stands for every file at any depth, so some segment always follows one. */
static bool split_pattern(Walk *walk, const char *relative)
{
    char *rest = arena_copy_text(walk->arena, relative);
    const char *segment;
    int any_depths = 0;

    do {
        segment = strsep(&rest, "/");
        any_depths += is_any_depth(segment);
        *VECTOR_ADD(walk->arena, &walk->segments) = segment;
    } while (rest != NULL);
    if (is_any_depth(segment))
        *VECTOR_ADD(walk->arena, &walk->segments) = "*";
    return any_depths <= 1 ||
           error_set(walk->error, ERROR_INVALID_REQUEST, "%.1500s has ** more than once", walk->pattern);
}

bool local_glob(const Storage *storage, Arena *arena, const char *pattern, size_t root_size, TextList *paths,
                Error *error)
{
    Walk walk = {.storage = storage, .arena = arena, .pattern = pattern, .paths = paths, .error = error};
    struct stat status;

    if (strpbrk(pattern + root_size, WILDCARDS) == NULL || (stat(pattern, &status) == 0 && S_ISREG(status.st_mode)))
        return local_resolve(storage, pattern, walk.real, &status, error) &&
               local_require_file(pattern, &status, error) && add_match(&walk, pattern);
    return split_pattern(&walk, pattern + root_size) &&
           walk_folder(&walk, arena_copy_bytes(arena, (Bytes){pattern, root_size}), 0);
}
