/* What every kind of task has: its columns, its sort order, and its outputs. */
#include "task.h"

#include <string.h>

#include "partitions.h"
#include "tarn/base/text.h"
#include "tarn/lake/commit/sql_text.h"
#include "tarn/lake/keys.h"

#define ID_BYTES 16
#define HIGHEST_ZSTD_LEVEL 22
/* DuckDB 1.5 makes no smaller row group, whatever the options say. Tiny ones could take a footer beyond its limit. */
#define LEAST_GROUP_ROWS 2048

static void add_leaves(Task *task, const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (type_is_nested(columns[i].type))
            add_leaves(task, columns[i].children, columns[i].child_count);
        else
            *VECTOR_ADD(task->arena, &task->leaves) = (ExpectedLeaf){.column_id = columns[i].id};
    }
}

/* Whether DuckDB is sure to find the quotes and brackets of this text where sql_check does. */
static bool is_plain_sql(const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        if (*at < ' ' || *at > '~' || strchr(";$\\", *at) != NULL)
            return false;
    }
    return strstr(text, "--") == NULL && strstr(text, "/*") == NULL;
}

/*
 * A table's sort key uses the newest column names, and the task's columns may be older. False if the key cannot be
 * expressed in them; the sort order then ends before it.
 */
static bool bind_sort_key(const Task *task, const SortKey *key, OutputSortKey *bound)
{
    const Table *table = &task->table;
    const Column *named = sort_key_column(task->arena, key, table->columns, table->column_count);
    Buffer quoted = {0};
    Error ignored;

    bound->descending = key->direction != NULL && text_same_name(key->direction, "DESC");
    bound->nulls_first = key->null_order != NULL && text_same_name(key->null_order, "NULLS_FIRST");
    if (key->expression == NULL || (key->dialect != NULL && !text_same_name(key->dialect, "duckdb")))
        return false;
    if (named == NULL)
        return columns_same_layout(task->columns, task->column_count, table->columns, table->column_count) &&
               is_plain_sql(key->expression) &&
               sql_check(task->arena, key->expression, SQL_EXPRESSION, &bound->expression, &ignored);
    bound->column = column_find_id(task->columns, task->column_count, named->id);
    if (bound->column == NULL)
        return false;
    buffer_add_quoted(&quoted, bound->column->name, '"');
    bound->expression = buffer_finish(&quoted, task->arena);
    return true;
}

Task task_new(const TableState *state, RewriteKind kind, int64_t layout_snapshot)
{
    Task task = {
        .arena = arena_new(), .table = state->table, .options = state->options, .layout_snapshot = layout_snapshot};
    const SortSpec *sorting = state->table.sorting;

    task.rewrite = (Rewrite){.task_id = text_random(task.arena, ID_BYTES),
                             .kind = kind,
                             .table_id = state->table.id,
                             .snapshot = state->head.id};
    if (kind == REWRITE_FLUSH_DELETES)
        return task;
    task.columns = history_columns_at(task.arena, state->history, layout_snapshot, &task.column_count);
    add_leaves(&task, task.columns, task.column_count);
    for (size_t i = 0; sorting != NULL && i < sorting->keys.count; i++) {
        OutputSortKey bound = {0};

        if (!bind_sort_key(&task, &sorting->keys.items[i], &bound))
            break;
        *VECTOR_ADD(task.arena, &task.sort_keys) = bound;
    }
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

typedef struct {
    const char *option, *name;
    ParquetCodec codec;
} CodecChoice;

/* Brotli becomes zstd, because Tarn reads the row ids back and has no decoder for Brotli. */
static const CodecChoice *choose_codec(const Task *task)
{
    static const CodecChoice CODECS[] = {
        {"snappy", "snappy", PARQUET_SNAPPY},    {"uncompressed", "uncompressed", PARQUET_UNCOMPRESSED},
        {"gzip", "gzip", PARQUET_GZIP},          {"zstd", "zstd", PARQUET_ZSTD},
        {"brotli", "zstd", PARQUET_ZSTD},        {"lz4", "lz4_raw", PARQUET_LZ4_RAW},
        {"lz4_raw", "lz4_raw", PARQUET_LZ4_RAW},
    };
    const char *wanted = options_find(&task->options, "parquet_compression");

    for (size_t i = 0; wanted != NULL && i < COUNT_OF(CODECS); i++) {
        if (text_same_name(wanted, CODECS[i].option))
            return &CODECS[i];
    }
    return &CODECS[0];
}

const char *task_compression(const Task *task)
{
    return choose_codec(task)->name;
}

/* DuckDB 1.5 lets an option be set to any number, also to one that it then cannot write with. */
static int64_t counted_option(const Task *task, const char *option, int64_t most)
{
    const char *text = options_find(&task->options, option);
    int64_t number;

    return text != NULL && text_to_count(text, &number) ? MIN_OF(number, most) : 0;
}

ParquetWriteOptions task_write_options(const Task *task)
{
    const char *version = options_find(&task->options, "parquet_version");

    return (ParquetWriteOptions){
        .codec = choose_codec(task)->codec,
        .zstd_level = (int)counted_option(task, "parquet_compression_level", HIGHEST_ZSTD_LEVEL),
        .row_group_rows = counted_option(task, "parquet_row_group_size", INT32_MAX),
        .row_group_bytes = counted_option(task, "parquet_row_group_size_bytes", INT64_MAX),
        .least_group_rows = LEAST_GROUP_ROWS,
        .is_version_2 = version != NULL && text_same_name(version, "V2"),
    };
}

size_t task_count_own_sort_keys(const Task *task)
{
    size_t count = 0;

    VECTOR_EACH (key, &task->sort_keys) {
        if (key->column == NULL || !type_is_ordered(key->column->type))
            break;
        count++;
    }
    return count;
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
