/*
 * Restoring a table's data files. A delete cannot be taken back without rewriting history, so a file that has been
 * deleted from since the target, or is gone, is registered anew, under a path of its own.
 */

#include "commit/paths/table_files.h"
#include "commit/prepare/staging.h"
#include "restore.h"

/* A file of the target that may read differently now. */
typedef struct {
    DataFile file;
    const DeleteFile *delete_file;  /* one that can be used as it is, or NULL */
    IdList positions;               /* the other rows to hide */
    bool stays;                     /* it keeps its row in the catalog */
    const char *path, *delete_path; /* the second paths, relative to the table's folder */
} Candidate;

typedef struct {
    Restore *restore;
    DeleteFiles delete_files;
    InlinedDeletes deletes;
    IdList to_end;
    VECTOR(Candidate) candidates;
    VECTOR(DataFile) unchanged;
    const char *folder; /* the table's, normalised and with its slash */
} Files;

/* Whether the catalog shows a delete since the target. Others may be hidden in a backdated delete file. */
static bool is_deleted_from(const Files *files, int64_t file_id, bool *is_backdated)
{
    const Snapshot *target = &files->restore->target;
    size_t count;
    const DeleteFile *file = RUN_OF(&files->delete_files, data_file_id, file_id, &count);
    bool deleted = false;

    *is_backdated = false;
    for (size_t i = 0; i < count; i++) {
        bool was_live = lifetime_holds(file[i].life, target->id);

        deleted |= was_live != (file[i].life.end == FOREVER);
        *is_backdated |= was_live && (file[i].id >= target->next_file_id || file[i].partial_max > target->id);
    }
    const InlinedDelete *deletes = RUN_OF(&files->deletes, file_id, file_id, &count);

    for (size_t i = 0; i < count; i++)
        deleted |= deletes[i].snapshot > target->id;
    return deleted;
}

static bool explain_unreadable(const Restore *restore, Error *error)
{
    if (error->code == ERROR_INVALID_FILE)
        error_fill_hint(error, "bring the file back from a backup, or restore to another snapshot");
    return error_context(error, "cannot bring back snapshot %" PRId64, restore->target.id);
}

/* A file that stays is no worse off for the restore, so it passes if Tarn has no way to look for it. */
static bool check_present(const Restore *restore, const TableFile *file, bool stays, int64_t size, Error *error)
{
    CommitContext *context = restore->context;
    const Storage *storage = context->cache->storage;

    if (!storage_check_driver(storage, file->path, error) ||
        !storage_check_path(storage, context->arena, file->path, error))
        return stays;
    /* Copying the file shows that it exists. */
    if (!stays && size == NONE && file->confines == NULL)
        return true;
    return table_file_check_present(context, "restore", file, size, error) || explain_unreadable(restore, error);
}

static bool check_files_present(const Files *files, const DataFile *file, bool stays, Error *error)
{
    const Restore *restore = files->restore;
    TableFile stored = table_file_of_data(restore->context, &restore->table, file);
    size_t count;
    const DeleteFile *deletes = RUN_OF(&files->delete_files, data_file_id, file->id, &count);

    /* A file may be overwritten once it has left the table. In a bucket, only an imported one is worth a request. */
    bool checks_size = !stays && (stored.path[0] == '/' || file->mapping_id != NONE);

    if (!check_present(restore, &stored, stays, checks_size ? file->size_bytes : NONE, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!lifetime_holds(deletes[i].life, restore->target.id))
            continue;
        stored = table_file_of_deletes(restore->context, &restore->table, &deletes[i]);
        if (!check_present(restore, &stored, stays, NONE, error))
            return false;
    }
    return true;
}

