/* Telling beforehand whether Iceberg can serve a table, without generating anything. */
#include "tarn/maintain/iceberg.h"

#define WINDOW_FILES 4096

static const char *describe_refusal(Arena *arena, const Error *error)
{
    return arena_printf(arena, "%s%s%s", error->message, error->hint[0] == '\0' ? "" : "; ", error->hint);
}

IcebergVerdict iceberg_judge_definition(const LakeContext *lake, Arena *arena, const Table *table)
{
    Error error;

    return (IcebergVerdict){
        iceberg_check_definition(lake, arena, table, &error) ? NULL : describe_refusal(arena, &error), NONE};
}

/* The live files in one range of ids. */
typedef struct {
    Arena *arena;
    const Table *table;
    int64_t snapshot;
    const Column *column; /* whose statistics are being read */
    IdList ids, mapping_ids;
    VECTOR(SourceFile) sources;
    VECTOR(ColumnMetrics) * metrics; /* for each of them */
} JudgedFiles;

static bool add_file(void *context, const DataFile *file, Error *error)
{
    JudgedFiles *files = context;
    Arena *arena = files->arena;

    (void)error;
    if (!lifetime_holds(file->life, files->snapshot) || file->path == NULL)
        return true;
    *VECTOR_ADD(arena, &files->ids) = file->id;
    *VECTOR_ADD(arena, &files->mapping_ids) = file->mapping_id;
    *VECTOR_ADD(arena, &files->sources) =
        (SourceFile){.file = *file,
                     .path = arena_copy_text(
                         arena, path_resolve(arena, files->table->version->path, file->path, file->path_is_relative))};
    return true;
}

static bool add_stats(void *context, int64_t file_id, const ColumnStats *stats, Error *error)
{
    JudgedFiles *files = context;
    size_t at = ids_lower_bound(files->ids.items, files->ids.count, file_id);

    (void)error;
    if (at < files->ids.count && files->ids.items[at] == file_id)
        *VECTOR_ADD(files->arena, &files->metrics[at]) =
            iceberg_read_metrics(files->arena, files->table, files->column, &files->sources.items[at].file, stats);
    return true;
}

/* Only the statistics of these columns can decide that a file needs no copy. */
static bool load_files(DbConnection *db, JudgedFiles *files, IdRange ids, Mappings *mappings, Error *error)
{
    ColumnList columns = iceberg_metrics_columns(files->arena, files->table);

    db_read_files(db, files->table->history, ids, add_file, files);
    if (!db_flush(db, error))
        return false;
    files->metrics = arena_alloc(files->arena, files->ids.count * sizeof *files->metrics);
    VECTOR_EACH (column, &columns) {
        if ((*column)->type.id != TYPE_UINT32 && (*column)->initial_default == NULL)
            continue;
        files->column = *column;
        db_read_file_stats(db, files->table->id, files->column->id, ids, add_stats, files);
        if (!db_flush(db, error))
            return false;
    }
    ids_sort(&files->mapping_ids);
    db_read_mappings(db, files->arena, &files->mapping_ids, mappings);
    return db_flush(db, error);
}

static bool judge_window(const LakeContext *lake, DbConnection *db, const TableFit *table, JudgedFiles *files,
                         IdRange ids, int64_t *copied_bytes, Error *error)
{
    Arena *scratch = arena_new();
    Mappings mappings = {0};
    bool fits = load_files(db, files, ids, &mappings, error);

    for (size_t i = 0; fits && i < files->sources.count; i++, arena_reset(scratch)) {
        SourceFile *source = &files->sources.items[i];
        FileFit fit = fit_by_catalog(scratch, table, files->metrics[i].items, files->metrics[i].count);

        source->mapping = mappings_find(&mappings, source->file.mapping_id);
        if (fit_needs_footer(table, &source->file, source->path))
            fits = iceberg_inspect_file(lake, scratch, table, source, &fit, error);
        if (fits && fit.verdict == FIT_NEEDS_COPY)
            fits = iceberg_allow_copy(lake, table->table, source->file.size_bytes, fit.reason, copied_bytes, error);
    }
    arena_free(scratch);
    return fits;
}

bool iceberg_judge_table(const LakeContext *lake, DbConnection *db, Arena *arena, const Table *table, int64_t snapshot,
                         IcebergVerdict *verdict, Error *error)
{
    const char *program;
    bool fits = true;

    *verdict = iceberg_judge_definition(lake, arena, table);
    if (verdict->refusal != NULL)
        return true;
    TableFit fit = fit_table(arena, table);

    verdict->copied_bytes = 0;
    for (IdRange ids = {0, NONE}; fits && ids.last != FOREVER;) {
        JudgedFiles files = {.arena = arena_new(), .table = table, .snapshot = snapshot};

        ids.first = ids.last + 1;
        db_read_nth_file_id(db, table->id, ids.first, WINDOW_FILES, &ids.last);
        fits = db_flush(db, error) && judge_window(lake, db, &fit, &files, ids, &verdict->copied_bytes, error);
        arena_free(files.arena);
    }
    if (fits && verdict->copied_bytes > 0)
        fits = duckdb_find(&lake->options->duckdb, arena, "copies for Iceberg readers", &program, error);
    if (!fits && error_is_reason_to_skip(error))
        *verdict = (IcebergVerdict){describe_refusal(arena, error), NONE};
    return fits || verdict->refusal != NULL;
}
