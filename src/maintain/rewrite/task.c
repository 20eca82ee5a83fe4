/* What every kind of task has: a table, a layout, an order and outputs. */
#include "task.h"

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/lake/keys.h"

#define DEFAULT_TARGET_SIZE (INT64_C(512) << 20)
#define ID_BYTES 16

const char *const REWRITE_KIND_NAMES[] = {"flush_rows", "flush_deletes", "merge", "replace"};

bool table_state_load(DbConnection *db, Arena *arena, int64_t table_id, TableState *state, Error *error)
{
    HeadNews news;

    *state = (TableState){.history = ARENA_NEW(arena, TableHistory)};
    db_begin_read(db);
    db_read_head(db, arena, NONE, &news);
    if (!db_load_table(db, arena, table_id, state->history, error))
        return false;
    state->head = news.head;
    state->is_live = history_table_at(arena, state->history, news.head.id, &state->table);
    return !state->is_live ||
           db_list_options(db, arena, state->table.version->schema.id, table_id, &state->options, error);
}

bool table_opts_out(const TableState *state)
{
    const char *value = options_find(&state->options, "auto_compact");

    return value != NULL && !text_same_name(value, "true");
}

int64_t target_file_size(const ListedOptions *options)
{
    const char *text = options_find(options, "target_file_size");
    int64_t size;

    return text != NULL && text_to_count(text, &size) && size > 0 ? size : DEFAULT_TARGET_SIZE;
}

int64_t small_file_size(const ListedOptions *options)
{
    return target_file_size(options) / 4 * 3;
}

static void add_min_counts(Task *task, const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (type_is_nested(columns[i].type))
            add_min_counts(task, columns[i].children, columns[i].child_count);
        else
            *VECTOR_ADD(task->arena, &task->min_counts) = (MinValueCount){.column_id = columns[i].id};
    }
}

/* Text in which DuckDB finds the quotes and brackets where sql_check does. */
static bool is_plain_sql(const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        if (*at < ' ' || *at > '~' || strchr(";$\\", *at) != NULL)
            return false;
    }
    return strstr(text, "--") == NULL && strstr(text, "/*") == NULL;
}

/* A key is written in the newest names. The order ends before the first that the layout cannot express. */
static bool bind_ordering(const Task *task, const SortKey *key, Ordering *ordering)
{
    const Table *table = &task->table;
    const Column *named = sort_key_column(task->arena, key, table->columns, table->column_count);
    Buffer quoted = {0};
    Error ignored;

    ordering->descending = key->direction != NULL && text_same_name(key->direction, "DESC");
    ordering->nulls_first = key->null_order != NULL && text_same_name(key->null_order, "NULLS_FIRST");
    if (key->expression == NULL || (key->dialect != NULL && !text_same_name(key->dialect, "duckdb")))
        return false;
    if (named == NULL)
        return columns_same_layout(task->columns, task->column_count, table->columns, table->column_count) &&
               is_plain_sql(key->expression) &&
               sql_check(task->arena, key->expression, SQL_EXPRESSION, &ordering->expression, &ignored);
    ordering->column = column_find_id(task->columns, task->column_count, named->id);
    if (ordering->column == NULL)
        return false;
    buffer_add_quoted(&quoted, ordering->column->name, '"');
    ordering->expression = buffer_finish(&quoted, task->arena);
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
    add_min_counts(&task, task.columns, task.column_count);
    for (size_t i = 0; sorting != NULL && i < sorting->keys.count; i++) {
        Ordering ordering = {0};

        if (!bind_ordering(&task, &sorting->keys.items[i], &ordering))
            break;
        *VECTOR_ADD(task.arena, &task.order) = ordering;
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

bool task_offer(TaskSearch *search, Task *task, Error *error)
{
    bool taken = task->rewrite.outputs.count + task->rewrite.file_ids.count == 0 || search->take(search, task, error);

    arena_free(task->arena);
    return taken;
}

bool error_is_reason_to_skip(const Error *error)
{
    /* Access can be denied to one file alone. */
    return error->db_fault == DB_FAULT_NONE && error->code != ERROR_UNAVAILABLE &&
           (!storage_could_not_look(error) || error->storage_fault == STORAGE_FAULT_DENIED);
}

bool search_may_rewrite(TaskSearch *search, const TableState *state)
{
    const char *reason = database_is_encrypted(search->lake->database)
                             ? "the lake is encrypted, and Tarn cannot encrypt files"
                         : search->respects_opt_out && table_opts_out(state) ? "its option auto_compact is off"
                                                                             : NULL;

    if (state->is_live && reason != NULL)
        search->skip(search, state->table.version->text, reason);
    return state->is_live && reason == NULL;
}
