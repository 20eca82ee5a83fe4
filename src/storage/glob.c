/* What a pattern means in every driver. */
#include <fnmatch.h>
#include <string.h>

#include "driver.h"

#define ENTRY_LIMIT 2000000

bool glob_is_any_depth(const char *segment)
{
    return strcmp(segment, "**") == 0;
}

bool glob_name_matches(const char *segment, const char *name)
{
    return strcmp(segment, name) == 0 || fnmatch(segment, name, FNM_PERIOD | FNM_NOESCAPE) == 0;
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
