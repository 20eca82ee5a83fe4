#include "flush_files.h"

#include <stdlib.h>
#include <string.h>

#include "tarn/base/text.h"
#include "tarn/commit/file_layout.h"
#include "wide_integers.h"

static const Column SNAPSHOTS = {
    .id = SNAPSHOT_FIELD, .name = SNAPSHOT_COLUMN, .type.id = TYPE_INT64, .nullable = true};

static void write_deletes(const Task *task, const OutputContents *contents, Buffer *file)
{
    const Column columns[] = {
        {.id = DELETED_PATH_FIELD, .name = "file_path", .type.id = TYPE_VARCHAR, .nullable = true},
        {.id = DELETED_POSITION_FIELD, .name = "pos", .type.id = TYPE_INT64, .nullable = true},
        SNAPSHOTS,
    };
    ParquetWriter *writer = parquet_writer_new(columns, COUNT_OF(columns), task_write_options(task));
    Value row[COUNT_OF(columns)] = {{.bytes = bytes_of(contents->data_file_path)}};

    VECTOR_EACH (item, &contents->positions) {
        row[1].integer = item->position;
        row[2].integer = item->snapshot;
        parquet_writer_add_row(writer, row);
    }
    parquet_writer_finish(writer, file);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const Task *task = context;
    const InlinedRow *a = left;
    const InlinedRow *b = right;

    VECTOR_EACH (key, &task->sort_keys) {
        ptrdiff_t at = key->column - task->columns;
        int order = sort_key_compare(key, &a->values[at], &b->values[at]);

        if (order != 0)
            return order;
    }
    return (a->row_id > b->row_id) - (a->row_id < b->row_id);
}

static InlinedRows rows_in_order(Arena *arena, const Task *task, const OutputContents *contents)
{
    InlinedRows rows = contents->rows;

    if (!contents->keeps_order && task->sort_keys.count > 0) {
        rows.items = arena_copy(arena, rows.items, rows.count * sizeof(InlinedRow));
        qsort_r(rows.items, rows.count, sizeof(InlinedRow), compare_rows, (void *)task);
    }
    return rows;
}

/* `columns` are from data_file_columns. */
static void write_rows(const Task *task, const Column *columns, const OutputContents *contents, Buffer *file)
{
    size_t count = task->column_count;
    Arena *scratch = arena_new();
    InlinedRows rows = rows_in_order(scratch, task, contents);
    Value *values = ARENA_ARRAY(scratch, Value, count + 2);
    ParquetWriter *writer = parquet_writer_new(columns, count + 2, task_write_options(task));

    VECTOR_EACH (row, &rows) {
        memcpy(values, row->values, count * sizeof(Value));
        values[count].integer = row->row_id;
        values[count + 1].integer = row->life.begin;
        parquet_writer_add_row(writer, values);
    }
    parquet_writer_finish(writer, file);
    arena_free(scratch);
}

static const Column *data_file_columns(const Task *task)
{
    size_t count = task->column_count;
    Column *columns = ARENA_ARRAY(task->arena, Column, count + 2);

    memcpy(columns, wide_integers_stored_columns(task), count * sizeof(Column));
    columns[count] = (Column){.id = ROW_ID_FIELD, .name = ROW_ID_COLUMN, .type.id = TYPE_INT64, .nullable = true};
    columns[count + 1] = SNAPSHOTS;
    return columns;
}

bool task_write_flushed_files(RunningJob *run, const Task *task, Error *error)
{
    const Column *columns = task->rewrite.kind == REWRITE_FLUSH_ROWS ? data_file_columns(task) : NULL;
    bool written = true;

    for (size_t i = 0; written && i < task->contents.count; i++) {
        const RewriteOutput *output = &task->rewrite.outputs.items[i];
        const char *path = task_output_path(task, output);
        Buffer file = {0};

        if (task_output_needs_duckdb(task, i))
            continue;
        if (output->is_delete_file)
            write_deletes(task, &task->contents.items[i], &file);
        else
            write_rows(task, columns, &task->contents.items[i], &file);
        written = run_checkpoint(run, error) && task_check_own_file(run->lake, task, path, error) &&
                  storage_create(run->lake->storage, path, (Bytes){file.data, file.size}, error);
        buffer_free(&file);
    }
    return written;
}
