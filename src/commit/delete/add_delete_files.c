/* add_delete_files: giving data files new delete files, each of which replaces the one before. */
#include "checks.h"
#include "commit/operation.h"
#include "commit/paths/paths.h"
#include "targets.h"
#include "tarn/base/text.h"
#include "updates.h"

static bool check_successor(const DeleteTargets *targets, const DeleteTarget *target, const DeleteFile *file,
                            Error *error)
{
    const DeleteFile *old = target->delete_file;
    int64_t file_id = target->state->id;

    if (!delete_target_check_unchanged(targets, target, true, error))
        return false;
    if (file->delete_count == 0 || (old != NULL && file->delete_count < old->delete_count))
        return error_set(error, ERROR_INVALID_REQUEST,
                         "a delete file holds at least one row, and all %" PRId64 " of the one that it succeeds",
                         old == NULL ? 0 : old->delete_count);
    if (file->delete_count > target->state->record_count - (int64_t)target->deletes.inlined.count) {
        error_fill(error, ERROR_INVALID_REQUEST,
                   "file %" PRId64 " has %" PRId64 " rows, and %zu of them are deleted inlined", file_id,
                   target->state->record_count, target->deletes.inlined.count);
        return error_hint(error, "leave the plan's deleted_positions out of a delete file");
    }
    return true;
}

/*
 * DuckDB's flush backdates the live delete file to the oldest inlined delete. Were that before the end of an earlier
 * delete file, the snapshots between would have two, and DuckDB would read the data file twice in them.
 */
static bool check_flushable(const DeleteTargets *targets, const DeleteTarget *target, Error *error)
{
    int64_t now = targets->context->next.id;
    bool overlaps = false;

    if (target->delete_file == NULL || target->delete_file->life.begin == now)
        return true;
    for (size_t i = 0; i < target->deletes.inlined.count; i++)
        overlaps |= target->deletes.inlined.items[i].snapshot != now;
    if (!overlaps)
        return true;
    error_fill(error, ERROR_UNSUPPORTED,
               "file %" PRId64 " of table %s has a delete file and inlined deletes, so it takes no new delete file",
               target->state->id, targets->table->version->text);
    return error_hint(error, "use delete_rows, replace the data file, or flush the table first");
}

/* This comes first, so that no file is read that the caller may not name. */
static bool locate_delete_files(const DeleteTargets *targets, const AddDeleteFiles *add, DeleteFile *files,
                                TextList *paths, Error *error)
{
    CommitContext *context = targets->context;

    for (size_t i = 0; i < add->files.count; i++) {
        NewFile located = {0};

        files[i] = add->files.items[i];
        if (!files_locate(context, targets->table, files[i].path, &located, error)) {
            error_prefix_key(error, "path");
            return error_under_item(error, "files", i);
        }
        files[i].path = located.file.path;
        files[i].path_is_relative = located.file.path_is_relative;
        *VECTOR_ADD(context->arena, paths) = located.location;
    }
    return confine_files(context, targets->table, paths, error);
}

static bool bind_delete_file(const DeleteTargets *targets, DeleteFile *file, int64_t *count, Error *error)
{
    CommitContext *context = targets->context;
    DeleteTarget target;

    if (file->size_bytes > FILE_SIZE_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a file is past the limit of 2^44 bytes");
    if (file->footer_size > file->size_bytes)
        return error_set(error, ERROR_INVALID_REQUEST, "footer_size is above file_size_bytes");
    if (!files_check_encryption(context, file->encryption_key, error) ||
        !delete_targets_find(targets, file->data_file_id, &target, error) ||
        !check_successor(targets, &target, file, error))
        return false;
    file->id = context->next.next_file_id++;
    file->life = (Lifetime){context->next.id, FOREVER};
    if (target.delete_file != NULL && text_equal(target.delete_file->path, file->path))
        return error_set(error, ERROR_DUPLICATE_FILE, "%s is the delete file of file %" PRId64 " already", file->path,
                         file->data_file_id);
    *count += file->delete_count - (target.delete_file == NULL ? 0 : target.delete_file->delete_count);
    updates_note_deleted(context, targets->table, &(DeletedRows){.before = target.deletes, .successor = file});
    return check_flushable(targets, &target, error) &&
           delete_check_successor(context, targets->table, &target.deletes, file, error);
}

static bool apply_add_delete_files(CommitContext *context, const AddDeleteFiles *add, Error *error)
{
    DeleteFile *files = ARENA_ARRAY(context->arena, DeleteFile, add->files.count);
    TextList paths = {0};
    DeleteTargets targets;
    IdList file_ids = {0};
    int64_t count = 0;

    VECTOR_EACH (file, &add->files)
        *VECTOR_ADD(context->arena, &file_ids) = file->data_file_id;
    if (!delete_targets_load(context, &add->table, &file_ids, &targets, error) ||
        !locate_delete_files(&targets, add, files, &paths, error))
        return false;
    for (size_t i = 0; i < add->files.count; i++) {
        if (!bind_delete_file(&targets, &files[i], &count, error))
            return error_under_item(error, "files", i);
    }
    if (!paths_check_delete_files(context, &paths, error))
        return false;
    db_end_delete_files(context->db, targets.table->id, &targets.ids, context->next.id);
    for (size_t i = 0; i < add->files.count; i++)
        db_add_delete_file(context->db, targets.table->id, &files[i]);
    if (add->files.count > 0)
        deletes_log(context, targets.table->id, DELETED_FILES);
    context_note_changed_table(context, targets.table)->deleted_count += count;
    context->result->rows = count;
    return true;
}

DEFINE_OPERATION(add_delete_files, apply_add_delete_files, .level = LEVEL_WRITE, .adds_files = true);
