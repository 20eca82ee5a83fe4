#include "partitions.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <uthash.h>

#include "packing.h"
#include "sorting.h"
#include "tarn/commit/file_layout.h"

/* The rows of all partitions go to the spill file once they take this much, with what sorting them would. */
#define HELD_SIZE (48 * MEBIBYTE)
/* A sorted file ends with the run of rows that brings it to this size. */
#define SORTED_SIZE (96 * MEBIBYTE)

/* Packed rows of one partition in the spill file. */
typedef struct {
    size_t offset, size, row_count;
} SpilledRun;

typedef struct {
    FilePartition partition;
    Buffer held;
    size_t held_count;
    VECTOR(SpilledRun) runs;
    UT_hash_handle hh;
} PartitionRows;

struct PartitionedRows {
    FileOutput *output;
    const Table *table;
    OutputSortKeys sort_keys;
    size_t row_overhead;
    const Column **key_columns; /* NULL if the rows have no partition */
    Buffer key;
    PartitionRows *partitions;
    size_t held_size;
    DuckdbFolder folder; /* open if it has a path */
    FILE *spill;
    size_t spill_size;
};

/* As in a flush, a key that is a field or has an unknown transform leaves the files without a partition. */
static const Column **find_key_columns(Arena *arena, const Table *table)
{
    if (table->partitioning == NULL)
        return NULL;
    const Column **columns = ARENA_ARRAY(arena, const Column *, table->partitioning->keys.count);

    for (size_t i = 0; i < table->partitioning->keys.count; i++) {
        const PartitionKey *key = &table->partitioning->keys.items[i];

        columns[i] = column_find_sibling(table->columns, table->column_count, key->column_id);
        if (columns[i] == NULL || type_is_nested(columns[i]->type) || key->transform.kind == TRANSFORM_UNKNOWN)
            return NULL;
    }
    return columns;
}

PartitionedRows *partitions_new(FileOutput *output, OutputSortKeys sort_keys)
{
    PartitionedRows *rows = ARENA_NEW(output->arena, PartitionedRows);
    const Table *table = output->destination->table;

    *rows = (PartitionedRows){.output = output,
                              .table = table,
                              .sort_keys = sort_keys,
                              .row_overhead = sort_keys.count == 0 ? 0 : sort_row_overhead(&sort_keys),
                              .key_columns = find_key_columns(output->arena, table)};
    return rows;
}

/* Empty for a row that has no value for some key. */
static void pack_key(PartitionedRows *rows, const Value *values)
{
    rows->key.size = 0;
    for (size_t i = 0; rows->key_columns != NULL && i < rows->table->partitioning->keys.count; i++) {
        Transform transform = rows->table->partitioning->keys.items[i].transform;
        const Column *column = rows->key_columns[i];
        const Value *value = &values[column - rows->table->columns];
        Value result = {.is_null = true};

        if (!value->is_null && !transform_apply(transform, column->type, value, &result)) {
            rows->key.size = 0;
            return;
        }
        value_pack(&rows->key, &(Column){.type = transform_result_type(transform, column->type)}, &result);
    }
}

static FilePartition partition_of(const PartitionedRows *rows, const Value *values)
{
    Arena *arena = rows->output->arena;
    FilePartition partition = {.id = rows->key.size == 0 ? NONE : rows->table->partitioning->id};

    for (size_t i = 0; partition.id != NONE && i < rows->table->partitioning->keys.count; i++) {
        const Column *column = rows->key_columns[i];

        if (!file_partition_value(arena, rows->table->partitioning->keys.items[i].transform, column->type,
                                  &values[column - rows->table->columns], VECTOR_ADD(arena, &partition.values)))
            return (FilePartition){.id = NONE};
    }
    return partition;
}

static bool find_partition(PartitionedRows *rows, const Value *values, PartitionRows **found, Error *error)
{
    Arena *arena = rows->output->arena;
    PartitionRows *partition;

    pack_key(rows, values);
    const char *key = buffer_text(&rows->key);

    HASH_FIND(hh, rows->partitions, key, rows->key.size, partition);
    if (partition == NULL) {
        if (!output_check_room(rows->output, HASH_COUNT(rows->partitions), error))
            return false;
        partition = ARENA_NEW(arena, PartitionRows);
        partition->partition = partition_of(rows, values);
        key = arena_copy(arena, key, rows->key.size);
        HASH_ADD_KEYPTR(hh, rows->partitions, key, rows->key.size, partition);
    }
    *found = partition;
    return true;
}