static bool classify_file(void *argument, const DataFile *file, Error *error)
{
    Files *files = argument;
    Arena *arena = files->restore->context->arena;
    int64_t target = files->restore->target.id;
    bool is_backdated;

    if (!lifetime_holds(file->life, target)) {
        if (file->life.end == FOREVER)
            *VECTOR_ADD(arena, &files->to_end) = file->id;
        return true;
    }
    bool stays = !is_deleted_from(files, file->id, &is_backdated) && file->life.end == FOREVER;

    if (stays && !is_backdated && file->partial_max <= target) {
        *VECTOR_ADD(arena, &files->unchanged) = (DataFile){
            .id = file->id, .path = arena_copy_text(arena, file->path), .path_is_relative = file->path_is_relative};
        return true;
    }
    if (files->candidates.count == COPIED_FILE_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the restore would bring back more than the limit of %d files",
                         COPIED_FILE_LIMIT);
    Candidate *candidate = VECTOR_ADD(arena, &files->candidates);

    *candidate = (Candidate){.file = *file, .stays = stays};
    candidate->file.path = arena_copy_text(arena, file->path);
    candidate->file.encryption_key = arena_copy_text(arena, file->encryption_key);
    candidate->file.partition_values = (TextList){0};
    return true;
}

/* A data file can have only one delete file, so any second one is turned into positions. */
static bool resolve_delete_files(const Files *files, Candidate *candidate, Error *error)
{
    Restore *restore = files->restore;
    size_t count;
    const DeleteFile *file = RUN_OF(&files->delete_files, data_file_id, candidate->file.id, &count);
    size_t live_count = 0;

    for (size_t i = 0; i < count; i++)
        live_count += lifetime_holds(file[i].life, restore->target.id);
    for (size_t i = 0; i < count; i++) {
        bool must_read = live_count > 1;

        if (!lifetime_holds(file[i].life, restore->target.id))
            continue;
        if (!restore_read_deletes(restore, &file[i], &must_read, &candidate->positions, error))
            return false;
        candidate->stays &= !must_read;
        candidate->delete_file = must_read ? NULL : &file[i];
    }
    return true;
}

static bool resolve_deletes(const Files *files, Candidate *candidate, Error *error)
{
    Restore *restore = files->restore;
    const DataFile *file = &candidate->file;
    IdList *positions = &candidate->positions;
    size_t count;
    const InlinedDelete *deletes = RUN_OF(&files->deletes, file_id, file->id, &count);

    if (!resolve_delete_files(files, candidate, error) ||
        (file->partial_max > restore->target.id && !restore_read_later_rows(restore, file, positions, error)))
        return false;
    for (size_t i = 0; !candidate->stays && i < count; i++) {
        if (deletes[i].snapshot <= restore->target.id &&
            !restore_add_position(restore, positions, deletes[i].position, error))
            return false;
    }
    ids_sort(positions);
    return positions->count == 0 ||
           (positions->items[0] >= 0 && positions->items[positions->count - 1] < file->record_count) ||
           error_set(error, ERROR_INVALID_FILE, "a delete of file %" PRId64 " is outside its %" PRId64 " rows",
                     file->id, file->record_count);
}

static bool make_second_path(const Files *files, SecondPath request, const char **path, Error *error)
{
    Restore *restore = files->restore;

    request.owner = arena_printf(restore->context->arena, "%zu", restore->context->position);
    request.folder = files->folder;
    request.prefix = "restored-";
    return second_path_make(restore->context, &request, path, error) || explain_unreadable(restore, error);
}

static bool make_second_paths(const Files *files, Candidate *candidate, Error *error)
{
    const CommitContext *context = files->restore->context;
    const Table *table = &files->restore->table;
    const DataFile *file = &candidate->file;
    const DeleteFile *deletes = candidate->delete_file;
    SecondPath request = {.file_id = file->id,
                          .from = table_file_path(context, table, file->path, file->path_is_relative),
                          .has_path_values = file->mapping_id != NONE};

    if (!make_second_path(files, request, &candidate->path, error))
        return false;
    if (deletes == NULL)
        return true;
    request.from = table_file_path(context, table, deletes->path, deletes->path_is_relative);
    request.has_path_values = false;
    return make_second_path(files, request, &candidate->delete_path, error);
}

/* Which files come back, and with which delete file, is known only once they have been read. */
static bool prepare_candidate(Files *files, Candidate *candidate, Error *error)
{
    CommitContext *context = files->restore->context;
    size_t pending = storage_tasks_pending(context->commit);

    if (!resolve_deletes(files, candidate, error))
        return false;
    bool is_resolved = storage_tasks_pending(context->commit) == pending;

    if (!candidate->stays && candidate->file.life.end == FOREVER)
        *VECTOR_ADD(context->arena, &files->to_end) = candidate->file.id;
    return check_files_present(files, &candidate->file, candidate->stays, error) &&
           (candidate->stays || !is_resolved || make_second_paths(files, candidate, error));
}

