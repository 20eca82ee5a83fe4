/* What every kind of task has: its columns, its sort order, and its outputs. */
#include "task.h"

#include "partitions.h"
#include "tarn/commit/file_layout.h"

#define ID_BYTES 16

static void add_leaves(Task *task, const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (type_is_nested(columns[i].type))
            add_leaves(task, columns[i].children, columns[i].child_count);
        else
            *VECTOR_ADD(task->arena, &task->leaves) = (ExpectedLeaf){.column_id = columns[i].id};
    }
}

Task task_new(const TableState *state, RewriteKind kind, int64_t layout_snapshot)
{
    Task task = {
        .arena = arena_new(), .table = state->table, .options = state->options, .layout_snapshot = layout_snapshot};

    task.rewrite = (Rewrite){.task_id = text_random(task.arena, ID_BYTES),
                             .kind = kind,
                             .table_id = state->table.id,
                             .snapshot = state->head.id};
    if (kind == REWRITE_FLUSH_DELETES)
        return task;
    task.columns = history_columns_at(task.arena, state->history, layout_snapshot, &task.column_count);
    add_leaves(&task, task.columns, task.column_count);
    task.sort_keys = file_sort_keys(task.arena, &task.table, task.columns, task.column_count);
    return task;
}

static bool check_types(const Column *columns, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        TypeId type = columns[i].type.id;

        /* Variants and geometries have statistics that only DuckLake's own writer makes. */
        if (type == TYPE_UNKNOWN || type == TYPE_NULL || type == TYPE_VARIANT || type == TYPE_GEOMETRY)
            return error_set(error, ERROR_UNSUPPORTED, "column %s has type %s, which Tarn does not rewrite",
                             columns[i].name, columns[i].type_name);
        if (!check_types(columns[i].children, columns[i].child_count, error))
            return false;
        if (!parquet_can_write(&columns[i]))
            return error_set(error, ERROR_UNSUPPORTED, "the catalog does not give column %s the fields of a %s",
                             columns[i].name, columns[i].type_name);
    }
    return true;
}

bool task_check_types(const Task *task, Error *error)
{
    return (task->column_count > 0 ||
            error_set(error, ERROR_UNSUPPORTED, "the catalog has no columns for some of its rows")) &&
           check_types(task->columns, task->column_count, error);
}

static RewriteOutput *add_output(Task *task, const char *folder, const char *suffix)
{
    Rewrite *rewrite = &task->rewrite;
    const char *name = arena_printf(task->arena, "%s" OUTPUT_PREFIX "%s-%zu%s.parquet", folder, rewrite->task_id,
                                    rewrite->outputs.count, suffix);
    RewriteOutput *output = VECTOR_ADD(task->arena, &rewrite->outputs);

    *output = (RewriteOutput){.name = name, .snapshots = {FOREVER, 0}, .data_file_id = NONE, .partition_id = NONE};
    return output;
}

RewriteOutput *task_add_data_file(Task *task, int64_t partition_id, TextList values)
{
    RewriteOutput *output = add_output(task, partition_folder(task, partition_id, &values), "");

    output->partition_id = partition_id;
    output->partition_values = values;
    return output;
}

RewriteOutput *task_add_delete_file(Task *task)
{
    RewriteOutput *output = add_output(task, "", "-delete");

    output->is_delete_file = true;
    return output;
}

void output_expect(RewriteOutput *output, int64_t id, int64_t snapshot)
{
    output->row_count++;
    output->digest += rewrite_digest(id, snapshot);
    output->snapshots = (IdRange){MIN_OF(output->snapshots.first, snapshot), MAX_OF(output->snapshots.last, snapshot)};
}

const char *task_output_path(const Task *task, const RewriteOutput *output)
{
    return path_resolve(task->arena, task->table.version->path, output->name, true);
}

const char *task_compression(const Task *task)
{
    return file_compression(&task->options);
}

ParquetWriteOptions task_write_options(const Task *task)
{
    return file_write_options(&task->options);
}

size_t task_count_own_sort_keys(const Task *task)
{
    return sort_keys_count_own(&task->sort_keys);
}

bool task_output_needs_duckdb(const Task *task, size_t output)
{
    if (output >= task->contents.count)
        return true;
    return !task->rewrite.outputs.items[output].is_delete_file && !task->contents.items[output].keeps_order &&
           task_count_own_sort_keys(task) < task->sort_keys.count;
}

bool task_check_own_file(const LakeContext *lake, const Task *task, const char *path, Error *error)
{
    return !lake->refuses_links ||
           storage_check_own_file(lake->storage, task->arena, task->table.version->path, path, error);
}
