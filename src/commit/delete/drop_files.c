/* drop_files and truncate_table: removing whole data files from a table. */
#include "commit/operation.h"
#include "targets.h"
#include "updates.h"

/*
 * Here and in truncate, delete files stay live and go with their data file at expiry. Were they ended, DuckDB's next
 * flush of inlined deletes would give the data file a second one for the same snapshots.
 */
static bool apply_drop_files(CommitContext *context, const DropFiles *drop, Error *error)
{
    DeleteTargets targets;
    int64_t file_count = 0;
    int64_t count = 0;

    if (!delete_targets_load(context, &drop->table, &drop->file_ids, &targets, error))
        return false;
    for (size_t i = 0; i < drop->file_ids.count; i++) {
        DeleteTarget target;

        if (!delete_targets_find(&targets, drop->file_ids.items[i], &target, error) ||
            !delete_target_check_unchanged(&targets, &target, true, error))
            return error_under_item(error, "file_ids", i);
        updates_note_deleted(context, targets.table, &(DeletedRows){.before = target.deletes});
        count += target.state->record_count - file_deletes_count(&target.deletes);
    }
    db_end_files(context->db, targets.table->id, &targets.ids, context->next.id, &file_count);
    if (!db_flush(context->db, error))
        return false;
    if (file_count > 0)
        deletes_log(context, targets.table->id, DELETED_FILES);
    context_note_changed_table(context, targets.table)->deleted_count += count;
    context->result->files = file_count;
    context->result->rows = MAX_OF(count, 0);
    return true;
}

DEFINE_OPERATION(drop_files, apply_drop_files, .level = LEVEL_WRITE);

static bool apply_truncate_table(CommitContext *context, const TruncateTable *request, Error *error)
{
    CachedTable *table;
    int64_t file_count = 0;
    int64_t row_count = 0;

    if (!context_find_table(context, &request->table, &table, error))
        return false;
    db_end_files(context->db, table->table.id, NULL, context->next.id, &file_count);
    if (!deletes_end_all_inlined(context, &table->table, &row_count, error))
        return false;
    if (file_count + row_count > 0)
        deletes_log(context, table->table.id, file_count > 0 ? DELETED_FILES : DELETED_INLINED_ROWS);
    ChangedTable *changed = context_note_changed_table(context, &table->table);

    changed->deleted_count = table->stats.next_row_id;
    changed->is_truncated = true;
    context->result->table_id = table->table.id;
    context->result->files = file_count;
    context->result->inlined_rows = row_count;
    return true;
}

DEFINE_OPERATION(truncate_table, apply_truncate_table, .level = LEVEL_WRITE);
