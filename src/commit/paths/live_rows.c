/*
 * The files are searched as one attempt saw them. That answer holds for later attempts, however busy the table is,
 * because only a restore brings back a row that was gone.
 */
#include "live_rows.h"

#include "tarn/base/text.h"

typedef struct {
    StorageTask task;
    const RowIdRanges *ranges;
    TableFile file;
    KeptDeletes deletes;
    int64_t row_id_start;
    bool may_have_id_column;
    int64_t found; /* a live row's id, or NONE. The task fails when it finds one, which stops the others. */
} FileSearch;

typedef struct {
    Snapshot head; /* that the attempt saw */
    RowIdRanges ranges;
    VECTOR(FileSearch) files;
} KeptSearch;

int64_t row_id_ranges_find(const RowIdRanges *ranges, int64_t row_id)
{
    size_t index = ids_lower_bound(ranges->lasts.items, ranges->lasts.count, row_id);

    return index < ranges->lasts.count && ranges->firsts.items[index] <= row_id ? (int64_t)index : NONE;
}

int64_t row_id_ranges_first_in(const RowIdRanges *ranges, IdRange ids)
{
    size_t index = ids_lower_bound(ranges->lasts.items, ranges->lasts.count, ids.first);

    if (ids.first > ids.last || index == ranges->lasts.count || ranges->firsts.items[index] > ids.last)
        return NONE;
    return MAX_OF(ids.first, ranges->firsts.items[index]);
}

/* ---- In storage ---- */

typedef struct {
    FileSearch *search;
    PositionSet deleted;
    int64_t position;
} RowScan;

static bool take_row_id(void *argument, int64_t row_id, Error *error)
{
    RowScan *scan = argument;

    if (position_set_has(&scan->deleted, scan->position++) || row_id_ranges_find(scan->search->ranges, row_id) == NONE)
        return true;
    scan->search->found = row_id;
    return error_set(error, ERROR_DUPLICATE_FILE, "row %" PRId64 " is live", row_id);
}

bool row_ids_read_bounds(Arena *arena, const StoredParquet *stored, bool *has_column, IdRange *bounds, Error *error)
{
    const Column wanted = {.name = ROW_ID_COLUMN, .type.id = TYPE_INT64};
    const ParquetFile *footer;
    ColumnStats stats;
    size_t count;

    if (!parquet_decode_lake_footer(arena, stored->source.footer, stored->source.size, &footer, error))
        return error_context(error, "%.1000s", stored->path);
    const Column *fields = parquet_columns(arena, footer, &count);

    for (const Column *field = fields; field < fields + count; field++) {
        if (!text_equal(field->name, ROW_ID_COLUMN))
            continue;
        *has_column = true;
        if (!parquet_field_stats(arena, footer, fields, field, &wanted, &stats) || stats.min == NULL ||
            stats.max == NULL || !text_to_count(stats.min, &bounds->first) || !text_to_count(stats.max, &bounds->last))
            *bounds = (IdRange){0, FOREVER};
    }
    return true;
}

static IdRange consecutive_ids(int64_t row_id_start, int64_t record_count)
{
    return (IdRange){row_id_start, row_id_start == NONE ? row_id_start - 1 : row_id_start + record_count - 1};
}

static bool scan_file(RowScan *scan, const Storage *storage, Arena *scratch, Error *error)
{
    const FileSearch *search = scan->search;
    IdRange ids = consecutive_ids(search->row_id_start, search->deletes.record_count);
    bool has_column = false;
    StoredParquet stored;

    if (search->may_have_id_column && (!table_file_open_parquet(storage, scratch, &search->file, &stored, error) ||
                                       !row_ids_read_bounds(scratch, &stored, &has_column, &ids, error)))
        return false;
    if (row_id_ranges_first_in(search->ranges, ids) == NONE)
        return true;
    if (!position_set_read(&scan->deleted, storage, scratch, &search->deletes, error))
        return false;
    if (has_column)
        return parquet_read_int64_column(&stored.source, ROW_ID_COLUMN, take_row_id, scan, &has_column, error) ||
               error_context(error, "%.1000s", stored.path);
    for (; (ids.first = row_id_ranges_first_in(search->ranges, ids)) != NONE; ids.first++) {
        scan->position = ids.first - search->row_id_start;
        if (!take_row_id(scan, ids.first, error))
            return false;
    }
    return true;
}

static bool search_file(StorageTask *task, const Storage *storage, Arena *scratch, Error *error)
{
    FileSearch *search = CONTAINER_OF(task, FileSearch, task);
    RowScan scan = {.search = search, .deleted.record_count = search->deletes.record_count};
    bool has_none = scan_file(&scan, storage, scratch, error);

    position_set_free(&scan.deleted);
    return has_none;
}

/* ---- In the catalog ---- */

typedef struct {
    CommitContext *context;
    const Table *table;
    KeptSearch *kept;
    DeleteFiles delete_files;
    InlinedDeletes inlined_deletes;
    IdList registered_ids;
    int64_t *found;
} FileListing;

