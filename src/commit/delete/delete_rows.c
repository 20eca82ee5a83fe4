/* delete_rows: deleting positions of data files as inlined deletes, and inlined rows by their ids. */
#include "checks.h"
#include "commit/operation.h"
#include "targets.h"
#include "updates.h"

static bool check_positions(const DeleteTargets *targets, const DeleteTarget *target, const IdList *positions,
                            Error *error)
{
    const char *table = targets->table->version->text;
    int64_t file_id = target->state->id;

    if (positions->count > 0 && positions->items[positions->count - 1] >= target->state->record_count)
        return error_set(error, ERROR_INVALID_REQUEST,
                         "file %" PRId64 " has %" PRId64 " rows, so there is no position %" PRId64, file_id,
                         target->state->record_count, positions->items[positions->count - 1]);
    for (size_t i = 0; i < target->deletes.inlined.count; i++) {
        if (ids_contain(positions, target->deletes.inlined.items[i].position))
            return context_permanent_conflict(targets->context, target->deletes.inlined.items[i].snapshot, error,
                                              "position %" PRId64 " of file %" PRId64 " of table %s was deleted",
                                              target->deletes.inlined.items[i].position, file_id, table);
    }
    if (!delete_target_check_unchanged(targets, target, false, error))
        return false;
    return file_deletes_count(&target->deletes) + (int64_t)positions->count <= target->state->record_count ||
           context_permanent_conflict(targets->context, NONE, error,
                                      "some of these positions of file %" PRId64 " of table %s are deleted already",
                                      file_id, table);
}

static bool delete_positions(const DeleteTargets *targets, const FilePositions *spec, int64_t *count, Error *error)
{
    CommitContext *context = targets->context;
    IdList positions = {arena_copy(context->arena, spec->positions.items, spec->positions.count * sizeof(int64_t)),
                        spec->positions.count, 0};
    DeleteTarget target;

    ids_sort(&positions);
    if (positions.count < spec->positions.count)
        return error_set(error, ERROR_INVALID_REQUEST, "a position is given twice");
    if (positions.count == 0)
        return true;
    if (!delete_targets_find(targets, spec->file_id, &target, error) ||
        !check_positions(targets, &target, &positions, error) ||
        !delete_check_positions(context, targets->table, &target.deletes, &positions, error))
        return false;
    if (*count == 0) {
        db_ensure_inlined_deletes(context->db, targets->table->id);
        deletes_log(context, targets->table->id, DELETED_POSITIONS);
    }
    VECTOR_EACH (position, &positions)
        db_add_inlined_delete(context->db, targets->table->id,
                              &(InlinedDelete){spec->file_id, *position, context->next.id});
    updates_note_deleted(context, targets->table,
                         &(DeletedRows){.before = target.deletes,
                                        .positions = arena_copy(context->arena, &positions, sizeof positions)});
    *count += (int64_t)positions.count;
    return true;
}

static bool apply_delete_rows(CommitContext *context, const DeleteRows *request, Error *error)
{
    DeleteTargets targets;
    IdList file_ids = {0};
    int64_t count = 0;

    VECTOR_EACH (file, &request->files)
        *VECTOR_ADD(context->arena, &file_ids) = file->file_id;
    if (!delete_targets_load(context, &request->table, &file_ids, &targets, error))
        return false;
    for (size_t i = 0; i < request->files.count; i++) {
        if (!delete_positions(&targets, &request->files.items[i], &count, error))
            return error_under_item(error, "files", i);
    }
    context_note_changed_table(context, targets.table)->deleted_count += count;
    context->result->rows = count + (int64_t)request->row_ids.count;
    return request->row_ids.count == 0 || deletes_end_inlined(context, targets.table, &request->row_ids, error) ||
           error_under_key(error, "row_ids");
}

DEFINE_OPERATION(delete_rows, apply_delete_rows, .level = LEVEL_WRITE);
