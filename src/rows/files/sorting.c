/* Tarn sorts by columns itself. For any other expression, DuckDB is given the rows and says what their order is. */
#include "sorting.h"

#include <stdlib.h>

#include "packing.h"
#include "tarn/base/text.h"
#include "tarn/commit/file_layout.h"
#include "tarn/parquet.h"

#define ROWS_NAME "rows.parquet"
#define ORDER_NAME "order.csv"
#define POSITION_SIZE_LIMIT 24

typedef struct {
    int64_t rank; /* by the first key, which decides most comparisons */
    size_t position;
} SortEntry;

typedef struct {
    FileOutput *output;
    const OutputSortKeys *keys;
    Arena *arena, *scratch;
    size_t count;
    const char **rows;
    Value *values;     /* of one row, and room for its position */
    Value *key_values; /* row after row */
    SortEntry *entries;
} RowSorter;

size_t sort_row_overhead(const OutputSortKeys *keys)
{
    /* qsort takes a copy of the entries. */
    return sizeof(char *) + 2 * sizeof(SortEntry) + keys->count * sizeof(Value);
}

static const char *unpack_row(const RowSorter *sorter, const char *at)
{
    const Table *table = sorter->output->destination->table;

    arena_reset(sorter->scratch);
    return row_unpack(sorter->scratch, table->columns, table->column_count, at, sorter->values);
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const RowSorter *sorter = context;
    const SortEntry *a = left;
    const SortEntry *b = right;
    size_t width = sorter->keys->count;

    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    for (size_t i = 0; i < width; i++) {
        int order = sort_key_compare(&sorter->keys->items[i], &sorter->key_values[a->position * width + i],
                                     &sorter->key_values[b->position * width + i]);

        if (order != 0)
            return order;
    }
    return a->position < b->position ? -1 : a->position > b->position;
}

static int64_t rank_of(const OutputSortKey *key, const Value *value)
{
    if (value->is_null)
        return key->nulls_first ? INT64_MIN : INT64_MAX;
    int64_t rank = value_to_key(key->column->type, value);

    return key->descending ? ~rank : rank;
}

static void sort_by_columns(RowSorter *sorter, const char *at)
{
    const Column *columns = sorter->output->destination->table->columns;
    Value *next = sorter->key_values = ARENA_ARRAY(sorter->arena, Value, sorter->count * sorter->keys->count);

    for (size_t i = 0; i < sorter->count; i++) {
        const Value *first = next;

        sorter->rows[i] = at;
        at = unpack_row(sorter, at);
        VECTOR_EACH (key, sorter->keys)
            *next++ = sorter->values[key->column - columns];
        sorter->entries[i] = (SortEntry){rank_of(sorter->keys->items, first), i};
    }
    qsort_r(sorter->entries, sorter->count, sizeof(SortEntry), compare_entries, sorter);
}

static bool give_rows(RowSorter *sorter, const DuckdbFolder *folder, const char *at, Error *error)
{
    size_t width = sorter->output->destination->table->column_count;
    Column *columns = ARENA_ARRAY(sorter->arena, Column, width + 1);
    Buffer file = {0};

    for (size_t i = 0; i < width; i++)
        columns[i] = sorter->output->stored_columns[i];
    columns[width] = (Column){.id = ROW_ID_FIELD, .name = ROW_ID_COLUMN, .type.id = TYPE_INT64};
    ParquetWriter *writer = parquet_writer_new(columns, width + 1, (ParquetWriteOptions){.codec = PARQUET_SNAPPY});

    for (size_t i = 0; i < sorter->count; i++) {
        sorter->rows[i] = at;
        at = unpack_row(sorter, at);
        sorter->values[width].integer = (Int128)i;
        parquet_writer_add_row(writer, sorter->values);
    }
    parquet_writer_finish(writer, &file);
    bool given = duckdb_write_file(folder, ROWS_NAME, (Bytes){file.data, file.size}, error);

    buffer_free(&file);
    return given;
}

static Bytes order_sql(const RowSorter *sorter, const DuckdbFolder *folder)
{
    Buffer sql = {0};

    buffer_add_text(&sql, "COPY (SELECT " ROW_ID_COLUMN " FROM read_parquet(");
    buffer_add_quoted(&sql, duckdb_file_path(folder, ROWS_NAME), '\'');
    buffer_add_text(&sql, ", hive_partitioning = false)");
    sort_keys_write_order(&sql, sorter->keys);
    buffer_add_text(&sql, ") TO ");
    buffer_add_quoted(&sql, duckdb_file_path(folder, ORDER_NAME), '\'');
    buffer_add_text(&sql, " (HEADER false);\n");
    return bytes_of(buffer_finish(&sql, sorter->arena));
}

/* The expressions are other people's SQL, so the answer counts only if it has each row once. */
static bool take_order(RowSorter *sorter, Bytes order, Error *error)
{
    bool *is_seen = ARENA_ARRAY(sorter->arena, bool, sorter->count);
    char *at = arena_copy_bytes(sorter->arena, order);

    for (size_t i = 0; i < sorter->count; i++) {
        size_t position = strtoull(at, &at, 10);

        if (position >= sorter->count || is_seen[position])
            return error_set(error, ERROR_INTERNAL, "DuckDB did not put each row in one place");
        is_seen[position] = true;
        sorter->entries[i].position = position;
    }
    return true;
}

static bool sort_in_duckdb(RowSorter *sorter, const char *rows, Error *error)
{
    const RowBody *body = sorter->output->body;
    DuckdbScript script = {0};
    DuckdbFolder folder;
    Bytes order;

    if (!duckdb_find(body->duckdb, sorter->arena, "tables that are sorted by an expression", &script.program, error) ||
        !duckdb_open_folder(body->duckdb, body->storage, sorter->arena, &folder, error))
        return false;
    script.sql = order_sql(sorter, &folder);
    bool sorted = give_rows(sorter, &folder, rows, error) && duckdb_execute(&folder, &script, error) &&
                  duckdb_read_file(&folder, ORDER_NAME, sorter->count * POSITION_SIZE_LIMIT, &order, error) &&
                  take_order(sorter, order, error);

    duckdb_close_folder(&folder);
    return sorted || error_context(error, "sorting the rows");
}

bool sort_into_file(FileOutput *output, const OutputSortKeys *keys, Bytes rows, size_t count, Error *error)
{
    Arena *arena = arena_new();
    RowSorter sorter = {.output = output,
                        .keys = keys,
                        .arena = arena,
                        .scratch = arena_new(),
                        .count = count,
                        .rows = ARENA_ARRAY(arena, const char *, count),
                        .values = ARENA_ARRAY(arena, Value, output->destination->table->column_count + 1),
                        .entries = ARENA_ARRAY(arena, SortEntry, count)};
    bool written = true;

    if (count == 1)
        sorter.rows[0] = rows.data;
    else if (sort_keys_count_own(keys) == keys->count)
        sort_by_columns(&sorter, rows.data);
    else
        written = sort_in_duckdb(&sorter, rows.data, error);
    for (size_t i = 0; written && i < count; i++) {
        (void)unpack_row(&sorter, sorter.rows[sorter.entries[i].position]);
        written = output_add_row(output, sorter.values, error);
    }
    arena_free(sorter.scratch);
    arena_free(arena);
    return written && output_end_file(output, error);
}