static bool refuse_spill(const PartitionedRows *rows, Error *error)
{
    error_fill(error, ERROR_UNAVAILABLE, "cannot keep rows in %s: %s", rows->folder.path, strerror(errno));
    return error_hint(error, "make room there, or give another folder with --work-dir");
}

static bool open_spill(PartitionedRows *rows, Error *error)
{
    const RowBody *body = rows->output->body;
    DuckdbFolder folder;

    if (!duckdb_open_folder(body->duckdb, body->storage, rows->output->arena, &folder, error))
        return false;
    rows->folder = folder;
    rows->spill = fopen(duckdb_file_path(&folder, "spill"), "w+xe");
    return rows->spill != NULL || refuse_spill(rows, error);
}

static bool spill(PartitionedRows *rows, Error *error)
{
    if (rows->spill == NULL && !open_spill(rows, error))
        return false;
    for (PartitionRows *partition = rows->partitions; partition != NULL; partition = partition->hh.next) {
        SpilledRun run = {rows->spill_size, partition->held.size, partition->held_count};

        if (run.row_count == 0)
            continue;
        if (!work_space_take(rows->output->destination->space, run.size, error))
            return false;
        rows->spill_size += run.size;
        if (fwrite(partition->held.data, run.size, 1, rows->spill) != 1)
            return refuse_spill(rows, error);
        *VECTOR_ADD(rows->output->arena, &partition->runs) = run;
        buffer_free(&partition->held);
        partition->held_count = 0;
    }
    rows->held_size = 0;
    return fflush(rows->spill) == 0 || refuse_spill(rows, error);
}

bool partitions_add_row(PartitionedRows *rows, const Value *values, Error *error)
{
    PartitionRows *partition;

    if (!find_partition(rows, values, &partition, error))
        return false;
    size_t before = partition->held.size;

    row_pack(&partition->held, rows->table->columns, rows->table->column_count, values);
    partition->held_count++;
    rows->held_size += partition->held.size - before + rows->row_overhead;
    return rows->held_size < HELD_SIZE || spill(rows, error);
}

/* Writes the rows that the partition holds in memory, and forgets them. */
static bool write_held(const PartitionedRows *rows, PartitionRows *partition, Error *error)
{
    Bytes packed = {partition->held.data, partition->held.size};
    size_t count = partition->held_count;
    bool written = true;

    partition->held.size = partition->held_count = 0;
    if (count > 0 && rows->sort_keys.count > 0)
        return sort_into_file(rows->output, &rows->sort_keys, packed, count, error);
    Arena *scratch = arena_new();

    for (const char *at = packed.data; written && count > 0; count--, arena_reset(scratch)) {
        Value *values = ARENA_ARRAY(scratch, Value, rows->table->column_count);

        at = row_unpack(scratch, rows->table->columns, rows->table->column_count, at, values);
        written = output_add_row(rows->output, values, error);
    }
    arena_free(scratch);
    return written;
}

static bool write_partition(const PartitionedRows *rows, PartitionRows *partition, Error *error)
{
    Buffer *held = &partition->held;

    rows->output->partition = &partition->partition;
    VECTOR_EACH (run, &partition->runs) {
        if (fseeko(rows->spill, (off_t)run->offset, SEEK_SET) != 0 ||
            fread(buffer_reserve(held, run->size), run->size, 1, rows->spill) != 1)
            return refuse_spill(rows, error);
        held->size += run->size;
        partition->held_count += run->row_count;
        if ((rows->sort_keys.count == 0 || held->size + partition->held_count * rows->row_overhead >= SORTED_SIZE) &&
            !write_held(rows, partition, error))
            return false;
    }
    return write_held(rows, partition, error) && output_end_file(rows->output, error);
}

bool partitions_write(PartitionedRows *rows, Error *error)
{
    if (rows->spill != NULL && !spill(rows, error))
        return false;
    for (PartitionRows *partition = rows->partitions; partition != NULL; partition = partition->hh.next) {
        if (!write_partition(rows, partition, error))
            return false;
        buffer_free(&partition->held);
    }
    return true;
}

void partitions_free(PartitionedRows *rows)
{
    if (rows == NULL)
        return;
    for (PartitionRows *partition = rows->partitions; partition != NULL; partition = partition->hh.next)
        buffer_free(&partition->held);
    HASH_CLEAR(hh, rows->partitions);
    buffer_free(&rows->key);
    if (rows->spill != NULL)
        fclose(rows->spill);
    if (rows->folder.path != NULL)
        duckdb_close_folder(&rows->folder);
    budget_return(rows->output->destination->space, rows->spill_size);
}
