/* Loading data files with their deletes, and comparing those with what the writer saw. */
#include "targets.h"

bool delete_targets_load(CommitContext *context, const OperationTarget *table, const IdList *file_ids,
                         DeleteTargets *targets, Error *error)
{
    CachedTable *found;

    if (!context_require_base(context, "deletes", error) || !context_find_table(context, table, &found, error))
        return false;
    int64_t table_id = found->table.id;

    *targets = (DeleteTargets){.context = context, .table = &found->table};
    VECTOR_EACH (id, file_ids)
        *VECTOR_ADD(context->arena, &targets->ids) = *id;
    ids_sort(&targets->ids);
    if (targets->ids.count < file_ids->count)
        return error_set(error, ERROR_INVALID_REQUEST, "the operation names a file twice");
    context->result->table_id = table_id;
    if (targets->ids.count == 0)
        return true;
    db_look_up_snapshot(context->db,
                        &(SnapshotChoice){.kind = AT_ID, .number = context->commit->request->base_snapshot},
                        &targets->base);
    db_read_file_states(context->db, context->arena, table_id, &targets->ids, &targets->states);
    return db_load_deletes(context->db, context->arena, table_id, &targets->ids, &targets->delete_files,
                           &targets->positions, error);
}

bool delete_targets_find(const DeleteTargets *targets, int64_t file_id, DeleteTarget *target, Error *error)
{
    CommitContext *context = targets->context;
    const char *table = targets->table->version->text;
    size_t count;

    *target = (DeleteTarget){.state = RUN_OF(&targets->states, id, file_id, &count)};
    /* A merge removes its sources' rows, so an absent file is a conflict, not a typo. */
    if (target->state == NULL)
        return context_permanent_conflict(
            context, deletes_find_conflicting_snapshot(context, targets->table->id, EFFECT_MERGES), error,
            "file %" PRId64 " is not in table %s: it never was, or it was merged away", file_id, table);
    if (target->state->life.end != FOREVER)
        return context_permanent_conflict(context, target->state->life.end, error,
                                          "file %" PRId64 " was removed from table %s", file_id, table);
    target->deletes =
        file_deletes_find(&targets->delete_files, &targets->positions, file_id, target->state->record_count);
    VECTOR_EACH (file, &target->deletes.files)
        target->delete_file = file->life.end == FOREVER ? file : target->delete_file;
    return true;
}

/*
 * The catalog does not say which rows a delete file holds, so one that is newer than the base may hold any. Only its id
 * shows that it is newer, because a flush gives it the snapshots of the deletes that it holds.
 */
bool delete_target_check_unchanged(const DeleteTargets *targets, const DeleteTarget *target, bool inlined_too,
                                   Error *error)
{
    CommitContext *context = targets->context;
    const DeleteFile *file = target->delete_file;
    int64_t base = context->commit->request->base_snapshot;
    int64_t conflicting = NONE;
    bool newer = file != NULL && file->id < context->head.next_file_id &&
                 (!targets->base.found || file->id >= targets->base.snapshot.next_file_id);

    if (newer && !targets->base.found)
        return context_permanent_conflict(context, NONE, error,
                                          "snapshot %" PRId64 " has expired, so the delete file of file %" PRId64
                                          " of table %s may be newer",
                                          base, target->state->id, targets->table->version->text);
    if (newer)
        conflicting = MAX_OF(file->life.begin, file->partial_max);
    if (newer && conflicting <= base)
        conflicting = deletes_find_conflicting_snapshot(context, targets->table->id, EFFECT_DELETES_FROM_FILES);
    for (size_t i = 0; inlined_too && !newer && i < target->deletes.inlined.count; i++) {
        conflicting = target->deletes.inlined.items[i].snapshot;
        newer = conflicting > base && conflicting != context->next.id;
    }
    return !newer || context_permanent_conflict(context, conflicting, error,
                                                "the deletes of file %" PRId64
                                                " of table %s, which may be of the same rows, changed",
                                                target->state->id, targets->table->version->text);
}
