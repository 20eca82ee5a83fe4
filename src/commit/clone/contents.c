/* Reading a table's files, deletes and inlined rows, and summing up its part of the log. */
#include "contents.h"

#include "commit/transaction/memory_budget.h"

#define PAGE_ROWS 5000
#define LOG_PAGE 50000

bool contents_check_memory(const Arena *arena, Error *error)
{
    return memory_budget_check((MemoryBudget){.arena = arena}, 0, error) ||
           error_hint(error, "flush and compact the table first");
}

typedef struct {
    Arena *arena;
    int64_t since;
    DataFiles *files;
} FileFilter;

static bool keep_file(void *argument, const DataFile *file, Error *error)
{
    const FileFilter *filter = argument;
    DataFile bare = *file;

    if (file->life.end <= filter->since)
        return true;
    if (file->path == NULL || file->record_count < 0 || !file->is_parquet)
        return error_set(error, ERROR_INVALID_FILE, "the catalog does not describe file %" PRId64 " as Parquet",
                         file->id);
    bare.partition_values = (TextList){0};
    *VECTOR_ADD(filter->arena, filter->files) = data_file_copy(filter->arena, &bare);
    return contents_check_memory(filter->arena, error);
}

static bool read_inlined(DbConnection *db, Arena *arena, const InlinedTable *inlined, int64_t since,
                         TableContents *contents, Error *error)
{
    InlinedPart *part = VECTOR_ADD(arena, &contents->inlined);
    InlinedCursor cursor = db_open_inlined_rows(db, inlined, NONE);
    size_t kept = 0;
    size_t before;

    part->name = inlined->name;
    part->columns = history_inlined_columns(arena, contents->table.history, inlined, &part->column_count);
    do {
        before = part->rows.count;
        db_fetch_inlined_rows(db, arena, cursor, inlined, part->columns, part->column_count, PAGE_ROWS, &part->rows);
        if (!db_flush(db, error) || !contents_check_memory(arena, error))
            return false;
    } while (part->rows.count - before == PAGE_ROWS);
    db_close_inlined_rows(db, cursor);
    VECTOR_EACH (row, &part->rows) {
        if (row->life.end > since)
            part->rows.items[kept++] = *row;
    }
    part->rows.count = kept;
    return true;
}

bool contents_read(DbConnection *db, Arena *arena, int64_t table_id, int64_t defined_at, int64_t since,
                   TableContents *contents, Error *error)
{
    TableHistory *history = ARENA_NEW(arena, TableHistory);
    FileFilter filter = {arena, since, &contents->files};
    InlinedTables inlined = {0};
    IdList mapping_ids = {0};
    IdRange ids;

    *contents = (TableContents){0};
    db_read_file_id_range(db, table_id, &ids);
    db_read_inlined_tables(db, arena, table_id, &inlined);
    db_read_file_origins(db, arena, table_id, &contents->origins);
    db_read_table_stats(db, arena, table_id, &contents->stats);
    if (!db_load_table(db, arena, table_id, history, error))
        return false;
    if (!history_table_at(arena, history, defined_at, &contents->table))
        return error_set(error, ERROR_TABLE_NOT_FOUND, "table %" PRId64 " has been dropped", table_id);
    db_read_files(db, history, ids, keep_file, &filter);
    if (!db_load_deletes(db, arena, table_id, NULL, &contents->delete_files, &contents->inlined_deletes, error))
        return false;
    VECTOR_EACH (table, &inlined) {
        if (!read_inlined(db, arena, table, since, contents, error))
            return false;
    }
    VECTOR_EACH (file, &contents->files)
        *VECTOR_ADD(arena, &mapping_ids) = file->mapping_id;
    ids_sort(&mapping_ids);
    db_read_mappings(db, arena, &mapping_ids, &contents->mappings);
    return db_flush(db, error);
}

FileDeletes contents_deletes(const TableContents *contents, const DataFile *file)
{
    return file_deletes_find(&contents->delete_files, &contents->inlined_deletes, file->id, file->record_count);
}

int64_t contents_origin(const TableContents *contents, int64_t file_id)
{
    const FileOrigin *origin = RUN_OF(&contents->origins, file_id, file_id, &(size_t){0});

    return origin == NULL ? file_id : origin->origin_id;
}

bool contents_has_later_files(const TableContents *contents, int64_t snapshot)
{
    VECTOR_EACH (file, &contents->files) {
        if (MAX_OF(file->life.begin, file->partial_max) > snapshot)
            return true;
    }
    return false;
}

bool contents_has_later_inlined_rows(const TableContents *contents, int64_t snapshot)
{
    VECTOR_EACH (part, &contents->inlined) {
        VECTOR_EACH (row, &part->rows) {
            if (row->life.begin > snapshot)
                return true;
        }
    }
    return false;
}

int64_t table_count_notes(const Table *table)
{
    return (int64_t)table->properties.count + (table->comment != NULL);
}

TableCounts contents_count(const TableContents *contents)
{
    TableCounts counts = {.rows = 0,
                          .notes = table_count_notes(&contents->table),
                          .next_row_id = contents->stats.next_row_id,
                          .record_count = contents->stats.record_count};

    VECTOR_EACH (file, &contents->files) {
        FileDeletes deletes = contents_deletes(contents, file);

        counts.rows += file->life.end == FOREVER ? MAX_OF(file->record_count - file_deletes_count(&deletes), 0) : 0;
    }
    VECTOR_EACH (part, &contents->inlined) {
        VECTOR_EACH (row, &part->rows)
            counts.rows += row->life.end == FOREVER;
    }
    return counts;
}

static bool is_duckdb_merge(const Changes *changes)
{
    VECTOR_EACH (change, changes) {
        if (change->kind == CHANGE_MERGE_ADJACENT)
            return !changes_only_compact(changes);
    }
    return false;
}

static void note_entry(Arena *arena, int64_t snapshot, EffectSet effects, TableLog *log)
{
    log->effects |= effects;
    if ((effects & EFFECT_INSERTS) && log->first_insert == NONE)
        log->first_insert = snapshot;
    if (!(effects & EFFECT_INSERTS) || !(effects & EFFECT_DELETES))
        return;
    *VECTOR_ADD(arena, &log->replacing) = snapshot;
    if (log->has_duckdb_merge && (effects & EFFECT_ALTERS))
        log->first_publish_after_merge = MIN_OF(log->first_publish_after_merge, snapshot);
}

bool table_log_read(DbConnection *db, Arena *arena, int64_t table_id, int64_t after, int64_t through, TableLog *log,
                    Error *error)
{
    Arena *scratch = arena_new();
    bool is_read = true;

    *log = (TableLog){.is_complete = true, .first_insert = NONE, .first_publish_after_merge = FOREVER};
    for (bool has_more = after < through; is_read && has_more; arena_reset(scratch)) {
        ChangeLog page = {0};

        db_read_change_log(db, scratch, after, through, LOG_PAGE, &page);
        is_read = db_flush(db, error);
        has_more = page.count == LOG_PAGE;
        VECTOR_EACH (entry, &page) {
            Changes changes = entry->borders_gap ? (Changes){0} : changes_parse(scratch, entry->text);

            log->is_complete &= entry->previous <= after;
            log->has_duckdb_merge |= is_duckdb_merge(&changes);
            after = entry->snapshot;
            note_entry(arena, after, changes_effects_on_table(&changes, table_id).possible, log);
        }
    }
    log->is_complete &= after >= through;
    arena_free(scratch);
    return is_read;
}

bool table_log_allows(const TableLog *log, EffectSet effects)
{
    return !log->is_complete || (log->effects & effects) != 0;
}