static bool list_file(void *argument, const DataFile *file, Error *error)
{
    FileListing *listing = argument;
    KeptSearch *kept = listing->kept;
    FileDeletes deletes =
        file_deletes_find(&listing->delete_files, &listing->inlined_deletes, file->id, file->record_count);
    bool may_have_id_column = file->mapping_id == NONE && !ids_contain(&listing->registered_ids, file->id);
    int64_t shared_id = row_id_ranges_first_in(&kept->ranges, consecutive_ids(file->row_id_start, file->record_count));

    (void)error;
    if (*listing->found != NONE || file->life.end != FOREVER || file->path == NULL ||
        (!may_have_id_column && shared_id == NONE))
        return true;
    if (!may_have_id_column && file_deletes_count(&deletes) == 0)
        *listing->found = shared_id;
    else
        *VECTOR_ADD(listing->context->commit->arena, &kept->files) = (FileSearch){
            .task.run = search_file,
            .ranges = &kept->ranges,
            .file = table_file_of_data(listing->context, listing->table, file),
            .deletes = file_deletes_keep(listing->context, listing->table, &deletes),
            .row_id_start = file->row_id_start,
            .may_have_id_column = may_have_id_column,
            .found = NONE,
        };
    return true;
}

static bool list_files(CommitContext *context, const LiveRowSearch *search, KeptSearch *kept, int64_t *row_id,
                       Error *error)
{
    FileListing listing = {.context = context, .table = search->table, .kept = kept, .found = row_id};

    *kept = (KeptSearch){.ranges = {storage_tasks_keep_ids(context->commit, &search->ranges.firsts),
                                    storage_tasks_keep_ids(context->commit, &search->ranges.lasts)}};
    db_read_registered_file_ids(context->db, context->arena, search->table->id, search->first_file_id,
                                &listing.registered_ids);
    if (!db_load_deletes(context->db, context->arena, search->table->id, NULL, &listing.delete_files,
                         &listing.inlined_deletes, error))
        return false;
    db_read_files(context->db, search->table->history, (IdRange){search->first_file_id, context->next.next_file_id},
                  list_file, &listing);
    if (!db_flush(context->db, error))
        return false;
    if (*row_id == NONE)
        kept->head = context->head;
    return true;
}

/* A restore raises the schema version, and logs an alteration of its table. */
static bool check_still_holds(CommitContext *context, int64_t table_id, const KeptSearch *kept, bool *holds,
                              Error *error)
{
    ChangeLog log = {0};

    *holds = kept->head.id > 0;
    if (!*holds || kept->head.schema_version == context->head.schema_version)
        return true;
    db_read_change_log(context->db, context->arena, kept->head.id, context->head.id, CHANGE_LOG_LIMIT, &log);
    if (!db_flush(context->db, error))
        return false;
    *holds = log.count < CHANGE_LOG_LIMIT;
    VECTOR_EACH (entry, &log) {
        Changes changes = changes_parse(context->arena, entry->text);

        *holds &= !(changes_effects_on_table(&changes, table_id).possible & EFFECT_ALTERS);
    }
    return true;
}

static bool search_files(CommitContext *context, const LiveRowSearch *search, int64_t *row_id, Error *error)
{
    uint64_t digest = 0;
    bool is_new;
    bool holds;

    VECTOR_EACH (first, &search->ranges.firsts)
        digest += rewrite_digest(*first, search->table->id);
    KeptSearch *kept = storage_tasks_find_or_add(
        context->commit, arena_printf(context->arena, "rows %zu %" PRIx64, context->position, digest), sizeof *kept,
        &is_new);

    if (!check_still_holds(context, search->table->id, kept, &holds, error) ||
        (!holds && !list_files(context, search, kept, row_id, error)))
        return false;
    for (size_t i = 0; i < kept->files.count && *row_id == NONE; i++) {
        FileSearch *file = &kept->files.items[i];

        if (!storage_task_check(context, &file->task, error) && file->found == NONE)
            return false;
        *row_id = file->found;
    }
    return true;
}

static bool search_inlined(CommitContext *context, const LiveRowSearch *search, int64_t *row_id, Error *error)
{
    const ChangedTable *changed = context_note_changed_table(context, search->table);
    InlinedTables tables = {0};

    VECTOR_EACH (rows, &changed->rows) {
        for (size_t i = 0; i < rows->count; i++)
            *row_id =
                row_id_ranges_find(&search->ranges, rows->items[i].row_id) == NONE ? *row_id : rows->items[i].row_id;
    }
    db_read_inlined_tables(context->db, context->arena, search->table->id, &tables);
    if (!db_flush(context->db, error))
        return false;
    VECTOR_EACH (table, &tables)
        db_find_live_inlined_row(context->db, table, &search->ranges, row_id);
    return db_flush(context->db, error);
}

bool live_rows_find(CommitContext *context, const LiveRowSearch *search, int64_t *row_id, Error *error)
{
    *row_id = NONE;
    if (search->ranges.firsts.count == 0 || context->is_provisional)
        return true;
    return search_inlined(context, search, row_id, error) &&
           (*row_id != NONE || search_files(context, search, row_id, error));
}
