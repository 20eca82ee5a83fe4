/* Writing a plan to the catalog, under the writers' lock. */
#include "transfer.h"

#include <string.h>

#include "commit/data/stats.h"
#include "commit/delete/deletes.h"
#include "commit/import/foreign_files.h"
#include "commit/prepare/staging.h"
#include "tarn/db/loaded_files.h"
#include "tarn/db/restore.h"

/* DuckDB cuts the bounds of text and blobs at a character boundary near 256 bytes. */
#define UNCUT_BOUND_SIZE 250

bool plan_adds(const TransferPlan *plan)
{
    VECTOR_EACH (change, &plan->files) {
        if (change->copied != NULL)
            return true;
    }
    return plan->added_rows.count > 0;
}

bool plan_removes(const TransferPlan *plan)
{
    VECTOR_EACH (change, &plan->files) {
        if (change->ended != NULL || change->reduced != NULL)
            return true;
    }
    return plan->ended_rows.count > 0;
}

void plan_report_nothing(CommitContext *context)
{
    OperationResult *result = context->result;

    result->restore.files_added = result->restore.files_removed = 0;
    result->restore.inlined_rows_added = result->restore.inlined_rows_removed = 0;
}

/* The table's ids for some of the source's. Both lists are empty if the two are one table. */
typedef struct {
    IdList old_ids, new_ids;
} Translation;

static int64_t translate(const Translation *translation, int64_t id)
{
    const IdList *old_ids = &translation->old_ids;

    return old_ids->count == 0 ? id : translation->new_ids.items[ids_lower_bound(old_ids->items, old_ids->count, id)];
}

typedef struct {
    CommitContext *context;
    const TransferPlan *plan;
    CachedTable *table;
    Translation mappings, partitionings;
    FileCopies copies;
    int64_t first_id;                      /* of the copies, whose ids follow each other */
    IdList old_delete_ids, new_delete_ids; /* of the delete files that are linked */
    IdList ended_ids, superseded_ids;      /* of data files; the second have their delete files replaced */
    bool has_positions, has_delete_files;
    int64_t record_count, size_bytes, ended_row_count;
} PlanWriter;

static bool translate_ids(PlanWriter *writer, Error *error)
{
    CommitContext *context = writer->context;
    const TableContents *source = &writer->plan->source;
    const Table *table = &writer->table->table;
    Mappings mappings = {0};

    if (source->table.id == table->id)
        return true;
    VECTOR_EACH (change, &writer->plan->files) {
        if (change->copied == NULL)
            continue;
        *VECTOR_ADD(context->arena, &writer->mappings.old_ids) = change->copied->mapping_id;
        *VECTOR_ADD(context->arena, &writer->partitionings.old_ids) = change->copied->partition_id;
    }
    ids_sort(&writer->mappings.old_ids);
    ids_sort(&writer->partitionings.old_ids);
    if (!mappings_load(context, table->id, &mappings, error))
        return false;
    VECTOR_EACH (id, &writer->mappings.old_ids) {
        const Mapping *mapping = mappings_find(&source->mappings, *id);

        if (mapping == NULL && *id != NONE)
            return error_set(error, ERROR_INVALID_FILE, "the catalog has lost name mapping %" PRId64, *id);
        *VECTOR_ADD(context->arena, &writer->mappings.new_ids) =
            mapping == NULL ? NONE : mappings_find_or_add(context, table->id, &mappings, *mapping);
    }
    VECTOR_EACH (id, &writer->partitionings.old_ids)
        *VECTOR_ADD(context->arena, &writer->partitionings.new_ids) =
            definition_copy_partitioning(context, &source->table, *id, table);
    return true;
}

static void give_ids(PlanWriter *writer)
{
    CommitContext *context = writer->context;

    writer->first_id = context->next.next_file_id;
    writer->copies = (FileCopies){.from_table_id = writer->plan->source.table.id,
                                  .to_table_id = writer->table->table.id,
                                  .column_count = writer->plan->source.table.history->columns.count};
    VECTOR_EACH (change, &writer->plan->files) {
        if (change->ended != NULL)
            *VECTOR_ADD(context->arena, &writer->ended_ids) = change->ended->id;
        if (change->reduced != NULL && change->delete_file != NULL)
            *VECTOR_ADD(context->arena, &writer->superseded_ids) = change->reduced->id;
        writer->has_positions |= change->positions.count > 0;
        writer->has_delete_files |= change->delete_file != NULL;
        if (change->copied == NULL)
            continue;
        *VECTOR_ADD(context->arena, &writer->copies.old_ids) = change->copied->id;
        *VECTOR_ADD(context->arena, &writer->copies.new_ids) = context->next.next_file_id++;
        writer->record_count += change->copied->record_count;
        writer->size_bytes += MAX_OF(change->copied->size_bytes, 0);
    }
}

