/* Matching an import's patterns within what its caller may read, and reading the footers in parallel. */
#include "footers.h"

#include <stdatomic.h>

#include "commit/data/append.h"
#include "commit/transaction/authorize.h"
#include "shared_folder.h"
#include "tarn/commit/loaded_files.h"
#include "tarn/plan/definitions.h"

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

static bool find_files(Arena *arena, const Storage *storage, const char *pattern, size_t number, ImportedFiles *found,
                       Error *error)
{
    TextList paths = {0};

    if (!storage_glob(storage, arena, pattern, &paths, error))
        return false;
    VECTOR_EACH (path, &paths)
        *VECTOR_ADD(arena, &found->files) = (ImportedFile){.pattern = number, .path = *path};
    return found->files.count <= STORAGE_GLOB_LIMIT ||
           error_set(error, ERROR_TOO_LARGE, "an import is past the limit of %d files", STORAGE_GLOB_LIMIT);
}

static bool find_all_files(Arena *arena, const Storage *storage, const char *data_path, const ImportFiles *import,
                           ImportedFiles *found, Error *error)
{
    for (size_t i = 0; i < import->paths.count; i++) {
        const char *path = import->paths.items[i];

        if (!find_files(arena, storage, path_resolve(arena, data_path, path, !storage_path_is_absolute(path)), i, found,
                        error))
            return error_under_item(error, "paths", i);
    }
    return true;
}

static bool find_writable_table(ReadTransaction *transaction, const Rights *rights, const ObjectName *name,
                                Table *table, Error *error)
{
    if (!read_transaction_begin(transaction, NULL, error))
        return false;
    if (definition_find(transaction, rights, name, transaction->head.id, table, error))
        return history_check_level(table->history, rights, LEVEL_WRITE, name->text, error);
    if (error_is_unknown_name(error))
        error_fill_hint(error, "only an admin of the lake may import into a table that does not exist yet");
    return false;
}

/* Nothing outside the table's folder is listed or read, since even an error would tell of it. */
static bool find_own_files(const WriterCache *cache, DbConnection *db, Commit *commit, const ImportFiles *import,
                           ImportedFiles *found, const Storage **storage, Error *error)
{
    Arena *arena = commit->arena;
    ReadTransaction transaction = {.planner = cache->planner, .db = db, .arena = arena};
    TextList paths = {0};
    int64_t position;
    bool is_shared;
    Table table;

    if (!find_writable_table(&transaction, commit->rights, &import->table.name, &table, error))
        return error_under_key(error, "table");
    if (!shared_folder_detect(db, commit, &table, &is_shared, error) ||
        (is_shared && !shared_folder_check_patterns(import, error)))
        return false;
    const char *folder = table.version->path;

    db_rollback(db);
    found->table_id = table.id;
    *storage = storage_narrow(cache->storage, arena, folder);
    if (!storage_check_confined(cache->storage, arena, folder,
                                storage_normalize_path(arena, path_resolve(arena, folder, "*", true)), error) ||
        !find_all_files(arena, *storage, database_data_path(cache->database), import, found, error) ||
        (is_shared && !shared_folder_check_matches(import, found, error)))
        return false;
    VECTOR_EACH (file, &found->files)
        *VECTOR_ADD(arena, &paths) = file->path;
    if (confine_paths(cache->storage, db, arena, &table, &paths, &position, error))
        return true;
    if (position == NONE)
        return false;
    return error_under_item(error, "paths", found->files.items[position].pattern);
}

/* Narrows `*storage` for a caller who is confined. */
static bool find_allowed_files(const WriterCache *cache, Commit *commit, const ImportFiles *import,
                               ImportedFiles *found, const Storage **storage, Error *error)
{
    DbConnection *db;

    if (!commit_is_confined(commit))
        return find_all_files(commit->arena, cache->storage, database_data_path(cache->database), import, found, error);
    if (!db_acquire(cache->database, &db, error))
        return false;
    bool is_allowed = find_own_files(cache, db, commit, import, found, storage, error);

    db_release(db);
    return is_allowed;
}

bool footers_read(const WriterCache *cache, Commit *commit, const ImportFiles *import, ImportedFiles *found,
                  Error *error)
{
    const Storage *storage = cache->storage;

    if (!find_allowed_files(cache, commit, import, found, &storage, error))
        return false;
    for (size_t done = 0; done < found->files.count; done += FILES_PER_ROUND) {
        if (!read_round(commit->arena, storage, database_data_path(cache->database), found->files.items + done,
                        MIN_OF(found->files.count - done, FILES_PER_ROUND), error))
            return false;
    }
    return true;
}
