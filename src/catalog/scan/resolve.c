/* Completing a file's paths, reading column values from its folders, and choosing its deletes. */
#include "resolve.h"

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/parquet.h"

/* This runs for every file of a plan, so it avoids printf and does not zero the memory first. */
static Bytes join_path(Arena *arena, Bytes folder, Bytes name)
{
    char *joined = arena_try_alloc(arena, folder.size + name.size + 1, SIZE_MAX);

    memcpy(joined, folder.data, folder.size);
    memcpy(joined + folder.size, name.data, name.size + 1);
    return (Bytes){joined, folder.size + name.size};
}

static bool locate(const ResolveOptions *options, Arena *arena, const char *path, bool is_relative,
                   FileLocation *location, Error *error)
{
    location->path =
        is_relative ? join_path(arena, bytes_of(options->table->version->path), bytes_of(path)) : bytes_of(path);
    location->url = NULL;
    return options->signer == NULL ||
           storage_presign(options->signer, arena, location->path.data, &location->url, error);
}

static bool read_folder_value(Arena *arena, const PathValues *folders, const char *name, Type type, Value *value,
                              Error *error)
{
    *value = (Value){.is_null = true};
    VECTOR_EACH (folder, folders) {
        if (text_same_name(folder->name, name))
            return parquet_read_path_value(arena, folder, type, value, error);
    }
    return error_set(error, ERROR_INVALID_FILE, "its path has no folder %s=...", name);
}

/* A mapping can say that a column is not in the file, but in a Hive-style folder of its path. */
static bool read_path_columns(const Table *table, Arena *arena, ResolvedFile *resolved, Error *error)
{
    const char *path = resolved->location.path.data;
    PathValues folders = {0};

    VECTOR_EACH (field, &resolved->mapping->fields) {
        const Column *column =
            field->is_partition ? column_find_id(table->columns, table->column_count, field->column_id) : NULL;

        if (column == NULL)
            continue;
        if (resolved->path_columns.count == 0)
            folders = parquet_path_values(arena, path);
        PathColumn *added = VECTOR_ADD(arena, &resolved->path_columns);

        added->column = column;
        if (!read_folder_value(arena, &folders, field->name, column->type, &added->value, error))
            return error_set(error, ERROR_UNSUPPORTED, "cannot take column %s from %s: %s", column->name, path,
                             error->message);
    }
    return true;
}

static bool needs_delete_file(const ResolveOptions *options, Lifetime life)
{
    if (!options->with_history)
        return lifetime_holds(life, options->snapshot);
    /* Expiry may have removed one that ended before the range. Its successor holds all the rows that it held. */
    return life.begin <= options->snapshot && life.end > MAX_OF(options->since, life.begin);
}

static bool choose_delete_files(const ResolveOptions *options, Arena *arena, const PlannedFile *planned,
                                ResolvedFile *resolved, Error *error)
{
    for (size_t i = 0; i < planned->delete_file_count; i++) {
        const DeleteFile *file = &planned->delete_files[i];

        if (!needs_delete_file(options, file->life))
            continue;
        ResolvedDeleteFile *added = VECTOR_ADD(arena, &resolved->delete_files);

        added->file = file;
        if (!locate(options, arena, file->path, file->path_is_relative, &added->location, error))
            return false;
    }
    return true;
}

/* `previous` is the last one that was chosen, or NULL. */
static bool needs_inlined_delete(const ResolveOptions *options, const InlinedDelete *delete,
                                 const InlinedDelete *previous)
{
    return delete->snapshot <= options->snapshot &&
           (options->with_history || previous == NULL || previous->position != delete->position);
}

/* At the head, all of them are usually needed, and then the index's own array serves without a copy. */
static void choose_inlined_deletes(const ResolveOptions *options, Arena *arena, const PlannedFile *planned,
                                   ResolvedFile *resolved)
{
    const InlinedDelete *all = planned->deletes;
    size_t count = 0;

    while (count < planned->delete_count &&
           needs_inlined_delete(options, &all[count], count == 0 ? NULL : &all[count - 1]))
        count++;
    resolved->deletes = all;
    if (count < planned->delete_count) {
        InlinedDelete *chosen = arena_copy(arena, all, planned->delete_count * sizeof(InlinedDelete));

        for (size_t i = count + 1; i < planned->delete_count; i++) {
            if (needs_inlined_delete(options, &all[i], count == 0 ? NULL : &chosen[count - 1]))
                chosen[count++] = all[i];
        }
        resolved->deletes = chosen;
    }
    resolved->delete_count = count;
}

bool resolve_file(const ResolveOptions *options, Arena *arena, const PlannedFile *planned, ResolvedFile *resolved,
                  Error *error)
{
    const DataFile *file = &planned->file;

    *resolved = (ResolvedFile){.file = file,
                               .is_partial = file->partial_max > options->snapshot,
                               .mapping = planned->mapping,
                               .stats = planned->stats};
    choose_inlined_deletes(options, arena, planned, resolved);
    return locate(options, arena, file->path, file->path_is_relative, &resolved->location, error) &&
           (planned->mapping == NULL || read_path_columns(options->table, arena, resolved, error)) &&
           choose_delete_files(options, arena, planned, resolved, error);
}
