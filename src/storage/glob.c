/* What a pattern means in every driver. */
#include <fnmatch.h>
#include <string.h>

#include "driver.h"
#include "tarn/base/text.h"

#define ENTRY_LIMIT 2000000
#define COPYING_SUFFIX "._COPYING_"

bool glob_is_any_depth(const char *segment)
{
    return strcmp(segment, "**") == 0;
}

static bool is_being_copied(const char *name)
{
    size_t size = strlen(name);

    return size >= strlen(COPYING_SUFFIX) && strcmp(name + size - strlen(COPYING_SUFFIX), COPYING_SUFFIX) == 0;
}

bool glob_name_matches(const char *segment, const char *name)
{
    /* `_key=1` is a partition, as it is for Spark. */
    bool is_hidden = name[0] == '.' || (name[0] == '_' && strchr(name, '=') == NULL);

    if ((is_hidden && segment[0] != name[0]) || (is_being_copied(name) && !is_being_copied(segment)))
        return false;
    return strcmp(segment, name) == 0 || fnmatch(segment, name, FNM_NOESCAPE) == 0;
}

bool glob_split(Arena *arena, const char *pattern, size_t root_size, TextList *segments, Error *error)
{
    char *rest = arena_copy_text(arena, pattern + root_size);
    const char *segment;
    int any_depths = 0;

    do {
        segment = strsep(&rest, "/");
        any_depths += glob_is_any_depth(segment);
        *VECTOR_ADD(arena, segments) = segment;
    } while (rest != NULL);
    if (glob_is_any_depth(segment))
        *VECTOR_ADD(arena, segments) = "*";
    return any_depths <= 1 || error_set(error, ERROR_INVALID_REQUEST, "%.1500s has ** more than once", pattern);
}

bool glob_add_match(Arena *arena, const char *pattern, const char *path, TextList *paths, Error *error)
{
    if (paths->count >= STORAGE_GLOB_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "%.1500s matches more than the limit of %d files", pattern,
                         STORAGE_GLOB_LIMIT);
    if (!text_is_utf8(bytes_of(path)))
        return error_set(error, ERROR_INVALID_FILE, "the path %.1500s is not UTF-8 text", path);
    *VECTOR_ADD(arena, paths) = arena_copy_text(arena, path);
    return true;
}

bool glob_count_entry(const char *pattern, size_t *count, Error *error)
{
    return ++*count <= ENTRY_LIMIT ||
           error_set(error, ERROR_TOO_LARGE, "%.1500s searches more than the limit of %d folder entries", pattern,
                     ENTRY_LIMIT);
}
