/* Sending each row of a body on its way: straight to a file, to its partition, or to be inlined after all. */
#include "partitions.h"
#include "tarn/base/text.h"
#include "tarn/commit/file_layout.h"

#define DECIMAL_END ((UInt128)UINT64_C(10000000000000000000) * UINT64_C(10000000000000000000))
#define INLINED_SIZE_LIMIT (64 * MEBIBYTE)

typedef struct {
    FileOutput output;
    PartitionedRows *partitions; /* NULL if the table is neither partitioned nor sorted */
    IdList lossy_columns;        /* the positions of those whose type has values that Parquet would change */
    size_t inlined_size;
} RowWriter;

bool work_space_take(SharedBudget *space, size_t size, Error *error)
{
    if (budget_take(space, size))
        return true;
    error_fill(error, ERROR_UNAVAILABLE, "the rows of all requests in flight reach the limit of %zu bytes",
               space->limit);
    return error_hint(error, "try again shortly, or raise --max-upload");
}

static bool may_lose_values(const Column *column)
{
    TypeId type = column->type.id;

    for (size_t i = 0; i < column->child_count; i++) {
        if (may_lose_values(&column->children[i]))
            return true;
    }
    return type == TYPE_INT128 || type == TYPE_UINT128 || type == TYPE_INTERVAL || type == TYPE_TIMETZ;
}

static const char *find_loss(const Column *column, const Value *value)
{
    TypeId type = column->type.id;
    const char *loss = NULL;

    if (value->is_null)
        return NULL;
    if (type == TYPE_INT128 || type == TYPE_UINT128)
        return (type == TYPE_INT128 && value->integer < 0 ? -value->natural : value->natural) >= DECIMAL_END
                   ? "an integer of more than 38 digits"
                   : NULL;
    if (!type_is_nested(column->type))
        return parquet_scalar_loss(type, value);
    for (size_t i = 0; loss == NULL && i < value->nested.count; i++)
        loss = find_loss(&column->children[i % column->child_count], &value->nested.items[i]);
    return loss;
}

static bool inline_row(RowWriter *writer, const Value *values, const Column *column, const char *loss, Error *error)
{
    Arena *arena = writer->output.arena;
    size_t before = arena_size(arena);

    held_rows_add(arena, &writer->output.written->inlined, values);
    writer->inlined_size += arena_size(arena) - before;
    if (writer->inlined_size <= INLINED_SIZE_LIMIT)
        return true;
    error_fill(error, ERROR_TOO_LARGE,
               "column %s has %s, and the rows that must therefore be inlined are past the limit of %zu MiB",
               column->name, loss, INLINED_SIZE_LIMIT / MEBIBYTE);
    return error_hint(error, "split them into smaller requests");
}

static bool add_row(void *context, const Value *values, Error *error)
{
    RowWriter *writer = context;

    VECTOR_EACH (position, &writer->lossy_columns) {
        const Column *column = &writer->output.destination->table->columns[*position];
        const char *loss = find_loss(column, &values[*position]);

        if (loss != NULL)
            return inline_row(writer, values, column, loss, error);
    }
    return writer->partitions != NULL ? partitions_add_row(writer->partitions, values, error)
                                      : output_add_row(&writer->output, values, error);
}

static OutputSortKeys choose_sort_keys(Arena *arena, const FileDestination *destination)
{
    const char *sorts = options_find(destination->options, "sort_on_insert");
    const Table *table = destination->table;

    if (sorts != NULL && !text_same_name(sorts, "true"))
        return (OutputSortKeys){0};
    return file_sort_keys(arena, table, table->columns, table->column_count);
}

bool rows_write_files(Arena *arena, const RowBody *body, const FileDestination *destination, WrittenRows *written,
                      BadRows *bad_rows, Error *error)
{
    const Table *table = destination->table;
    OutputSortKeys sort_keys = choose_sort_keys(arena, destination);
    RowWriter writer = {0};
    RowReceiver receiver = {
        .columns = table->columns, .count = table->column_count, .sink = add_row, .context = &writer};

    *written = (WrittenRows){.inlined = {.columns = table->columns, .column_count = table->column_count}};
    for (size_t i = 0; i < table->column_count; i++) {
        if (may_lose_values(&table->columns[i]))
            *VECTOR_ADD(arena, &writer.lossy_columns) = (int64_t)i;
    }
    bool is_written = output_open(arena, body, destination, written, &writer.output, error);

    if (table->partitioning != NULL || sort_keys.count > 0)
        writer.partitions = partitions_new(&writer.output, sort_keys);
    is_written = is_written && rows_read(arena, body, &receiver, bad_rows, error) &&
                 (writer.partitions == NULL || partitions_write(writer.partitions, error)) &&
                 output_end_file(&writer.output, error) && output_store(&writer.output, error);
    partitions_free(writer.partitions);
    output_close(&writer.output);
    return is_written;
}
