/* What a storage driver provides, and what it may ask of the places that a lake allows. */
#ifndef TARN_STORAGE_DRIVER_H
#define TARN_STORAGE_DRIVER_H

#include "tarn/storage.h"

typedef struct S3Connections S3Connections;

struct Storage {
    Arena *arena;
    TextList places;     /* normalised, each ending in one slash */
    const S3Options *s3; /* NULL until storage_use_s3 */
    S3Connections *connections;
    bool is_narrowed; /* to one table's folder */
};

typedef struct {
    const Storage *storage;
    const char *path;
    int64_t size;
} CopySource;

/* Paths arrive normalised and in an allowed place. A driver that has links must check where they lead. */
typedef struct {
    /* Adds the matches in any order. The first `root_size` bytes are an allowed place, and no pattern. */
    bool (*glob)(const Storage *storage, Arena *arena, const char *pattern, size_t root_size, TextList *paths,
                 Error *error);
    bool (*read_tail)(const Storage *storage, Arena *arena, const char *path, size_t size, Bytes *tail,
                      int64_t *file_size, Error *error);
    bool (*read_range)(const Storage *storage, Arena *arena, const char *path, int64_t offset, size_t size,
                       Bytes *bytes, Error *error);
    bool (*duplicate)(const Storage *storage, Arena *arena, Duplicate *files, size_t count, Error *error);
    /* Makes `to` from a file of any driver. */
    bool (*create)(const Storage *storage, Arena *arena, const char *to, const CopySource *source, bool is_scratch,
                   Error *error);
    bool (*put)(const Storage *storage, Arena *arena, const char *path, Bytes content, bool replaces, Error *error);
    bool (*remove)(const Storage *storage, Arena *arena, const char *path, Error *error);
    /* `folder` ends in a slash. */
    bool (*list)(const Storage *storage, const char *folder, ListingSink *sink, void *context, Error *error);
} StorageDriver;

extern const StorageDriver STORAGE_LOCAL_DRIVER, STORAGE_S3_DRIVER;

/* The length of `scheme://`, or zero if the path has none. */
size_t storage_scheme_size(const char *path);
/* Whether it has a `..` segment. */
bool storage_url_climbs(Arena *arena, const char *url);
/* Whether `path` is `folder` or lies under it. The folder may end in a slash. */
bool storage_folder_holds(const char *folder, const char *path);
/* Fails with `forbidden`. `how` stands between the path and "outside". */
bool storage_forbid(const Storage *storage, const char *path, const char *how, Error *error);
/* Sets the cause, and the error code that goes with it. */
void storage_fill_error(Error *error, StorageFault fault, const char *format, ...) PRINTF_LIKE(3);
#define storage_fail(...) (storage_fill_error(__VA_ARGS__), error_failure())
bool storage_fail_as_absent(const char *path, Error *error);

/* ---- Patterns ---- */

#define GLOB_WILDCARDS "*?["

bool glob_is_any_depth(const char *segment);
/*
 * Hadoop's convention hides unfinished output and metadata: names that start with `.` or `_`, or end in `._COPYING_`.
 * Only a segment that starts or ends so itself matches them.
 */
bool glob_name_matches(const char *segment, const char *name);
/* The segments after the root. A final `**` stands for every file at any depth, so some segment always follows one. */
bool glob_split(Arena *arena, const char *pattern, size_t root_size, TextList *segments, Error *error);
/* These two enforce the limits. */
bool glob_add_match(Arena *arena, const char *pattern, const char *path, TextList *paths, Error *error);
bool glob_count_entry(const char *pattern, size_t *count, Error *error);

#endif
