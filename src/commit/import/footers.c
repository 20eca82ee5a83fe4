/* Reading the footers of an import's files in parallel. */
#include "footers.h"

#include <stdatomic.h>

#include "commit/data/append.h"
#include "tarn/commit/import_paths.h"
#include "tarn/commit/loaded_files.h"

/* One read gets the whole footer of most files. */
#define FIRST_READ_SIZE LOADED_TAIL_SIZE
#define FOOTERS_MEMORY_LIMIT (1024 * MEBIBYTE)
#define FILES_PER_ROUND 128
#define READER_COUNT 16

typedef struct {
    WorkItem item;
    const Storage *storage;
    const char *data_path, *path;
    atomic_bool *given_up; /* after one failure, the reads that have not begun are left */
    Arena *arena;          /* NULL if this one was left */
    Bytes tail;
    int64_t file_size;
    LoadedFile loaded;
    bool failed;
    Error error;
} TailRead;

static void read_tail(WorkItem *item)
{
    TailRead *read = CONTAINER_OF(item, TailRead, item);

    if (*read->given_up)
        return;
    read->arena = arena_new();
    read->failed = !storage_read_tail(read->storage, read->arena, read->path, FIRST_READ_SIZE, &read->tail,
                                      &read->file_size, &read->error);
    if (read->failed)
        *read->given_up = true;
    else
        read->loaded = loaded_file_describe(read->data_path, read->path, read->file_size, read->tail);
}

/* A footer too long for the first read is fetched here, one at a time, which bounds the memory. */
static bool decode_footer(Arena *arena, const TailRead *read, ImportedFile *file, Error *error)
{
    Bytes tail = read->tail;
    int64_t size = file->size_bytes = read->file_size;

    file->loaded = read->loaded;
    if (!parquet_footer_size(tail, size, &file->footer_size, error))
        return error_context(error, "%s", file->path);
    size_t needed = (size_t)file->footer_size + PARQUET_TAIL_SIZE;

    if (needed > tail.size && !storage_read_tail(read->storage, read->arena, file->path, needed, &tail, &size, error))
        return false;
    if (size != file->size_bytes || needed > tail.size)
        return error_set(error, ERROR_INVALID_FILE, "%s changed while it was read", file->path);
    file->footer_digest = digest_bytes(0, (Bytes){tail.data + tail.size - needed, needed});
    if (!parquet_decode_footer(arena, (Bytes){tail.data + tail.size - needed, (size_t)file->footer_size}, size,
                               &file->footer, error))
        return error_context(error, "%s", file->path);
    return arena_size(arena) <= FOOTERS_MEMORY_LIMIT ||
           error_set(error, ERROR_TOO_LARGE, "an import is past the limit of %zu MiB of decoded footers",
                     FOOTERS_MEMORY_LIMIT / MEBIBYTE);
}

static bool read_round(Arena *arena, const Storage *storage, const char *data_path, ImportedFile *files, size_t count,
                       Error *error)
{
    Arena *scratch = arena_new();
    TailRead *reads = ARENA_ARRAY(scratch, TailRead, count);
    Pool *readers = pool_start(MIN_OF(count, READER_COUNT));
    atomic_bool given_up = false;
    bool read = true;

    for (size_t i = 0; i < count; i++) {
        reads[i] = (TailRead){.item = {.run = read_tail},
                              .storage = storage,
                              .data_path = data_path,
                              .path = files[i].path,
                              .given_up = &given_up};
        pool_submit(readers, &reads[i].item);
    }
    pool_stop(readers);
    for (size_t i = 0; i < count; i++) {
        if (read && reads[i].failed)
            *error = reads[i].error;
        if (read && (reads[i].failed || (!given_up && !decode_footer(arena, &reads[i], &files[i], error))))
            read = error_under_item(error, "paths", files[i].pattern);
        arena_free(reads[i].arena);
    }
    arena_free(scratch);
    return read;
}

bool footers_read(const WriterCache *cache, Commit *commit, const ImportFiles *import, ImportedFiles *found,
                  Error *error)
{
    ImportPaths matched;

    if (!import_find_paths(commit->committer, commit->arena, commit->rights, &import->table.name, &import->paths,
                           &matched, error))
        return false;
    found->table_id = matched.table_id;
    for (size_t i = 0; i < matched.paths.count; i++)
        *VECTOR_ADD(commit->arena, &found->files) =
            (ImportedFile){.pattern = (size_t)matched.patterns.items[i], .path = matched.paths.items[i]};
    for (size_t done = 0; done < found->files.count; done += FILES_PER_ROUND) {
        if (!read_round(commit->arena, matched.storage, database_data_path(cache->database), found->files.items + done,
                        MIN_OF(found->files.count - done, FILES_PER_ROUND), error))
            return false;
    }
    return true;
}
