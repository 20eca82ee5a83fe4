/* What a storage driver provides, and what it may ask of the places that a lake allows. */
#ifndef TARN_STORAGE_DRIVER_H
#define TARN_STORAGE_DRIVER_H

#include "tarn/storage.h"

struct Storage {
    Arena *arena;
    TextList places; /* normalised, each ending in one slash */
};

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
} StorageDriver;

extern const StorageDriver STORAGE_LOCAL_DRIVER;

/* Whether `path` is `folder` or lies under it. The folder may end in a slash. */
bool storage_folder_holds(const char *folder, const char *path);
/* Fails with `forbidden`. `how` stands between the path and "outside". */
bool storage_forbid(const char *path, const char *how, Error *error);

#endif
