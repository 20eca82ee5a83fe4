/*
 * The input is a Parquet file, whose first line also serves as its path. Without a valid tail it is a bare footer, so
 * that mutations may change a footer's length.
 */
#include "tarn/parquet.h"
#include "fuzz.h"
#include "parquet_source.h"
#include "tarn/base/text.h"
#include "tarn/parquet/first_rows.h"

#define BARE_FILE_SIZE ((int64_t)1 << 40)
#define READ_FIELD_LIMIT 32

static void check_bound(Arena *arena, const Column *column, const char *text, Value *bound)
{
    Error error;

    REQUIRE(text_is_utf8(bytes_of(text)), "a bound of %s", column->type_name);
    REQUIRE(value_parse(arena, column->type, TEXT_STATS, bytes_of(text), bound, &error), "%s", error.message);
}

/* What goes into the catalog must be readable as the column's type. */
static void check_stats(Arena *arena, const Column *column, const ColumnStats *stats)
{
    Value min;
    Value max;

    REQUIRE(column != NULL && !type_is_nested(column->type), "statistics of column %" PRId64, stats->column_id);
    REQUIRE(stats->size_bytes >= NONE && stats->value_count >= NONE && stats->null_count >= NONE, "a negative count");
    if (stats->min != NULL)
        check_bound(arena, column, stats->min, &min);
    if (stats->max != NULL)
        check_bound(arena, column, stats->max, &max);
    if (stats->min != NULL && stats->max != NULL && type_is_ordered(column->type))
        REQUIRE(value_compare(column->type, &min, &max) <= 0, "%s from %s to %s", column->type_name, stats->min,
                stats->max);
}

static void fit(Arena *arena, const ParquetFile *file, const PathValues *folders, const Column *columns, size_t count,
                ParquetFitOptions options)
{
    ParquetFit result;
    Error error = {0};

    if (!accepted(parquet_fit_table(arena, file, folders, columns, count, options, &result, &error), &error))
        return;
    VECTOR_EACH (field, &result.fields) {
        REQUIRE(field->parent < field - result.fields.items, "%s comes before its parent", field->source_name);
        REQUIRE(column_find_id(columns, count, field->target_field_id) != NULL, "%s", field->source_name);
    }
    VECTOR_EACH (stats, &result.stats)
        check_stats(arena, column_find_id(columns, count, stats->column_id), stats);
}

static void retype(Arena *arena, Column *columns, size_t count, Type type)
{
    for (size_t i = 0; i < count; i++) {
        retype(arena, columns[i].children, columns[i].child_count, type);
        if (!type_is_nested(columns[i].type)) {
            columns[i].type = type;
            columns[i].type_name = type_name(arena, type);
        }
    }
}

/* Fits the file to its own table, then to others that `choice` makes from it. */
static void fit_tables(Arena *arena, const ParquetFile *file, const PathValues *folders, size_t choice)
{
    size_t type_count;
    const Type *types = scalar_types(&type_count);
    ParquetInference inference = {0};
    size_t count;
    int64_t next_id = 1;
    Error error = {0};

    if (!accepted(parquet_infer_columns(arena, &inference, file, folders, &error), &error))
        return;
    Column *columns = parquet_inferred_columns(arena, &inference, &count);

    number_columns(columns, count, &next_id);
    fit(arena, file, folders, columns, count, (ParquetFitOptions){0});
    Column *chosen = &columns[choice % count];

    chosen->nullable = choice % 2 == 0;
    for (size_t i = 0; i < type_count; i++) {
        retype(arena, chosen, 1, types[i]);
        fit(arena, file, folders, chosen, 1, (ParquetFitOptions){.ignore_extra_columns = true});
    }
    (chosen->child_count > 0 ? chosen->children : chosen)->name = "absent";
    fit(arena, file, folders, columns, count, (ParquetFitOptions){choice % 3 == 0, choice % 5 == 0});
}

static bool count_typed_value(void *count, const Value *value, Error *error)
{
    (void)value;
    return count_value(count, 0, error);
}

static void read_values(Arena *arena, const ParquetSource *source, const ParquetFile *file)
{
    size_t field_count;
    const Column *fields = parquet_columns(arena, file, &field_count);

    for (size_t i = 0; i < MIN_OF(field_count, READ_FIELD_LIMIT); i++) {
        Error error = {0};

        accepted(parquet_read_values(source, file, i, fields[i].type, count_typed_value, &(size_t){0}, &error), &error);
    }
}

static void fuzz(Arena *arena, Bytes input)
{
    Bytes footer = input;
    int64_t size = BARE_FILE_SIZE;
    ParquetSource source;
    const ParquetFile *file;
    Error error = {0};

    if (accepted(open_source(arena, &input, &source, &error), &error)) {
        size_t count = 0;
        bool found;

        size = source.size;
        footer = source.footer;
        accepted(parquet_read_int64_column(&source, "id", count_value, &count, &found, &error), &error);
        int64_t first_size = parquet_size_of_first_rows(&source, 3);

        REQUIRE(first_size > 0 && first_size <= size, "%" PRId64 " bytes", first_size);
    }
    if (!accepted(parquet_decode_footer(arena, footer, size, &file, &error), &error))
        return;
    REQUIRE(parquet_record_count(file) >= 0 && parquet_record_count(file) <= PARQUET_ROW_LIMIT, "%" PRId64 " rows",
            parquet_record_count(file));
    if (size != BARE_FILE_SIZE)
        read_values(arena, &source, file);
    PathValues folders = parquet_path_values(arena, take_line(arena, &input));

    fit_tables(arena, file, &folders, footer.size + folders.count);
}
