#include "describe.h"

#include <string.h>

#include "rows/names.h"
#include "tarn/base/text.h"
#include "tarn/parquet.h"

static bool parse_text(Arena *arena, const Column *column, TextForm form, const char *text, Value *value, Error *error)
{
    *value = (Value){.is_null = true};
    return text == NULL || value_parse(arena, column->type, form, bytes_of(text), value, error);
}

static bool parse_bound(Arena *arena, const Column *column, void *input, Value *value, Error *error)
{
    return parse_text(arena, column, TEXT_STATS, input, value, error);
}

static bool parse_partition_value(Arena *arena, const Column *column, void *input, Value *value, Error *error)
{
    return parse_text(arena, column, TEXT_DUCKDB, input, value, error);
}

static size_t estimate_size(const Column *column, void *input, size_t limit)
{
    (void)column;
    (void)limit;
    return input == NULL ? 0 : strlen(input);
}

static const InputFormat BOUND_FORMAT = {parse_bound, estimate_size};
static const InputFormat PARTITION_FORMAT = {parse_partition_value, estimate_size};

typedef struct {
    Arena *arena, *scratch;
    const ParquetFile *footer;
    const Column *fields;
    FileSpec *spec;
} FileDescriber;

static void add_leaf(const FileDescriber *describer, const Column *field, const Column *column, const char *path)
{
    Arena *arena = describer->arena;
    ColumnStats stats;

    if (column->type.id == TYPE_VARIANT || column->type.id == TYPE_NULL ||
        !parquet_field_stats(describer->scratch, describer->footer, describer->fields, field, column, &stats))
        return;
    StatsSpec *added = VECTOR_ADD(arena, &describer->spec->stats);

    *added = (StatsSpec){.column = path,
                         .min = {&BOUND_FORMAT, arena_copy_text(arena, stats.min)},
                         .max = {&BOUND_FORMAT, arena_copy_text(arena, stats.max)},
                         .stats = stats};
    added->stats.min = added->stats.max = NULL;
    /* A field is also NULL where its parent is, and with a count of 0 DuckDB 1.5 skips too much. */
    if (!column->nullable && stats.null_count > 0)
        added->stats.null_count = NONE;
    if (stats.value_count == 0)
        added->stats.value_count = NONE;
}

/* `parent` is NULL for the table's own columns, whose names are taken as they are. */
static void add_stats(const FileDescriber *describer, const Column *fields, const Column *columns, size_t count,
                      const char *parent)
{
    for (size_t i = 0; i < count; i++) {
        const Column *column = &columns[i];
        const char *path = parent == NULL && !type_is_nested(column->type)
                               ? column->name
                               : column_path(describer->arena, parent == NULL ? "" : parent, column->name);

        if (!type_is_nested(column->type))
            add_leaf(describer, &fields[i], column, path);
        else if (fields[i].child_count == column->child_count)
            add_stats(describer, fields[i].children, column->children, column->child_count, path);
    }
}

static bool read_footer(FileDescriber *describer, const Table *table, Bytes file, Error *error)
{
    FileSpec *spec = describer->spec;
    size_t count;

    if (!parquet_footer_size(file, spec->size_bytes, &spec->footer_size, error))
        return false;
    Bytes footer = {file.data + file.size - PARQUET_TAIL_SIZE - spec->footer_size, (size_t)spec->footer_size};

    if (!parquet_decode_lake_footer(describer->scratch, footer, spec->size_bytes, &describer->footer, error))
        return false;
    spec->record_count = parquet_record_count(describer->footer);
    describer->fields = parquet_columns(describer->scratch, describer->footer, &count);
    add_stats(describer, describer->fields, table->columns, MIN_OF(count, table->column_count), NULL);
    return true;
}

bool describe_file(const FileOutput *output, Bytes file, FileSpec *spec, Error *error)
{
    FileDescriber describer = {.arena = output->arena, .scratch = arena_new(), .spec = spec};

    spec->size_bytes = (int64_t)file.size;
    spec->partition_id = output->partition->id;
    VECTOR_EACH (value, &output->partition->values)
        VECTOR_ADD(output->arena, &spec->partition_values.fields)->value =
            (InputValue){&PARTITION_FORMAT, (void *)*value};
    bool read = read_footer(&describer, output->destination->table, file, error);

    arena_free(describer.scratch);
    return read;
}