static void write_copy(const PlanWriter *writer, const FileChange *change, int64_t id)
{
    DataFile file = *change->copied;

    file.id = id;
    file.life = (Lifetime){writer->context->next.id, FOREVER};
    file.partial_max = NONE;
    file.path = change->link.to + strlen(writer->plan->transfer->folder);
    file.path_is_relative = true;
    file.mapping_id = translate(&writer->mappings, file.mapping_id);
    file.partition_id = translate(&writer->partitionings, file.partition_id);
    db_add_data_file(writer->context->db, writer->table->table.id, &file);
}

static void write_deletes(PlanWriter *writer, const FileChange *change, int64_t data_file_id)
{
    CommitContext *context = writer->context;
    int64_t table_id = writer->table->table.id;

    VECTOR_EACH (position, &change->positions)
        db_add_inlined_delete(context->db, table_id, &(InlinedDelete){data_file_id, *position, context->next.id});
    if (change->delete_file == NULL)
        return;
    DeleteFile file = *change->delete_file;

    file.id = context->next.next_file_id++;
    file.data_file_id = data_file_id;
    file.life = (Lifetime){context->next.id, FOREVER};
    file.partial_max = NONE;
    file.path = change->delete_link.to + strlen(writer->plan->transfer->folder);
    file.path_is_relative = true;
    db_add_delete_file(context->db, table_id, &file);
    if (change->delete_link.from == NULL)
        return;
    *VECTOR_ADD(context->arena, &writer->old_delete_ids) = change->delete_file->id;
    *VECTOR_ADD(context->arena, &writer->new_delete_ids) = file.id;
}

static bool write_files(PlanWriter *writer, Error *error)
{
    CommitContext *context = writer->context;
    const FileCopies *copies = &writer->copies;
    int64_t new_id = writer->first_id;
    int64_t ended_count = 0;

    if (writer->has_positions && !db_ensure_inlined_deletes(context->db, copies->to_table_id, error))
        return false;
    if (writer->ended_ids.count > 0)
        db_end_files(context->db, copies->to_table_id, &writer->ended_ids, context->next.id, &ended_count);
    if (writer->superseded_ids.count > 0)
        db_end_delete_files(context->db, copies->to_table_id, &writer->superseded_ids, context->next.id);
    VECTOR_EACH (change, &writer->plan->files) {
        if (change->reduced != NULL)
            write_deletes(writer, change, change->reduced->id);
        if (change->copied == NULL)
            continue;
        write_copy(writer, change, new_id);
        write_deletes(writer, change, new_id++);
    }
    db_add_file_origins(context->db, copies->from_table_id, &writer->old_delete_ids, copies->to_table_id,
                        &writer->new_delete_ids);
    return db_flush(context->db, error) && (ended_count == (int64_t)writer->ended_ids.count ||
                                            context_conflict(context, NONE, error, "files of table %s were removed",
                                                             writer->table->table.version->text));
}

static bool write_rows(PlanWriter *writer, Error *error)
{
    CommitContext *context = writer->context;
    const TransferPlan *plan = writer->plan;
    size_t count = plan->added_rows.count;
    StoredRows stored = {0};

    VECTOR_EACH (ended, &plan->ended_rows)
        db_read_live_rows(context->db, context->arena, ended->inlined_table, &ended->row_ids, &stored);
    if (!db_flush(context->db, error))
        return false;
    if ((int64_t)stored.count != writer->ended_row_count)
        return context_conflict(context, NONE, error, "inlined rows of table %s were removed",
                                writer->table->table.version->text);
    VECTOR_EACH (row, &stored)
        db_end_stored_row(context->db, row, context->next.id);
    if (count == 0)
        return true;
    if (!db_check_inlinable(context->db, context->arena, &writer->table->table, error))
        return error_hint(error, "run a flush job on table %s first", plan->source.table.version->text);
    ChangedTable *changed = context_note_changed_table(context, &writer->table->table);

    /* A later operation may take rows out of this list, and the plan must serve the next attempt too. */
    *VECTOR_ADD(context->arena, &changed->rows) =
        (NewRows){.columns = plan->source.table.columns,
                  .column_count = plan->source.table.column_count,
                  .count = count,
                  .items = arena_copy(context->arena, plan->added_rows.items, count * sizeof(NewRow))};
    return true;
}

