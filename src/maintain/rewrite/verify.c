/* Reading a task's outputs back and comparing them with its plan, whoever wrote them. */
#include "tarn/base/text.h"
#include "task.h"

/* The state of verifying one output. */
typedef struct {
    Task *task;
    RewriteOutput *output;
    Arena *scratch;
    StoredParquet stored;
    const ParquetFile *footer;
    const Column *fields;
    size_t field_count;
    int64_t *value_counts; /* for each of the task's leaves, summed over all outputs */
    size_t next_leaf;
    IdList snapshots;
    int64_t row_count, last_id;
    uint64_t digest;
} OutputVerifier;

typedef enum {
    OUTSIDE_LISTS,
    IN_LIST,
    IN_LISTED_STRUCT, /* DuckDB 1.5 counts a NULL struct there twice */
} ListNesting;

static ListNesting nesting_inside(const Column *column, ListNesting nesting)
{
    if (column->type.id == TYPE_STRUCT)
        return nesting == OUTSIDE_LISTS ? nesting : IN_LISTED_STRUCT;
    return nesting == OUTSIDE_LISTS ? IN_LIST : nesting;
}

static bool verify_leaf(OutputVerifier *verifier, const Column *field, const Column *column, ListNesting nesting,
                        Error *error)
{
    Task *task = verifier->task;
    ColumnStats stats;

    if (verifier->next_leaf >= task->leaves.count || task->leaves.items[verifier->next_leaf].column_id != column->id)
        return error_set(error, ERROR_CONFLICT, "the table's columns are not those that were planned");
    if (field->type.id == TYPE_NULL ||
        !parquet_field_stats(task->arena, verifier->footer, verifier->fields, field, column, &stats))
        return error_set(error, ERROR_INVALID_FILE, "column %s is stored as %s, not %s", column->name,
                         type_name(task->arena, field->type), column->type_name);
    if (task->leaves.items[verifier->next_leaf].needs_decimal && field->type.id != TYPE_DECIMAL) {
        error_fill(error, ERROR_INVALID_FILE, "column %s is stored as %s, which may have rounded its values",
                   column->name, type_name(task->arena, field->type));
        return error_hint(error, "write the task's decimal_columns as DECIMAL(38,0)");
    }
    /* Inside a listed struct the counts are wrong, and for interval and timetz DuckDB 1.5 writes none. */
    if (nesting == IN_LISTED_STRUCT)
        stats.value_count = stats.null_count = NONE;
    else if (stats.value_count == NONE && column->type.id != TYPE_INTERVAL && column->type.id != TYPE_TIMETZ)
        return error_set(error, ERROR_INVALID_FILE, "its footer does not count the NULLs of column %s", column->name);
    if (type_is_float(column->type) && stats.contains_nan == TRUTH_UNKNOWN)
        stats.contains_nan = task->leaves.items[verifier->next_leaf].may_have_nan ? TRUTH_TRUE : TRUTH_FALSE;
    size_t index = verifier->next_leaf++;

    verifier->value_counts[index] +=
        stats.value_count != NONE ? stats.value_count : task->leaves.items[index].min_values;
    /* With a count of 0, DuckDB 1.5 skips the file even for `x IS NULL OR x = 1`. */
    if (stats.value_count == 0)
        stats.value_count = NONE;
    *VECTOR_ADD(task->arena, &verifier->output->stats) = stats;
    return true;
}

static bool verify_columns(OutputVerifier *verifier, const Column *fields, size_t field_count, const Column *columns,
                           size_t count, ListNesting nesting, Error *error)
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
                  ? verify_columns(verifier, fields[i].children, fields[i].child_count, column->children,
                                   column->child_count, nesting_inside(column, nesting), error)
                  : verify_leaf(verifier, &fields[i], column, nesting, error)))
            return false;
    }
    return true;
}

static bool has_field(const OutputVerifier *verifier, size_t index, const char *name, int64_t id, TypeId type,
                      Error *error)
{
    const Column *field = index < verifier->field_count ? &verifier->fields[index] : NULL;

    return (field != NULL && text_equal(field->name, name) && field->id == id && field->type.id == type) ||
           error_set(error, ERROR_INVALID_FILE, "its column %zu is not %s, with field id %" PRId64, index + 1, name,
                     id);
}

