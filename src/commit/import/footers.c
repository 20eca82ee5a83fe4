/* Reading the footers of an import, before its commit joins the queue. */
#include <stdatomic.h>

#include "commit/paths/shared_folder.h"
#include "commit/transaction/authorize.h"
#include "commit/transaction/prepare.h"

/* One read gets the whole footer of most files. */
#define FIRST_READ_SIZE ((size_t)64 * 1024)
#define FOOTERS_MEMORY_LIMIT (1024 * MEBIBYTE)
#define FILES_PER_ROUND 128
#define READER_COUNT 16

typedef struct {
    WorkItem item;
    const Storage *storage;
    const char *path;
    atomic_bool *given_up; /* after one failure, the reads that have not begun are left */
    Arena *arena;          /* NULL if this one was left */
    Bytes tail;
    int64_t file_size;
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
}

/* A footer too long for the first read is fetched here, one at a time, which bounds the memory. */
static bool decode_footer(Arena *arena, const TailRead *read, ImportedFile *file, Error *error)
{
    Bytes tail = read->tail;
    int64_t size = file->size_bytes = read->file_size;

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

static bool read_round(Arena *arena, const Storage *storage, ImportedFile *files, size_t count, Error *error)
{
    Arena *scratch = arena_new();
    TailRead *reads = ARENA_ARRAY(scratch, TailRead, count);
    Pool *readers = pool_start(MIN_OF(count, READER_COUNT));
    atomic_bool given_up = false;
    bool read = true;

    for (size_t i = 0; i < count; i++) {
        reads[i] =
            (TailRead){.item = {.run = read_tail}, .storage = storage, .path = files[i].path, .given_up = &given_up};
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

static bool find_files(Arena *arena, const Storage *storage, const char *pattern, size_t number, Operation *operation,
                       Error *error)
{
    TextList paths = {0};

    if (!storage_glob(storage, arena, pattern, &paths, error))
        return false;
    VECTOR_EACH (path, &paths)
        *VECTOR_ADD(arena, &operation->imported) = (ImportedFile){.pattern = number, .path = *path};
    return operation->imported.count <= STORAGE_GLOB_LIMIT ||
           error_set(error, ERROR_TOO_LARGE, "an import is past the limit of %d files", STORAGE_GLOB_LIMIT);
}

static bool find_all_files(Arena *arena, const Storage *storage, const char *data_path, Operation *operation,
                           Error *error)
{
    for (size_t i = 0; i < operation->paths.count; i++) {
        const char *path = operation->paths.items[i];

        if (!find_files(arena, storage, path_resolve(arena, data_path, path, !storage_path_is_absolute(path)), i,
                        operation, error))
            return error_under_item(error, "paths", i);
    }
    return true;
}

static bool find_writable_table(DbConnection *db, Commit *commit, const Operation *operation, Table *table,
                                Error *error)
{
    TableHistory *history = ARENA_NEW(commit->arena, TableHistory);
    const ObjectName *name = &operation->table;
    Snapshot head;
    int64_t id;

    db_begin_read(db);
    if (!db_find_snapshot(db, &(SnapshotChoice){.kind = AT_HEAD}, &head, error))
        return false;
    if (!db_find_table(db, commit->arena, commit->rights, name, head.id, &id, error))
        return error_is_unknown_name(error) &&
               error_hint(error, "only an admin of the lake may import into a table that does not exist yet");
    bool found = db_load_table(db, commit->arena, id, history, error) &&
                 (history_table_at(commit->arena, history, head.id, table) || rights_hide_table(name->text, error));

    return found &&
           rights_check_table(commit->rights, LEVEL_WRITE, &table->version->schema.lineage, id, name->text, error);
}

/* Nothing outside the table's folder is listed or read, since even an error would tell of it. */
static bool find_own_files(const WriterCache *cache, DbConnection *db, Commit *commit, Operation *operation,
                           const Storage **storage, Error *error)
{
    Arena *arena = commit->arena;
    TextList paths = {0};
    int64_t position;
    bool is_shared;
    Table table;

    if (!find_writable_table(db, commit, operation, &table, error))
        return error_under_key(error, "table");
    if (!shared_folder_detect(db, commit, &table, &is_shared, error) ||
        (is_shared && !shared_folder_check_patterns(operation, error)))
        return false;
    const char *folder = table.version->path;

    db_rollback(db);
    operation->imported_for = table.id;
    *storage = storage_narrow(cache->storage, arena, folder);
    if (!storage_check_confined(cache->storage, arena, folder,
                                storage_normalize_path(arena, path_resolve(arena, folder, "*", true)), error) ||
        !find_all_files(arena, *storage, database_data_path(cache->database), operation, error) ||
        (is_shared && !shared_folder_check_matches(operation, error)))
        return false;
    VECTOR_EACH (file, &operation->imported)
        *VECTOR_ADD(arena, &paths) = file->path;
    return confine_paths(cache->storage, db, arena, &table, &paths, &position, error) ||
           (position != NONE && error_under_item(error, "paths", operation->imported.items[position].pattern));
}

/* Narrows `*storage` for a caller who is confined. */
static bool find_allowed_files(const WriterCache *cache, Commit *commit, Operation *operation, const Storage **storage,
                               Error *error)
{
    DbConnection *db;

    if (!commit_is_confined(commit))
        return find_all_files(commit->arena, cache->storage, database_data_path(cache->database), operation, error);
    if (!db_acquire(cache->database, &db, error))
        return false;
    bool found = find_own_files(cache, db, commit, operation, storage, error);

    db_release(db);
    return found;
}

static bool read_footers(const WriterCache *cache, Commit *commit, Operation *operation, Error *error)
{
    const Storage *storage = cache->storage;

    if (operation->kind == OP_IMPORT_FILES && !find_allowed_files(cache, commit, operation, &storage, error))
        return false;
    for (size_t done = 0; done < operation->imported.count; done += FILES_PER_ROUND) {
        if (!read_round(commit->arena, storage, operation->imported.items + done,
                        MIN_OF(operation->imported.count - done, FILES_PER_ROUND), error))
            return false;
    }
    return true;
}

bool imports_prepare(const WriterCache *cache, Commit *commit, Error *error)
{
    /* Footers do not depend on the lake's head. */
    for (size_t i = 0; commit->preparations == 1 && i < commit->request->operations.count; i++) {
        if (!read_footers(cache, commit, &commit->request->operations.items[i], error))
            return error_under_item(error, "operations", i);
    }
    return true;
}
