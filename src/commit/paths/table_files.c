/* Opening a table's files within the caller's rights, checking that they exist, and giving them second paths. */
#include "table_files.h"

#include <string.h>

#include "commit/transaction/authorize.h"
#include "tarn/base/text.h"

#define POSITION_COLUMN "pos"
/* Leaves room for the rest of a second path's name. */
#define NAME_TAIL_LIMIT 150

const char *folder_normalize(Arena *arena, const char *folder)
{
    const char *path = storage_normalize_path(arena, folder);

    return path[strlen(path) - 1] == '/' ? path : arena_printf(arena, "%s/", path);
}

const char *table_file_path(const CommitContext *context, const Table *table, const char *path, bool is_relative)
{
    return storage_normalize_path(context->arena,
                                  path_resolve(context->arena, table->version->path, path, is_relative));
}

TableFile table_file_locate(Arena *arena, const Table *table, bool is_confined, const char *path, bool is_relative)
{
    const char *folder = table->version->path;

    return (TableFile){.path = storage_normalize_path(arena, path_resolve(arena, folder, path, is_relative)),
                       .confines = is_confined ? folder : NULL};
}

static TableFile describe(const CommitContext *context, const Table *table, const char *path, bool is_relative,
                          const char *key)
{
    Commit *commit = context->commit;

    return (TableFile){
        .path = arena_copy_text(commit->arena, table_file_path(context, table, path, is_relative)),
        .confines = commit_is_confined(commit) ? arena_copy_text(commit->arena, table->version->path) : NULL,
        .is_encrypted = key != NULL,
    };
}

TableFile table_file_of_data(const CommitContext *context, const Table *table, const DataFile *file)
{
    return describe(context, table, file->path, file->path_is_relative, file->encryption_key);
}

TableFile table_file_of_deletes(const CommitContext *context, const Table *table, const DeleteFile *file)
{
    TableFile described = describe(context, table, file->path, file->path_is_relative, file->encryption_key);

    described.is_deletion_vector = file->format != NULL && !text_same_name(file->format, "parquet");
    return described;
}

/* A link may have taken the file's place since it was registered. */
bool table_file_check_confined(const Storage *storage, Arena *arena, const TableFile *file, Error *error)
{
    return file->confines == NULL || storage_check_own_file(storage, arena, file->confines, file->path, error);
}

bool table_file_check_size(const Storage *storage, Arena *arena, const TableFile *file, int64_t size, Error *error)
{
    Bytes last;
    int64_t found;

    return table_file_check_confined(storage, arena, file, error) &&
           storage_read_tail(storage, arena, file->path, 1, &last, &found, error) &&
           (size == NONE || found == size ||
            error_set(error, ERROR_INVALID_FILE,
                      "%.1000s has been overwritten: it has %" PRId64 " bytes, and the catalog says %" PRId64,
                      file->path, found, size));
}

bool table_file_open_parquet(const Storage *storage, Arena *arena, const TableFile *file, StoredParquet *stored,
                             Error *error)
{
    if (file->is_encrypted)
        return error_set(error, ERROR_UNSUPPORTED, "%.1000s is encrypted", file->path);
    return table_file_check_confined(storage, arena, file, error) &&
           stored_parquet_open(storage, arena, file->path, stored, error);
}

bool table_file_read_positions(const Storage *storage, Arena *arena, const TableFile *file, Int64Sink *sink,
                               void *argument, Error *error)
{
    StoredParquet stored;
    bool found;

    if (file->is_deletion_vector)
        return table_file_check_confined(storage, arena, file, error) &&
               stored_deletion_vector_read(storage, arena, file->path, FOREVER, sink, argument, error);
    if (!table_file_open_parquet(storage, arena, file, &stored, error))
        return false;
    if (!parquet_read_int64_column(&stored.source, POSITION_COLUMN, sink, argument, &found, error))
        return error_context(error, "%.1000s", file->path);
    return found || error_set(error, ERROR_INVALID_FILE, "%.1000s has no column " POSITION_COLUMN, file->path);
}

