/* The files that a table has loaded: describing them, finding them again, and note_loaded_files. */
#include "tarn/commit/loaded_files.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "commit/operation.h"
#include "tarn/base/parallel.h"
#include "tarn/base/text.h"
#include "tarn/db/loaded_files.h"

#define LANE_COUNT 4

/* In lanes that the processor works on together, since an import digests thousands of tails. The result is stored. */
static int64_t digest_words(uint64_t digest, Bytes bytes)
{
    uint64_t lanes[LANE_COUNT] = {0};
    uint64_t words[LANE_COUNT];

    for (; bytes.size >= sizeof words; bytes.data += sizeof words, bytes.size -= sizeof words) {
        memcpy(words, bytes.data, sizeof words);
        for (size_t i = 0; i < LANE_COUNT; i++)
            lanes[i] = rewrite_digest((int64_t)lanes[i], (int64_t)le64toh(words[i]));
    }
    for (size_t i = 0; i < LANE_COUNT; i++)
        digest = rewrite_digest((int64_t)digest, (int64_t)lanes[i]);
    return (int64_t)digest_bytes(digest, bytes);
}

LoadedFile loaded_file_describe(const char *data_path, const char *name, int64_t size, Bytes tail)
{
    const char *counted = text_starts_with(name, data_path) ? name + strlen(data_path) : name;

    return (LoadedFile){name, digest_words(strlen(counted), (Bytes){counted, strlen(counted)}),
                        digest_words((uint64_t)size, tail)};
}

LoadedFile loaded_file_describe_upload(const char *data_path, const Upload *upload, int64_t size, Bytes tail)
{
    return upload->packed_size > 0
               ? loaded_file_describe(data_path, upload->source, upload->packed_size, upload->packed_tail)
               : loaded_file_describe(data_path, upload->source, size, tail);
}

typedef struct {
    const Storage *storage;
    const char *data_path;
    const TextList *paths;
    LoadedFile *files;
} TailReads;

static bool describe_stored(void *context, size_t index, Arena *scratch, Error *error)
{
    const TailReads *reads = context;
    const char *path = reads->paths->items[index];
    int64_t size;
    Bytes tail;

    if (!storage_read_tail(reads->storage, scratch, path, LOADED_TAIL_SIZE, &tail, &size, error))
        return false;
    reads->files[index] = loaded_file_describe(reads->data_path, path, size, tail);
    return true;
}

bool loaded_files_describe(const Storage *storage, Arena *arena, const char *data_path, const TextList *paths,
                           LoadedFiles *files, Error *error)
{
    *files = (LoadedFiles){0};
    for (size_t i = 0; i < paths->count; i++)
        (void)VECTOR_ADD(arena, files);
    return parallel_each(paths->count, describe_stored, &(TailReads){storage, data_path, paths, files->items}, error);
}

static int compare_names(const void *a, const void *b)
{
    const LoadedFile *left = *(const LoadedFile *const *)a;
    const LoadedFile *right = *(const LoadedFile *const *)b;
    int order = strcmp(left->name, right->name);

    return order != 0 ? order : (left > right) - (left < right);
}

static void mark_repeats(Arena *arena, const LoadedFiles *files, bool *is_loaded)
{
    const LoadedFile **sorted = ARENA_ARRAY(arena, const LoadedFile *, files->count);

    for (size_t i = 0; i < files->count; i++)
        sorted[i] = &files->items[i];
    qsort((void *)sorted, files->count, sizeof(const LoadedFile *), compare_names);
    for (size_t i = 0; i < files->count; i++)
        is_loaded[sorted[i] - files->items] = i > 0 && text_equal(sorted[i]->name, sorted[i - 1]->name);
}

/* DuckDB and earlier versions of Tarn have registered files without remembering them. */
static bool mark_files_in_use(DbConnection *db, Arena *arena, int64_t table_id, const LoadedFiles *files,
                              bool *is_loaded, Error *error)
{
    LoadedFiles unknown = {0};
    IdList origins = {0};
    IdList in_use = {0};

    for (size_t i = 0; i < files->count; i++) {
        if (is_loaded[i])
            continue;
        *VECTOR_ADD(arena, &unknown) = files->items[i];
        *VECTOR_ADD(arena, &origins) = (int64_t)i;
    }
    if (origins.count == 0)
        return true;
    db_read_files_in_use(db, arena, table_id, &unknown, &in_use);
    if (!db_flush(db, error))
        return false;
    VECTOR_EACH (position, &in_use)
        is_loaded[origins.items[*position]] = true;
    return true;
}

bool loaded_files_find(DbConnection *db, Arena *arena, int64_t table_id, const LoadedFiles *files, bool *is_loaded,
                       Error *error)
{
    EarlierLoads loads = {0};

    if (files->count == 0)
        return true;
    mark_repeats(arena, files, is_loaded);
    db_read_earlier_loads(db, arena, table_id, NONE, files, &loads);
    if (!db_flush(db, error))
        return false;
    VECTOR_EACH (load, &loads)
        is_loaded[load->position] |= load->has_same_content;
    for (size_t i = loads.count; i-- > 0;) {
        const EarlierLoad *load = &loads.items[i];

        if (is_loaded[load->position])
            continue;
        error_fill(error, ERROR_DUPLICATE_FILE, "%.1000s has changed since snapshot %" PRId64 " loaded it",
                   files->items[load->position].name, load->snapshot);
        return error_hint(error, "to replace its rows, first revert that snapshot; to add to them, load this file "
                                 "alone with skip_loaded set to false");
    }
    return mark_files_in_use(db, arena, table_id, files, is_loaded, error);
}

static bool apply_note_loaded_files(CommitContext *context, const NoteLoadedFiles *note, Error *error)
{
    EarlierLoads loads = {0};
    CachedTable *table;

    if (!context_find_table(context, &note->table, &table, error))
        return false;
    if (note->new_at != NONE) {
        db_read_earlier_loads(context->db, context->arena, table->table.id, note->new_at, &note->files, &loads);
        if (!db_flush(context->db, error))
            return false;
    }
    if (loads.count > 0)
        return context_conflict(context, loads.items[0].snapshot, error, "%.1000s was loaded",
                                note->files.items[loads.items[0].position].name);
    context->result->table_id = table->table.id;
    db_add_loaded_files(context->db, table->table.id, &note->files, context->next.id);
    return true;
}

DEFINE_OPERATION(note_loaded_files, apply_note_loaded_files, .level = LEVEL_WRITE);
