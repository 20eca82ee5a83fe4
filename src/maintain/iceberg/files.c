/* What keeps Iceberg from serving a table or one of its files, and what a manifest may say of a file. */
#include "tarn/maintain/iceberg.h"

/* As in Iceberg's own writers. */
#define METRICS_COLUMN_LIMIT 100
#define REWRITE_HINT "write the table's rows again in Iceberg's own types, as with CREATE OR REPLACE TABLE"

bool iceberg_check_definition(const LakeContext *lake, Arena *arena, const Table *table, Error *error)
{
    if (database_is_encrypted(lake->database)) {
        error_fill(error, ERROR_UNSUPPORTED, "the lake is encrypted, and Iceberg readers cannot decrypt its files");
        return error_hint(error, "read it with DuckDB");
    }
    if (!storage_path_is_absolute(table->version->path)) {
        error_fill(error, ERROR_UNSUPPORTED, "the lake's data path is relative, and Iceberg needs complete paths");
        return error_hint(error, "start Tarn with --data-path");
    }
    if (table->history->uuid == NULL || table->column_count == 0)
        return error_set(error, ERROR_UNSUPPORTED, "the catalog gives the table no UUID, or no columns");
    return iceberg_check_columns(arena, table->columns, table->column_count, error);
}

bool iceberg_inspect_file(const LakeContext *lake, Arena *arena, const TableFit *table, SourceFile *source,
                          FileFit *fit, Error *error)
{
    const Table *definition = table->table;
    StoredParquet stored;

    *fit = (FileFit){0};
    if (!table_file_open(lake, arena, definition->version->path, source->path, &stored, error) ||
        !source_file_describe(arena, &stored, definition->columns, definition->column_count, source, error)) {
        /* Readers will report the missing file, and should still get the others. */
        if (error->storage_fault == STORAGE_FAULT_MISSING && source->mapping == NULL && table->is_plain)
            return true;
        if (error->code == ERROR_UNSUPPORTED && error->storage_fault == STORAGE_FAULT_NONE)
            error_fill_hint(error, "drop the file from the table, and add it again with import_files");
        return false;
    }
    FileFields fields = {
        .path = source->path, .mapping = source->mapping, .fields = source->fields, .field_count = source->field_count};

    *fit = fit_by_footer(arena, table, source->footer, &fields, source->origins);
    return true;
}

bool iceberg_check_copied_bytes(const LakeContext *lake, int64_t copied_bytes, const char *reason, Error *error)
{
    if (copied_bytes <= (int64_t)lake->iceberg->copy_limit)
        return true;
    error_fill(error, ERROR_UNSUPPORTED, "%s; the files that would have to be copied are past the limit of %zu bytes",
               reason, lake->iceberg->copy_limit);
    return error_hint(error, REWRITE_HINT ", or raise --iceberg-copy-limit");
}

bool iceberg_allow_copy(const LakeContext *lake, const Table *table, int64_t size_bytes, const char *reason,
                        int64_t *copied_bytes, Error *error)
{
    for (const Column *column = table->columns; column < table->columns + table->column_count; column++) {
        if (!sql_can_write_type(column)) {
            error_fill(error, ERROR_UNSUPPORTED, "%s; the file cannot be copied, because column %s has a variant",
                       reason, column->name);
            return error_hint(error, REWRITE_HINT);
        }
    }
    if (size_bytes > COPIED_FILE_LIMIT) {
        error_fill(error, ERROR_UNSUPPORTED,
                   "%s; a file that would have to be copied is past the limit of %" PRId64 " MiB", reason,
                   COPIED_FILE_LIMIT / (int64_t)MEBIBYTE);
        return error_hint(error, REWRITE_HINT);
    }
    *copied_bytes += MAX_OF(size_bytes, 0);
    return iceberg_check_copied_bytes(lake, *copied_bytes, reason, error);
}

static void add_metrics_columns(Arena *arena, const Column *columns, size_t count, ColumnList *list)
{
    for (const Column *column = columns; column < columns + count && list->count < METRICS_COLUMN_LIMIT; column++) {
        if (column->type.id == TYPE_STRUCT)
            add_metrics_columns(arena, column->children, column->child_count, list);
        else if (!type_is_nested(column->type) && column->type.id != TYPE_VARIANT)
            *VECTOR_ADD(arena, list) = column;
    }
}

ColumnList iceberg_metrics_columns(Arena *arena, const Table *table)
{
    ColumnList list = {0};

    add_metrics_columns(arena, table->columns, table->column_count, &list);
    return list;
}

static bool was_float32(const TableHistory *history, const Column *column)
{
    for (size_t i = 0; column->type.id == TYPE_FLOAT64 && i < history->columns.count; i++) {
        if (history->columns.items[i].column.id == column->id &&
            history->columns.items[i].column.type.id == TYPE_FLOAT32)
            return true;
    }
    return false;
}

ColumnMetrics iceberg_read_metrics(Arena *arena, const Table *table, const Column *column, const DataFile *file,
                                   const ColumnStats *stats)
{
    bool maybe_float32 = file->mapping_id != NONE || was_float32(table->history, column);
    Bounds bounds = bounds_from_stats(arena, column->type, stats, file->record_count, maybe_float32);
    bool is_counted = stats->null_count >= 0 && stats->value_count == file->record_count - stats->null_count;

    /* Readers take a file whose values are all NULL at its word, and answer count(column) from these. */
    if (stats->null_count == file->record_count && (bounds.may_have_value || bounds.may_have_nan))
        is_counted = false;
    return (ColumnMetrics){column, bounds, !bounds.may_have_null ? 0 : is_counted ? stats->null_count : NONE};
}