static void log_changes(const PlanWriter *writer)
{
    CommitContext *context = writer->context;
    int64_t id = writer->table->table.id;
    bool adds_files = writer->copies.new_ids.count > 0;
    bool adds_rows = writer->plan->added_rows.count > 0;

    if (writer->has_positions)
        deletes_log(context, id, DELETED_POSITIONS);
    else if (writer->has_delete_files || writer->ended_ids.count > 0)
        deletes_log(context, id, DELETED_FILES);
    else if (writer->ended_row_count > 0)
        deletes_log(context, id, DELETED_INLINED_ROWS);
    if (adds_files)
        context_log(context, CHANGE_INSERTED_INTO_TABLE, id);
    if (adds_rows)
        context_log(context, CHANGE_INLINED_INSERT, id);
    /* As after a restore, this says that rows with old ids may have come. */
    if ((adds_files || adds_rows) && !context_made(context, id)) {
        context_log(context, CHANGE_ALTERED_TABLE, id);
        context_raise_schema_version(context);
    }
    /* Likewise DuckDB must not merge the copies with older files, since their rows may carry older snapshot ids. */
    context_note_changed_table(context, &writer->table->table)->new_version |= adds_files;
    /* An attached DuckDB rereads a table's statistics only when this has moved. */
    context->next.next_file_id++;
}

bool plan_apply(CommitContext *context, const TransferPlan *plan, CachedTable *table, Error *error)
{
    PlanWriter writer = {.context = context, .plan = plan, .table = table};

    if (!translate_ids(&writer, error))
        return false;
    give_ids(&writer);
    VECTOR_EACH (ended, &plan->ended_rows)
        writer.ended_row_count += (int64_t)ended->row_ids.count;
    staging_copy_details(context, &writer.copies);
    staging_add_origins(context, &writer.copies);
    if (!context->is_provisional && (!write_files(&writer, error) || !write_rows(&writer, error)))
        return false;
    log_changes(&writer);
    if (plan_adds(plan)) {
        /* The rows keep their ids. Counting the hidden ones too keeps DuckDB from taking a bound for an answer. */
        table->stats.next_row_id = stats_add_rows(
            context->cache, table, writer.record_count + (int64_t)plan->added_rows.count, writer.size_bytes);
    }
    context->result->restore.files_added = (int64_t)writer.copies.new_ids.count;
    context->result->restore.files_removed = (int64_t)writer.ended_ids.count;
    context->result->restore.inlined_rows_added = (int64_t)plan->added_rows.count;
    context->result->restore.inlined_rows_removed = writer.ended_row_count;
    return true;
}

/* The table's bounds widen as if by one file that holds all of the source. */
static void cover_source(CommitContext *context, const TransferPlan *plan, CachedTable *table)
{
    const TableStats *source = &plan->source.stats;
    ColumnStatsList stats = {0};

    VECTOR_EACH (row, &source->columns) {
        if (!plan->has_bounds || row->has_extra || row->min == NULL || row->max == NULL)
            continue;
        *VECTOR_ADD(context->arena, &stats) =
            (ColumnStats){.column_id = row->column_id,
                          .size_bytes = NONE,
                          .value_count = NONE,
                          .null_count = row->contains_null == TRUTH_FALSE ? 0 : NONE,
                          .min = row->min,
                          .max = row->max,
                          .contains_nan = row->contains_nan,
                          .exact = MAX_OF(strlen(row->min), strlen(row->max)) < UNCUT_BOUND_SIZE};
    }
    stats_cover_file(context->cache, table, &(DataFile){.record_count = MAX_OF(source->record_count, 1)}, stats.items,
                     stats.count);
}

bool plan_apply_other(CommitContext *context, const TransferPlan *plan, CachedTable *table, int64_t imported_after,
                      Error *error)
{
    const TableContents *source = &plan->source;
    RestoreScope scope = {table->table.id, plan->at.id, context->next.id};

    if (!definition_copy_former_columns(context, &source->table, plan->at.id, &table->table, error) ||
        !plan_apply(context, plan, table, error))
        return false;
    if (source->stats.exists) {
        if (plan_adds(plan) || !table->stats.exists)
            cover_source(context, plan, table);
        (void)stats_add_rows(context->cache, table, 0, 0);
        table->stats.next_row_id = MAX_OF(table->stats.next_row_id, source->stats.next_row_id);
        table->stats.record_count = MAX_OF(table->stats.record_count, source->stats.record_count);
    }
    if (context->is_provisional)
        return true;
    db_copy_loaded_files(context->db, source->table.id, plan->at.id, table->table.id, context->next.id);
    db_copy_imports(context->db, source->table.id, source->table.version->path, table->table.version->path,
                    imported_after, &scope);
    return true;
}