/* A file that comes back takes the next id, and its delete file the one after it. */
static FileCopies give_ids(Files *files)
{
    const Table *table = &files->restore->table;
    CommitContext *context = files->restore->context;
    FileCopies copies = {
        .from_table_id = table->id, .to_table_id = table->id, .column_count = table->history->columns.count};

    VECTOR_EACH (candidate, &files->candidates) {
        if (candidate->stays)
            continue;
        *VECTOR_ADD(context->arena, &copies.old_ids) = candidate->file.id;
        candidate->file.id = context->next.next_file_id;
        *VECTOR_ADD(context->arena, &copies.new_ids) = candidate->file.id;
        context->next.next_file_id += 1 + (candidate->delete_file != NULL);
    }
    return copies;
}

static void register_again(const Files *files, const Candidate *candidate, TextList *paths)
{
    Restore *restore = files->restore;
    CommitContext *context = restore->context;

    *VECTOR_ADD(context->arena, paths) = candidate->path;
    restore->files_added++;
    restore->revives_file |= candidate->file.life.end != FOREVER;
    restore->records_added += candidate->file.record_count;
    restore->bytes_added += MAX_OF(candidate->file.size_bytes, 0);
    if (candidate->delete_file == NULL)
        return;
    DeleteFile deletes = *candidate->delete_file;

    deletes.id = candidate->file.id + 1;
    deletes.data_file_id = candidate->file.id;
    deletes.life = (Lifetime){context->next.id, FOREVER};
    deletes.partial_max = NONE;
    deletes.path = candidate->delete_path;
    deletes.path_is_relative = true;
    db_add_delete_file(context->db, restore->table.id, &deletes);
}

static bool write_files(Files *files, Error *error)
{
    Restore *restore = files->restore;
    CommitContext *context = restore->context;
    FileCopies copies = give_ids(files);
    TextList paths = {0};

    staging_copy_details(context, &copies);
    staging_add_origins(context, &copies);
    if (context->is_provisional)
        return true;
    if (restore->positions_hidden > 0 && !db_ensure_inlined_deletes(context->db, restore->table.id, error))
        return false;
    if (files->to_end.count > 0)
        db_end_files(context->db, restore->table.id, &files->to_end, context->next.id, &restore->files_ended);
    VECTOR_EACH (candidate, &files->candidates) {
        if (!candidate->stays)
            register_again(files, candidate, &paths);
        VECTOR_EACH (position, &candidate->positions)
            db_add_inlined_delete(context->db, restore->table.id,
                                  &(InlinedDelete){candidate->file.id, *position, context->next.id});
    }
    if (copies.old_ids.count > 0)
        db_copy_data_files(context->db, &copies, &paths, context->next.id);
    return db_flush(context->db, error);
}

/* A restore to the table's present state brings nothing back, and looks for nothing. */
static bool check_unchanged_present(const Files *files, Error *error)
{
    const Restore *restore = files->restore;
    bool changes_nothing = files->candidates.count + files->to_end.count == 0 &&
                           restore->definitions_changed + restore->rows_ended + restore->rows_added == 0;

    for (size_t i = 0; !changes_nothing && i < files->unchanged.count; i++) {
        if (!check_files_present(files, &files->unchanged.items[i], true, error))
            return false;
    }
    return true;
}

bool restore_files(Restore *restore, Error *error)
{
    CommitContext *context = restore->context;
    Files files = {.restore = restore, .folder = folder_normalize(context->arena, restore->table.version->path)};

    if (!db_load_deletes(context->db, context->arena, restore->table.id, NULL, &files.delete_files, &files.deletes,
                         error))
        return false;
    db_read_files(context->db, restore->table.history, (IdRange){0, context->next.next_file_id}, classify_file, &files);
    if (!db_flush(context->db, error) || !check_unchanged_present(&files, error))
        return false;
    VECTOR_EACH (candidate, &files.candidates) {
        if (!prepare_candidate(&files, candidate, error))
            return false;
    }
    context->is_provisional |= storage_tasks_pending(context->commit) > 0;
    return context->is_provisional || write_files(&files, error);
}
