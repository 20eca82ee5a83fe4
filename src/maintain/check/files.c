/* Comparing a table's data and delete files with what the catalog says of them. */
#include <stdlib.h>

#include "check.h"
#include "tarn/base/text.h"
#include "tarn/db/paths.h"

#define WINDOW_FILES 1000

#define RESTORE_ADVICE                                                                                                 \
    "Bring the file back from a backup. Failing that, remove a live data file with drop_files, and expire the "        \
    "snapshots that have it."

/* Someone may have merged and removed the file since the check's transaction began. */
static bool is_still_known(TableCheck *check, Arena *arena, const char *path, bool *is_known, Error *error)
{
    PathUses uses = {0};

    db_read_path_uses(check->run->db, arena, &(TextList){&path, 1, 1}, &uses);
    if (!db_flush(check->run->db, error))
        return false;
    VECTOR_EACH (use, &uses)
        *is_known |= use->table_id == check->state.history->id && text_equal(use->path, path);
    return true;
}

/*
 * Reports a file that could not be read: as a finding if it is missing or damaged, and as a failure of the check if
 * access was denied. False for a fault of the storage that the table's other files would meet too.
 */
static bool report_unreadable(TableCheck *check, Arena *arena, const char *path, Error *error)
{
    Error cause = *error;
    bool is_known = false;

    if (!error_is_reason_to_skip(&cause) || !is_still_known(check, arena, path, &is_known, error))
        return false;
    if (!is_known)
        return true;
    if (storage_error_is_inconclusive(&cause) || cause.code == ERROR_FORBIDDEN)
        run_note_failure(check->run, check->name, &cause);
    else if (cause.code == ERROR_INVALID_FILE || cause.code == ERROR_SCHEMA_MISMATCH)
        check_report(check->run, cause.storage_fault == STORAGE_FAULT_MISSING ? "missing_file" : "damaged_file",
                     check->name, path, cause.message, RESTORE_ADVICE);
    else
        run_note_skip(check->run, check->name, cause.message);
    return true;
}

static bool check_presence(TableCheck *check, Arena *arena, const char *path, int64_t size, bool *is_intact,
                           Error *error)
{
    int64_t found;
    Bytes last;

    check->run->result.counts[COUNT_FILES_CHECKED]++;
    if (storage_read_tail(check->run->lake->storage, arena, path, 1, &last, &found, error) &&
        (size == NONE || found == size ||
         error_set(error, ERROR_INVALID_FILE, "it has %" PRId64 " bytes, and the catalog says %" PRId64, found, size)))
        return true;
    *is_intact = false;
    return report_unreadable(check, arena, path, error);
}

static void check_one_delete_file_at_a_time(TableCheck *check, Arena *arena, const SourceFile *source)
{
    for (size_t i = 1; i < source->delete_files.count; i++) {
        Lifetime earlier = source->delete_files.items[i - 1].life;
        Lifetime later = source->delete_files.items[i].life;

        if (later.begin < MIN_OF(MIN_OF(earlier.end, later.end), source->file.life.end)) {
            check_report(check->run, "overlapping_deletes", check->name, source->path,
                         arena_printf(arena,
                                      "it has two delete files at snapshot %" PRId64 ", where DuckDB reads it twice",
                                      later.begin),
                         "Run a compact job with \"purge\": true, and expire the snapshots before it. Tarn's plans are "
                         "right meanwhile.");
            return;
        }
    }
}

typedef struct {
    TableCheck *check;
    const SourceFile *source;
    int64_t position;
} RowIdCursor;

static bool take_row_id(void *context, int64_t id, Error *error)
{
    RowIdCursor *cursor = context;

    if (cursor->position == cursor->source->file.record_count)
        return error_set(error, ERROR_INVALID_FILE, "it has more ids than rows");
    if (!source_file_is_deleted(cursor->source, cursor->position++))
        check_note_row_id(cursor->check, id);
    return true;
}

static void check_pages(TableCheck *check, Arena *arena, const SourceFile *source, const Column *columns,
                        const FieldOrigin *origins, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Column *field = origins[i].field;
        const char *problem = field == NULL ? NULL : parquet_page_problem(source->footer, source->fields, field);

        if (problem != NULL)
            check_report(check->run, "damaged_file", check->name, source->path,
                         arena_printf(arena, "column %s %s", field->name, problem),
                         "Write the rows to a new file, import that, and drop this one with drop_files.");
        else if (field != NULL && origins[i].children != NULL)
            check_pages(check, arena, source, columns[i].children, origins[i].children, columns[i].child_count);
    }
}

