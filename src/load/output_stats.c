/* From an output's footer to its statistics. */
#include "output_stats.h"

#include "load/sql/script.h"
#include "tarn/base/text.h"
#include "tarn/commit/stored_parquet.h"

static bool parse_stats_text(Arena *arena, const Column *column, void *input, Value *value, Error *error)
{
    return value_parse(arena, column->type, TEXT_STATS, bytes_of(input), value, error);
}

static bool parse_partition_text(Arena *arena, const Column *column, void *input, Value *value, Error *error)
{
    *value = (Value){.is_null = true};
    return input == NULL || value_parse(arena, column->type, TEXT_DUCKDB, bytes_of(input), value, error);
}

static size_t estimate_text(const Column *column, void *input, size_t limit)
{
    (void)column;
    (void)limit;
    return sizeof(Value) + (input == NULL ? 0 : bytes_of(input).size);
}

static const InputFormat STATS_TEXT = {.parse = parse_stats_text, .estimate_size = estimate_text};
static const InputFormat PARTITION_TEXT = {.parse = parse_partition_text, .estimate_size = estimate_text};

typedef struct {
    const LoadRun *run;
    Arena *scratch;
    const ParquetFile *footer;
    const Column *fields;
    FileSpec *spec;
} FooterReader;

typedef struct {
    const char *prefix; /* the quoted path with a dot, or NULL at the top */
    bool is_in_list;
    bool is_miscounted; /* DuckDB 1.5 counts a NULL struct in a list twice */
} ColumnScope;

static InputValue take_bound(Arena *arena, const char *text)
{
    return text == NULL ? (InputValue){0} : (InputValue){&STATS_TEXT, arena_copy_text(arena, text)};
}

static void add_stats(const FooterReader *reader, const Column *column, const char *path, ColumnScope scope,
                      ColumnStats stats)
{
    const LoadRun *run = reader->run;

    /* NOT NULL binds only at the top, and a column's whole name would win over a field's path. */
    if (scope.prefix != NULL &&
        ((!column->nullable && stats.null_count != 0) || column_find(run->columns, run->column_count, path) != NULL))
        return;
    /* DuckDB 1.5 writes no bounds for a row group that has NaN. */
    if (type_is_float(column->type) && stats.contains_nan == TRUTH_UNKNOWN)
        stats.contains_nan =
            stats.value_count == 0 || (stats.min != NULL && stats.max != NULL) ? TRUTH_FALSE : TRUTH_TRUE;
    if (scope.is_miscounted)
        stats.value_count = stats.null_count = NONE;
    StatsSpec *spec = VECTOR_ADD(run->arena, &reader->spec->stats);

    *spec = (StatsSpec){.column = path,
                        .min = take_bound(run->arena, stats.min),
                        .max = take_bound(run->arena, stats.max),
                        .stats = stats};
    spec->stats.min = spec->stats.max = NULL;
}

static bool read_columns(const FooterReader *reader, const Column *fields, size_t field_count, const Column *columns,
                         size_t count, ColumnScope scope)
{
    Arena *arena = reader->run->arena;

    for (size_t i = 0; i < count && count == field_count; i++) {
        const Column *column = &columns[i];
        ColumnStats stats;

        if (fields[i].id != column->id)
            return false;
        if (type_is_nested(column->type)) {
            bool is_struct = column->type.id == TYPE_STRUCT;
            ColumnScope inner = {arena_printf(arena, "%s%s.", scope.prefix == NULL ? "" : scope.prefix,
                                              script_name(reader->scratch, column->name)),
                                 scope.is_in_list || !is_struct,
                                 scope.is_miscounted || (scope.is_in_list && is_struct)};

            if (!read_columns(reader, fields[i].children, fields[i].child_count, column->children, column->child_count,
                              inner))
                return false;
        } else if (parquet_field_stats(reader->scratch, reader->footer, reader->fields, &fields[i], column, &stats)) {
            add_stats(reader, column,
                      scope.prefix == NULL
                          ? column->name
                          : arena_printf(arena, "%s%s", scope.prefix, script_name(reader->scratch, column->name)),
                      scope, stats);
        } else {
            return false;
        }
    }
    return count == field_count;
}

static bool read_footer(FooterReader *reader, const char *name, int64_t *row_group_count, Error *error)
{
    const LoadRun *run = reader->run;
    StoredParquet stored;
    size_t field_count;

    if (!stored_parquet_open(run->folder.storage, reader->scratch, duckdb_file_path(&run->folder, name), &stored,
                             error) ||
        !parquet_decode_footer(reader->scratch, stored.source.footer, stored.source.size, &reader->footer, error))
        return false;
    *row_group_count = parquet_row_group_count(reader->footer);
    *reader->spec = (FileSpec){.record_count = parquet_record_count(reader->footer),
                               .size_bytes = stored.source.size,
                               .footer_size = (int64_t)stored.source.footer.size,
                               .partition_id = run->table.partitioning == NULL ? NONE : run->table.partitioning->id};
    reader->fields = parquet_columns(reader->scratch, reader->footer, &field_count);
    return reader->spec->record_count == 0 ||
           read_columns(reader, reader->fields, field_count, run->columns, run->column_count, (ColumnScope){0}) ||
           error_set(error, ERROR_UNSUPPORTED, "DuckDB has written a file that does not have the table's columns");
}

bool output_describe(LoadRun *run, LoadOutput *output, int64_t *row_group_count, Error *error)
{
    FooterReader reader = {.run = run, .scratch = arena_new(), .spec = &output->spec};
    bool is_read = read_footer(&reader, output->name, row_group_count, error);

    arena_free(reader.scratch);
    VECTOR_EACH (value, &output->partition_values)
        VECTOR_ADD(run->arena, &output->spec.partition_values.fields)->value =
            (InputValue){&PARTITION_TEXT, (void *)*value};
    return is_read;
}