typedef struct {
    StorageTask task;
    TableFile file;
    int64_t size;
} PresenceTask;

static bool check_present(StorageTask *task, const Storage *storage, Arena *scratch, Error *error)
{
    const PresenceTask *wanted = CONTAINER_OF(task, PresenceTask, task);

    return table_file_check_size(storage, scratch, &wanted->file, wanted->size, error);
}

bool table_file_check_present(CommitContext *context, const char *purpose, const TableFile *file, int64_t size,
                              Error *error)
{
    const char *key = arena_printf(context->arena, "present %s %" PRId64 " %s", purpose, size, file->path);
    bool is_new;
    PresenceTask *presence = storage_tasks_find_or_add(context->commit, key, sizeof *presence, &is_new);

    if (is_new)
        *presence = (PresenceTask){{.run = check_present}, *file, size};
    return storage_task_check(context, &presence->task, error);
}

/* A file keeps its place below its table's folder. One from elsewhere takes its name=value folders along. */
const char *second_path_choose(Arena *arena, const SecondPath *request)
{
    const char *from_folder = request->from_folder == NULL ? request->folder : request->from_folder;
    bool is_inside = text_starts_with(request->from, from_folder);
    const char *rest = request->from + (is_inside ? strlen(from_folder) : 0);
    Buffer path = {0};

    buffer_add_text(&path, request->folder);
    for (const char *end; (end = strchr(rest, '/')) != NULL; rest = end + 1) {
        if (is_inside || memchr(rest, '=', (size_t)(end - rest)) != NULL)
            buffer_add(&path, rest, (size_t)(end - rest) + 1);
    }
    /* The old name helps whoever meets the new one in a message. A search for orphans goes by the extension. */
    const char *extension = strrchr(rest, '.');
    bool is_puffin = text_equal(extension, ".puffin");
    bool keeps_name = (is_puffin || text_equal(extension, ".parquet")) && strlen(rest) <= NAME_TAIL_LIMIT &&
                      !text_starts_with(rest, request->prefix);

    buffer_printf(&path, "%s%s%s%s", request->prefix, text_random(arena, 16), keeps_name ? "-" : "",
                  keeps_name  ? rest
                  : is_puffin ? ".puffin"
                              : ".parquet");
    return buffer_finish(&path, arena);
}

/* The first folder with a name wins, so one in the table's own path would hide the file's. */
bool second_path_check_values(Arena *arena, const FileDuplicate *link, Error *error)
{
    PathValues before = parquet_path_values(arena, link->from);
    PathValues after = parquet_path_values(arena, link->to);

    VECTOR_EACH (old, &before) {
        VECTOR_EACH (new, &after) {
            if (text_same_name(old->name, new->name) && !text_equal(old->value, new->value))
                return error_set(error, ERROR_UNSUPPORTED, "the table's folder gives %s another value than %.1000s has",
                                 old->name, link->from);
        }
    }
    return true;
}

bool second_path_make(CommitContext *context, const SecondPath *request, const char **path, Error *error)
{
    Commit *commit = context->commit;
    const char *key = arena_printf(context->arena, "link %s %" PRId64 " %zu %s%s", request->owner, request->file_id,
                                   strlen(request->folder), request->folder, request->from);
    bool is_new;
    LinkTask *task = storage_tasks_find_or_add(commit, key, sizeof *task, &is_new);

    if (is_new)
        task->file = (FileDuplicate){.from = arena_copy_text(commit->arena, request->from),
                                     .to = second_path_choose(commit->arena, request)};
    *path = task->file.to + strlen(request->folder);
    return ownership_check(context->cache->ownership, error) &&
           (!request->has_path_values || second_path_check_values(context->arena, &task->file, error)) &&
           storage_task_check(context, &task->task, error);
}