static bool check_contents(TableCheck *check, Arena *arena, SourceFile *source, const FileStatsList *stats,
                           Error *error)
{
    const LakeContext *lake = check->run->lake;
    size_t count;
    const Column *columns = history_columns_at(arena, check->state.history, source->file.life.begin, &count);
    StoredParquet stored;
    int64_t repeats;

    if (!table_file_open(lake, arena, check->folder, source->path, &stored, error) ||
        !source_file_describe(arena, &stored, columns, count, source, error))
        return false;
    check_pages(check, arena, source, columns, source->origins, count);
    check_file_bounds(check, arena, source, columns, count, stats);
    if (source->file.life.end != FOREVER || !check->state.is_live)
        return true;
    if (!source_file_read_deletes(lake, arena, check->folder, source, &repeats, error))
        return false;
    if (repeats > 0)
        check_report(
            check->run, "overlapping_deletes", check->name, source->path,
            arena_printf(arena, "%" PRId64 " of its rows are deleted twice, so DuckDB miscounts or misreads the table",
                         repeats),
            "Run a flush job on the table, which joins the deletes; for two delete files, a compact job with "
            "\"purge\": true.");
    return source_file_read_row_ids(&stored, source, take_row_id, &(RowIdCursor){check, source, 0}, error);
}

static bool check_file(TableCheck *check, Arena *arena, SourceFile *source, const FileStatsList *stats, Error *error)
{
    bool is_intact = true;

    if (!check_presence(check, arena, source->path, source->file.size_bytes, &is_intact, error))
        return false;
    VECTOR_EACH (file, &source->delete_files) {
        if (!check_presence(check, arena, path_resolve(arena, check->folder, file->path, file->path_is_relative),
                            file->size_bytes, &is_intact, error))
            return false;
    }
    check_one_delete_file_at_a_time(check, arena, source);
    return !is_intact || database_is_encrypted(check->run->lake->database) ||
           check_contents(check, arena, source, stats, error) || report_unreadable(check, arena, source->path, error);
}

/* Some files, with all that the catalog says of them. */
typedef struct {
    const TableCheck *check;
    Arena *arena;
    VECTOR(SourceFile) sources;
    IdList ids, mapping_ids;
    FileStatsList stats;
} FileBatch;

static bool add_source(void *context, const DataFile *file, Error *error)
{
    FileBatch *batch = context;
    SourceFile source = {.file = *file,
                         .path = path_resolve(batch->arena, batch->check->folder, file->path, file->path_is_relative)};

    (void)error;
    *VECTOR_ADD(batch->arena, &batch->sources) = source;
    *VECTOR_ADD(batch->arena, &batch->ids) = file->id;
    *VECTOR_ADD(batch->arena, &batch->mapping_ids) = file->mapping_id;
    return true;
}

static bool add_stats(void *context, int64_t file_id, const ColumnStats *stats, Error *error)
{
    FileBatch *batch = context;
    FileStats *added = VECTOR_ADD(batch->arena, &batch->stats);

    (void)error;
    *added = (FileStats){file_id, *stats};
    added->stats.min = arena_copy_text(batch->arena, stats->min);
    added->stats.max = arena_copy_text(batch->arena, stats->max);
    return true;
}

static int compare_stats(const void *a, const void *b)
{
    return (((const FileStats *)a)->file_id > ((const FileStats *)b)->file_id) -
           (((const FileStats *)a)->file_id < ((const FileStats *)b)->file_id);
}

static bool load_batch(FileBatch *batch, IdRange ids, Error *error)
{
    DbConnection *db = batch->check->reader;
    const TableHistory *history = batch->check->state.history;
    IdList column_ids = {0};
    DeleteFiles delete_files = {0};
    InlinedDeletes inlined = {0};
    Mappings mappings = {0};

    VECTOR_EACH (version, &history->columns)
        *VECTOR_ADD(batch->arena, &column_ids) = version->column.id;
    ids_sort(&column_ids);
    db_read_files(db, history, ids, add_source, batch);
    VECTOR_EACH (id, &column_ids)
        db_read_file_stats(db, history->id, *id, ids, add_stats, batch);
    if (!db_flush(db, error))
        return false;
    ids_sort(&batch->mapping_ids);
    db_read_mappings(db, batch->arena, &batch->mapping_ids, &mappings);
    if (!db_load_deletes(db, batch->arena, history->id, &batch->ids, &delete_files, &inlined, error))
        return false;
    if (batch->stats.count > 1)
        qsort(batch->stats.items, batch->stats.count, sizeof(FileStats), compare_stats);
    VECTOR_EACH (source, &batch->sources)
        source_file_attach(source, &delete_files, &inlined, &mappings);
    return true;
}

bool check_files(TableCheck *check, Error *error)
{
    Arena *scratch = arena_new();
    bool ok = true;

    for (IdRange ids = {0, NONE}; ok && ids.last < check->state.head.next_file_id;) {
        FileBatch batch = {.check = check, .arena = arena_new()};

        ids.first = ids.last + 1;
        db_read_nth_file_id(check->reader, check->state.history->id, ids.first, WINDOW_FILES, &ids.last);
        ok = db_flush(check->reader, error) && load_batch(&batch, ids, error);
        for (size_t i = 0; ok && i < batch.sources.count; i++, arena_reset(scratch))
            ok = check_file(check, scratch, &batch.sources.items[i], &batch.stats, error) &&
                 run_yield(check->run, error);
        arena_free(batch.arena);
    }
    arena_free(scratch);
    return ok;
}
