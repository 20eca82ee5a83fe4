/* drop_files and truncate_table: removing whole data files from a table. */
#include "commit/operation.h"
#include "rebase.h"
#include "tarn/db/loaded_files.h"
#include "updates.h"

/*
 * A plan at the base hides the later rows of a merged or flushed file, so the writer cannot mean those. Nor can one
 * that takes its place before appends mean a file that they have added.
 */
static bool check_no_later_rows(const DeleteTargets *targets, const DeleteTarget *target, Error *error)
{
    CommitContext *context = targets->context;
    const DataFile *file = target->file;
    int64_t newest = file == NULL ? NONE : MAX_OF(file->life.begin, file->partial_max);

    return !context_is_concurrent(context, newest) ||
           (context_is_concurrent(context, file->life.begin) && !context->commit->precedes_appends) ||
           context_permanent_conflict(context, newest, error, "file %" PRId64 " of table %s has rows that were added",
                                      target->id, targets->table->version->text);
}

/*
 * Here and in truncate, delete files stay live and go with their data file at expiry. Were they ended, DuckDB's next
 * flush of inlined deletes would give the data file a second one for the same snapshots.
 */
static bool apply_drop_files(CommitContext *context, const DropFiles *drop, Error *error)
{
    DeleteTargets targets;
    IdList live = {0};
    int64_t file_count = 0;
    int64_t count = 0;

    if (!delete_targets_begin(context, &drop->table, &drop->file_ids, &targets, error) ||
        !delete_targets_load(&targets, NULL, error))
        return false;
    Removal removal = {.table = targets.cached};
    Rebase rebase = {.targets = &targets, .removal = &removal};

    for (size_t i = 0; i < drop->file_ids.count; i++) {
        DeleteTarget target = delete_targets_find(&targets, drop->file_ids.items[i]);
        bool is_live = delete_target_is_live(&target);

        if (!check_no_later_rows(&targets, &target, error) ||
            !(is_live ? delete_target_is_unchanged(&targets, &target) || rebase_check_whole(&rebase, &target, error)
                      : rebase_file(&rebase, &target, NULL, error)))
            return error_under_item(error, "file_ids", i);
        if (!is_live)
            continue;
        *VECTOR_ADD(context->arena, &live) = target.id;
        updates_note_deleted(context, targets.table, &(DeletedRows){.file = target.file, .before = target.deletes});
        count += target.file->record_count - file_deletes_count(&target.deletes);
    }
    db_end_files(context->db, targets.table->id, &live, context->next.id, &file_count);
    if (!db_flush(context->db, error) || !rebase_check_apart(&rebase, error) ||
        !removal_complete(context, &removal, error))
        return false;
    if (file_count > 0)
        deletes_log(context, targets.table->id, DELETED_FILES);
    context_note_changed_table(context, targets.table)->deleted_count += count;
    context->result->files = (int64_t)drop->file_ids.count;
    context->result->rows = MAX_OF(count, 0);
    removal_apply(context, &removal);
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
    /* A table that was empty already may get no snapshot. */
    db_forget_loaded_files(context->db, table->table.id,
                           file_count + row_count > 0 ? context->next.id : context->head.id);
    ChangedTable *changed = context_note_changed_table(context, &table->table);

    changed->deleted_count = table->stats.next_row_id;
    changed->is_truncated = true;
    context->result->table_id = table->table.id;
    context->result->files = file_count;
    context->result->inlined_rows = row_count;
    return true;
}

DEFINE_OPERATION(truncate_table, apply_truncate_table, .level = LEVEL_WRITE, .replaces_rows = operation_always);
