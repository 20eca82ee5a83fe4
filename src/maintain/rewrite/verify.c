/* Holding a task's outputs against its plan, whoever wrote them. */
#include "tarn/base/text.h"
#include "task.h"

typedef struct {
    Task *task;
    RewriteOutput *output;
    Arena *scratch;
    StoredParquet stored;
    const ParquetFile *footer;
    const Column *fields;
    size_t field_count;
    int64_t *value_counts; /* one for each floor, over all outputs */
    size_t leaf;
    IdList snapshots;
    int64_t row_count, last_id;
    uint64_t digest;
} Inspection;

typedef enum {
    OUTSIDE_LISTS,
    IN_LIST,
    IN_LISTED_STRUCT, /* DuckDB counts a NULL struct there twice */
} OutputPosition;

static OutputPosition place_inside(const Column *column, OutputPosition place)
{
    if (column->type.id == TYPE_STRUCT)
        return place == OUTSIDE_LISTS ? place : IN_LISTED_STRUCT;
    return place == OUTSIDE_LISTS ? IN_LIST : place;
}

static bool inspect_leaf(Inspection *inspection, const Column *field, const Column *column, OutputPosition place,
                         Error *error)
{
    Task *task = inspection->task;
    ColumnStats stats;

    if (inspection->leaf >= task->min_counts.count || task->min_counts.items[inspection->leaf].column_id != column->id)
        return error_set(error, ERROR_CONFLICT, "the table's columns are not those that were planned");
    if (field->type.id == TYPE_NULL ||
        !parquet_field_stats(task->arena, inspection->footer, inspection->fields, field, column, &stats))
        return error_set(error, ERROR_INVALID_FILE, "column %s is stored as %s, not %s", column->name,
                         type_name(task->arena, field->type), column->type_name);
    if (task->min_counts.items[inspection->leaf].needs_decimal && field->type.id != TYPE_DECIMAL) {
        error_fill(error, ERROR_INVALID_FILE, "column %s is stored as %s, which may have rounded its values",
                   column->name, type_name(task->arena, field->type));
        return error_hint(error, "write the task's decimal_columns as DECIMAL(38,0)");
    }
    /* DuckDB writes no statistics at all for the two types. */
    if (place == IN_LISTED_STRUCT)
        stats.value_count = stats.null_count = NONE;
    else if (stats.value_count == NONE && column->type.id != TYPE_INTERVAL && column->type.id != TYPE_TIMETZ)
        return error_set(error, ERROR_INVALID_FILE, "its footer does not count the NULLs of column %s", column->name);
    if (type_is_float(column->type) && stats.contains_nan == TRUTH_UNKNOWN)
        stats.contains_nan = task->min_counts.items[inspection->leaf].may_have_nan ? TRUTH_TRUE : TRUTH_FALSE;
    size_t leaf = inspection->leaf++;

    inspection->value_counts[leaf] +=
        stats.value_count != NONE ? stats.value_count : task->min_counts.items[leaf].least_values;
    /* With a count of 0, DuckDB skips the file even for `x IS NULL OR x = 1`. */
    if (stats.value_count == 0)
        stats.value_count = NONE;
    *VECTOR_ADD(task->arena, &inspection->output->stats) = stats;
    return true;
}

static bool inspect_columns(Inspection *inspection, const Column *fields, size_t field_count, const Column *columns,
                            size_t count, OutputPosition place, Error *error)
{
    if (field_count != count)
        return error_set(error, ERROR_INVALID_FILE, "it has %zu columns or fields where the task has %zu", field_count,
                         count);
    for (size_t i = 0; i < count; i++) {
        const Column *column = &columns[i];

        if (fields[i].id != column->id || (type_is_nested(column->type) && fields[i].type.id != column->type.id))
            return error_set(error, ERROR_INVALID_FILE,
                             "its field %s does not have the field id and shape of column %s", fields[i].name,
                             column->name);
        if (!(type_is_nested(column->type)
                  ? inspect_columns(inspection, fields[i].children, fields[i].child_count, column->children,
                                    column->child_count, place_inside(column, place), error)
                  : inspect_leaf(inspection, &fields[i], column, place, error)))
            return false;
    }
    return true;
}

static bool has_field(const Inspection *inspection, size_t index, const char *name, int64_t id, TypeId type,
                      Error *error)
{
    const Column *field = index < inspection->field_count ? &inspection->fields[index] : NULL;

    return (field != NULL && text_equal(field->name, name) && field->id == id && field->type.id == type) ||
           error_set(error, ERROR_INVALID_FILE, "its column %zu is not %s, with field id %" PRId64, index + 1, name,
                     id);
}

