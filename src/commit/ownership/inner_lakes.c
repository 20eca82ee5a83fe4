#include "tarn/commit/inner_lakes.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tarn/base/clock.h"
#include "tarn/base/digest.h"
#include "tarn/base/parallel.h"
#include "tarn/base/text.h"
#include "tarn/commit/ownership.h"

#define MINUTE_MICROS 60000000
#define SLOT_COUNT 16384
#define DIGEST_DIGITS 16
/* Each costs a read. */
#define FOLDER_LIMIT 100000

/* Digests of a minute and a folder that had no owner file then. A newer one takes an older one's slot. */
static _Atomic uint64_t free_folders[SLOT_COUNT];

typedef struct {
    const char *path;
    uint64_t digest;
} UnreadFolder;

typedef struct {
    const Storage *storage;
    VECTOR(UnreadFolder) folders;
} FolderReads;

static uint64_t digest_folder(Arena *arena, const char *folder)
{
    const char *text = arena_printf(arena, "%" PRId64 " %s", clock_monotonic_micros() / MINUTE_MICROS, folder);
    char hash[SHA256_TEXT_SIZE];

    text_sha256((Bytes){text, strlen(text)}, hash);
    hash[DIGEST_DIGITS] = '\0';
    return strtoull(hash, NULL, 16);
}

static bool read_folder(void *context, size_t index, Arena *scratch, Error *error)
{
    const FolderReads *reads = context;
    const UnreadFolder *folder = &reads->folders.items[index];
    bool is_lake;

    if (!ownership_find_inner_lake(reads->storage, scratch, folder->path, &is_lake, error))
        return false;
    if (is_lake)
        return error_set(error, ERROR_FORBIDDEN, "%.1500s is the data path of another lake", folder->path);
    free_folders[folder->digest % SLOT_COUNT] = folder->digest;
    return true;
}

static size_t common_size(const char *a, const char *b)
{
    size_t size = 0;

    while (a[size] != '\0' && a[size] == b[size])
        size++;
    return size;
}

bool inner_lakes_refuse(const Storage *storage, Arena *arena, const char *data_path, const TextList *paths,
                        Error *error)
{
    FolderReads reads = {.storage = storage};
    const char *previous = data_path;
    TextList sorted = {0};

    VECTOR_EACH (path, paths) {
        if (text_starts_with(*path, data_path))
            *VECTOR_ADD(arena, &sorted) = *path;
    }
    texts_sort(&sorted);
    VECTOR_EACH (path, &sorted) {
        for (const char *end = strchr(*path + common_size(*path, previous), '/'); end != NULL;
             end = strchr(end + 1, '/')) {
            const char *folder = arena_copy_bytes(arena, (Bytes){*path, (size_t)(end + 1 - *path)});
            uint64_t digest = digest_folder(arena, folder);

            if (free_folders[digest % SLOT_COUNT] != digest)
                *VECTOR_ADD(arena, &reads.folders) = (UnreadFolder){folder, digest};
        }
        if (reads.folders.count > FOLDER_LIMIT)
            return error_set(error, ERROR_TOO_LARGE, "these paths lie in more than the limit of %d folders",
                             FOLDER_LIMIT);
        previous = *path;
    }
    return parallel_each(reads.folders.count, read_folder, &reads, error);
}