static bool verify_schema(OutputVerifier *verifier, Error *error)
{
    const Task *task = verifier->task;
    bool has_snapshots = task->rewrite.kind != REWRITE_REPLACE;
    size_t count = verifier->output->is_delete_file ? 1 : task->column_count;

    if (verifier->field_count != count + 1 + has_snapshots)
        return error_set(error, ERROR_INVALID_FILE, "it has %zu columns, not %zu", verifier->field_count,
                         count + 1 + has_snapshots);
    if (has_snapshots && !has_field(verifier, count + 1, SNAPSHOT_COLUMN, SNAPSHOT_FIELD, TYPE_INT64, error))
        return false;
    if (verifier->output->is_delete_file)
        return has_field(verifier, 0, "file_path", DELETED_PATH_FIELD, TYPE_VARCHAR, error) &&
               has_field(verifier, 1, "pos", DELETED_POSITION_FIELD, TYPE_INT64, error);
    return has_field(verifier, count, ROW_ID_COLUMN, ROW_ID_FIELD, TYPE_INT64, error) &&
           verify_columns(verifier, verifier->fields, count, task->columns, count, OUTSIDE_LISTS, error);
}

static bool verify_row(void *context, int64_t id, Error *error)
{
    OutputVerifier *verifier = context;
    RewriteKind kind = verifier->task->rewrite.kind;
    size_t row = (size_t)verifier->row_count++;
    int64_t snapshot = row < verifier->snapshots.count ? verifier->snapshots.items[row] : 0;

    if (verifier->row_count > verifier->output->row_count)
        return error_set(error, ERROR_INVALID_FILE, "it has more ids than rows");
    if (verifier->output->is_delete_file && row > 0 && id <= verifier->last_id)
        return error_set(error, ERROR_INVALID_FILE, "its positions do not ascend");
    if (kind == REWRITE_FLUSH_ROWS && !verifier->output->is_delete_file)
        *VECTOR_ADD(verifier->task->arena, &verifier->output->keys) = (RowKey){snapshot, id};
    verifier->last_id = id;
    verifier->digest += rewrite_digest(id, snapshot);
    return true;
}

static bool verify_contents(OutputVerifier *verifier, Error *error)
{
    RewriteKind kind = verifier->task->rewrite.kind;
    const ParquetSource *source = &verifier->stored.source;
    RewriteOutput *output = verifier->output;
    bool found;

    output->size_bytes = source->size;
    output->footer_size = (int64_t)source->footer.size;
    if (!parquet_decode_lake_footer(verifier->scratch, source->footer, source->size, &verifier->footer, error))
        return false;
    if (parquet_record_count(verifier->footer) != output->row_count)
        return error_set(error, ERROR_INVALID_FILE, "it has %" PRId64 " rows, not %" PRId64,
                         parquet_record_count(verifier->footer), output->row_count);
    verifier->fields = parquet_columns(verifier->scratch, verifier->footer, &verifier->field_count);
    return verify_schema(verifier, error) &&
           (kind == REWRITE_REPLACE || column_read_all(&verifier->stored, verifier->scratch, SNAPSHOT_COLUMN,
                                                       output->row_count, &verifier->snapshots, error)) &&
           parquet_read_int64_column(source, output->is_delete_file ? "pos" : ROW_ID_COLUMN, verify_row, verifier,
                                     &found, error) &&
           (verifier->digest == output->digest ||
            error_set(error, ERROR_INVALID_FILE, "its rows do not have the ids, positions or snapshots of the task's"));
}

bool task_verify(const LakeContext *lake, Task *task, Error *error)
{
    int64_t *value_counts = ARENA_ARRAY(task->arena, int64_t, task->leaves.count);

    VECTOR_EACH (output, &task->rewrite.outputs) {
        OutputVerifier verifier = {
            .task = task, .output = output, .scratch = arena_new(), .value_counts = value_counts};
        const char *path = task_output_path(task, output);
        bool is_right =
            table_file_open(lake, verifier.scratch, task->table.version->path, path, &verifier.stored, error) &&
            (verify_contents(&verifier, error) || error_context(error, "%.1000s", path));

        arena_free(verifier.scratch);
        if (!is_right)
            return false;
    }
    for (size_t i = 0; i < task->leaves.count; i++) {
        const ExpectedLeaf *leaf = &task->leaves.items[i];

        if (value_counts[i] < leaf->min_values)
            return error_set(error, ERROR_INVALID_FILE,
                             "the column with id %" PRId64 " has lost values: %" PRId64
                             " were written of at least %" PRId64,
                             leaf->column_id, value_counts[i], leaf->min_values);
    }
    return true;
}