static bool inspect_schema(Inspection *inspection, Error *error)
{
    const Task *task = inspection->task;
    bool is_dated = task->rewrite.kind != REWRITE_REPLACE;
    size_t count = inspection->output->is_delete_file ? 1 : task->column_count;

    if (inspection->field_count != count + 1 + is_dated)
        return error_set(error, ERROR_INVALID_FILE, "it has %zu columns, not %zu", inspection->field_count,
                         count + 1 + is_dated);
    if (is_dated && !has_field(inspection, count + 1, SNAPSHOT_COLUMN, SNAPSHOT_FIELD, TYPE_INT64, error))
        return false;
    if (inspection->output->is_delete_file)
        return has_field(inspection, 0, "file_path", DELETED_PATH_FIELD, TYPE_VARCHAR, error) &&
               has_field(inspection, 1, "pos", DELETED_POSITION_FIELD, TYPE_INT64, error);
    return has_field(inspection, count, ROW_ID_COLUMN, ROW_ID_FIELD, TYPE_INT64, error) &&
           inspect_columns(inspection, inspection->fields, count, task->columns, count, OUTSIDE_LISTS, error);
}

static bool inspect_row(void *context, int64_t id, Error *error)
{
    Inspection *inspection = context;
    RewriteKind kind = inspection->task->rewrite.kind;
    size_t row = (size_t)inspection->row_count++;
    int64_t snapshot = row < inspection->snapshots.count ? inspection->snapshots.items[row] : 0;

    if (inspection->row_count > inspection->output->row_count)
        return error_set(error, ERROR_INVALID_FILE, "it has more ids than rows");
    if (inspection->output->is_delete_file && row > 0 && id <= inspection->last_id)
        return error_set(error, ERROR_INVALID_FILE, "its positions do not ascend");
    if (kind == REWRITE_FLUSH_ROWS && !inspection->output->is_delete_file)
        *VECTOR_ADD(inspection->task->arena, &inspection->output->keys) = (RowKey){snapshot, id};
    inspection->last_id = id;
    inspection->digest += rewrite_digest(id, snapshot);
    return true;
}

static bool inspect_contents(Inspection *inspection, Error *error)
{
    RewriteKind kind = inspection->task->rewrite.kind;
    const ParquetSource *source = &inspection->stored.source;
    RewriteOutput *output = inspection->output;
    bool found;

    output->size_bytes = source->size;
    output->footer_size = (int64_t)source->footer.size;
    if (!parquet_decode_lake_footer(inspection->scratch, source->footer, source->size, &inspection->footer, error))
        return false;
    if (parquet_record_count(inspection->footer) != output->row_count)
        return error_set(error, ERROR_INVALID_FILE, "it has %" PRId64 " rows, not %" PRId64,
                         parquet_record_count(inspection->footer), output->row_count);
    inspection->fields = parquet_columns(inspection->scratch, inspection->footer, &inspection->field_count);
    return inspect_schema(inspection, error) &&
           (kind == REWRITE_REPLACE || column_read_all(&inspection->stored, inspection->scratch, SNAPSHOT_COLUMN,
                                                       output->row_count, &inspection->snapshots, error)) &&
           parquet_read_int64_column(source, output->is_delete_file ? "pos" : ROW_ID_COLUMN, inspect_row, inspection,
                                     &found, error) &&
           (inspection->digest == output->digest ||
            error_set(error, ERROR_INVALID_FILE, "its rows do not have the ids, positions or snapshots of the task's"));
}

bool task_verify(const LakeContext *lake, Task *task, Error *error)
{
    int64_t *value_counts = ARENA_ARRAY(task->arena, int64_t, task->min_counts.count);

    VECTOR_EACH (output, &task->rewrite.outputs) {
        Inspection inspection = {.task = task, .output = output, .scratch = arena_new(), .value_counts = value_counts};
        const char *path = task_output_path(task, output);
        bool is_right =
            table_file_open(lake, inspection.scratch, task->table.version->path, path, &inspection.stored, error) &&
            (inspect_contents(&inspection, error) || error_context(error, "%.1000s", path));

        arena_free(inspection.scratch);
        if (!is_right)
            return false;
    }
    for (size_t i = 0; i < task->min_counts.count; i++) {
        const MinValueCount *min_count = &task->min_counts.items[i];

        if (value_counts[i] < min_count->least_values)
            return error_set(error, ERROR_INVALID_FILE,
                             "the column with id %" PRId64 " has lost values: %" PRId64
                             " were written of at least %" PRId64,
                             min_count->column_id, value_counts[i], min_count->least_values);
    }
    return true;
}
