/*
 * Planning the flush of one inlined table. Its rows are read a page at a time and grouped by partition, and each group
 * becomes a data file.
 */
#include <math.h>
#include <string.h>
#include <uthash.h>

#include "partitions.h"
#include "row_pages.h"
#include "tarn/base/text.h"
#include "tarn/commit/file_layout.h"
#include "tarn/db/delete.h"
#include "wide_integers.h"

static const Column *child_for(const Column *column, size_t item)
{
    return &column->children[item % column->child_count];
}

/* Why Parquet would not give the value back as it is, or NULL. Notes in `wide` what its 128-bit integers need. */
static const char *find_value_loss(const Column *column, const Value *value, ExpectedLeaf *wide)
{
    TypeId type = column->type.id;

    if (value->is_null)
        return NULL;
    for (size_t i = 0; type_is_nested(column->type) && i < value->nested.count; i++) {
        const char *loss = type == TYPE_MAP && i % 2 == 0 && value->nested.items[i].is_null
                               ? "a NULL as the key of a map"
                               : find_value_loss(child_for(column, i), &value->nested.items[i], wide);

        if (loss != NULL)
            return loss;
    }
    wide_integer_note_value(column, value, wide);
    if (wide_integers_are_mixed(wide, 1))
        return "a 128-bit integer that Parquet would round";
    if ((type == TYPE_VARCHAR || type == TYPE_JSON) && !text_is_utf8(value->bytes))
        return "text that is not UTF-8";
    return parquet_scalar_loss(type, value);
}

static size_t count_leaves(const Column *column)
{
    size_t count = !type_is_nested(column->type);

    for (size_t i = 0; i < column->child_count; i++)
        count += count_leaves(&column->children[i]);
    return count;
}

static void expect_value(ExpectedLeaf *leaf, const Column *column, const Value *value)
{
    if (value->is_null)
        return;
    if (!type_is_nested(column->type)) {
        leaf->min_values++;
        wide_integer_note_value(column, value, leaf);
        leaf->may_have_nan |= type_is_float(column->type) && isnan(value->real);
        return;
    }
    for (size_t i = 0, offset = 0; i < value->nested.count; i++) {
        offset = child_for(column, i) == column->children ? 0 : offset;
        expect_value(leaf + offset, child_for(column, i), &value->nested.items[i]);
        offset += count_leaves(child_for(column, i));
    }
}

/* The rows of one output: the live rows of one partition, or its deleted ones. */
typedef struct {
    const char *key;
    int64_t partition_id;
    TextList values;
    bool has_doubles; /* 128-bit integers that no decimal holds, in a page where others need one */
    InlinedRows rows;
    UT_hash_handle hh;
} OutputGroup;

typedef struct {
    TaskSearch *search;
    const TableState *state;
    const InlinedTable *inlined;
    const Column *columns;
    size_t column_count;
    Arena *arena; /* of one page */
    OutputGroup *groups;
    int64_t lossy_rows;
    const char *loss;
} RowFlush;

static bool partition_value(RowFlush *flush, const PartitionKey *key, const InlinedRow *row, const char **text)
{
    for (size_t i = 0; i < flush->column_count; i++) {
        if (flush->columns[i].id == key->column_id)
            return file_partition_value(flush->arena, key->transform, flush->columns[i].type, &row->values[i], text);
    }
    return false;
}

/* A row that has no value for some key goes into a file without a partition. */
static OutputGroup find_partition(RowFlush *flush, const InlinedRow *row)
{
    OutputGroup group = {.partition_id = NONE};

    VECTOR_EACH (spec, &flush->state->history->partitionings) {
        if (!lifetime_holds(spec->life, row->life.begin) || spec->keys.count == 0 || group.partition_id != NONE)
            continue;
        group.partition_id = spec->id;
        VECTOR_EACH (key, &spec->keys) {
            if (!partition_value(flush, key, row, VECTOR_ADD(flush->arena, &group.values)))
                return (OutputGroup){.partition_id = NONE};
        }
    }
    return group;
}

static const char *find_row_loss(const RowFlush *flush, const InlinedRow *row, ExpectedLeaf *wide)
{
    const char *loss = NULL;

    for (size_t i = 0; loss == NULL && i < flush->column_count; i++)
        loss = find_value_loss(&flush->columns[i], &row->values[i], wide);
    return loss;
}

static bool any_row_needs_decimal(const RowFlush *flush, const InlinedRows *rows)
{
    VECTOR_EACH (row, rows) {
        ExpectedLeaf wide = {0};

        if (find_row_loss(flush, row, &wide) == NULL && wide.needs_decimal)
            return true;
    }
    return false;
}

static void group_row(RowFlush *flush, const InlinedRow *row, bool separates_doubles)
{
    ExpectedLeaf wide = {0};
    const char *loss = find_row_loss(flush, row, &wide);

    if (loss != NULL) {
        flush->loss = loss;
        flush->lossy_rows++;
        return;
    }
    OutputGroup wanted = find_partition(flush, row);
    OutputGroup *group;

    wanted.has_doubles = separates_doubles && wide.has_doubles;
    wanted.key = arena_printf(flush->arena, "%d %d %s", row->life.end == FOREVER, wanted.has_doubles,
                              partition_key_text(flush->arena, wanted.partition_id, &wanted.values));
    HASH_FIND_STR(flush->groups, wanted.key, group);
    if (group == NULL) {
        group = arena_copy(flush->arena, &wanted, sizeof wanted);
        HASH_ADD_KEYPTR(hh, flush->groups, group->key, strlen(group->key), group);
    }
    *VECTOR_ADD(flush->arena, &group->rows) = *row;
}

static void add_deletes(Task *task, const char *data_file_path, const InlinedRows *rows)
{
    RewriteOutput *output = task_add_delete_file(task);
    OutputContents contents = {.data_file_path = data_file_path};

    VECTOR_EACH (row, rows) {
        *VECTOR_ADD(task->arena, &contents.positions) = (DeletedPosition){row - rows->items, row->life.end};
        output_expect(output, row - rows->items, row->life.end);
    }
    *VECTOR_ADD(task->arena, &task->contents) = contents;
}

static void add_group(Task *task, const OutputGroup *group)
{
    RewriteOutput *output = task_add_data_file(task, group->partition_id, group->values);
    bool is_deleted = group->rows.items[0].life.end != FOREVER;

    *VECTOR_ADD(task->arena, &task->contents) = (OutputContents){.rows = group->rows, .keeps_order = is_deleted};
    VECTOR_EACH (row, &group->rows) {
        ExpectedLeaf *leaf = task->leaves.items;

        output_expect(output, row->row_id, row->life.begin);
        for (size_t i = 0; i < task->column_count; leaf += count_leaves(&task->columns[i++]))
            expect_value(leaf, &task->columns[i], &row->values[i]);
    }
    if (is_deleted)
        add_deletes(task, task_output_path(task, output), &group->rows);
}

static Task new_row_task(const TableState *state, const InlinedTable *inlined)
{
    Task task = task_new(state, REWRITE_FLUSH_ROWS,
                         inlined->snapshot != NONE ? inlined->snapshot : state->history->versions.items[0].life.begin);

    task.rewrite.inlined_table = inlined->name;
    return task;
}

static bool offer_groups(RowFlush *flush, Error *error)
{
    const OutputGroup *group = flush->groups;
    bool offered = true;

    HASH_CLEAR(hh, flush->groups);
    while (offered && group != NULL && !flush->search->is_done) {
        Task task = new_row_task(flush->state, flush->inlined);
        bool has_doubles = group->has_doubles;

        for (; group != NULL && group->has_doubles == has_doubles && task.contents.count < OUTPUT_LIMIT;
             group = group->hh.next)
            add_group(&task, group);
        offered = search_offer_task(flush->search, &task, error);
    }
    return offered;
}

/* Rows that were inserted after the search began are left for the next search, or this one might never end. */
static bool flush_pages(RowFlush *flush, RowPages *pages, Error *error)
{
    for (bool has_more = true; has_more && !flush->search->is_done; arena_reset(flush->arena)) {
        if (!row_pages_next(pages, error))
            return error->db_fault == DB_FAULT_MISSING_TABLE; /* DuckDB 1.5's flush has dropped it */
        InlinedRows rows = pages->current.rows;
        bool separates_doubles = any_row_needs_decimal(flush, &rows);

        has_more = rows.count > 0;
        VECTOR_EACH (row, &rows) {
            has_more = row->life.begin <= flush->state->head.id;
            if (has_more && row->life.begin < row->life.end)
                group_row(flush, row, separates_doubles);
        }
        if (!offer_groups(flush, error))
            return false;
    }
    return true;
}

/* Rows that no snapshot has are removed here, since there is nothing to flush them into. */
static bool prepare_flush(DbConnection *db, int64_t table_id, const InlinedTable *inlined, Error *error)
{
    const KeptSnapshots all = {{&(int64_t){0}, 1, 1}, {&(int64_t){FOREVER}, 1, 1}};
    int64_t pruned = 0;

    if (!task_prepare_backdated_deletes(db, table_id, error))
        return false;
    for (bool has_more = true; has_more;) {
        if (!db_prune_inlined_rows(db, inlined, &all, &pruned, &has_more, error))
            return error->db_fault == DB_FAULT_MISSING_TABLE;
    }
    return true;
}

bool flush_inlined_table(TaskSearch *search, const TableState *state, const InlinedTable *inlined, Error *error)
{
    Task layout = new_row_task(state, inlined);
    RowFlush flush = {.search = search,
                      .state = state,
                      .inlined = inlined,
                      .columns = layout.columns,
                      .column_count = layout.column_count,
                      .arena = arena_new()};
    RowPages pages = {
        .search = search, .inlined = inlined, .columns = layout.columns, .column_count = layout.column_count};
    const char *table = state->table.version->text;
    bool flushed = true;

    if (!task_check_types(&layout, error))
        search->on_skip(search, table, error->message);
    else
        flushed = (search->is_dry_run || prepare_flush(search->db, search->table_id, inlined, error)) &&
                  flush_pages(&flush, &pages, error);
    row_pages_close(&pages);
    if (flush.lossy_rows > 0)
        search->on_skip(search, table,
                        arena_printf(layout.arena, "%" PRId64 " rows stay inlined, such as one with %s",
                                     flush.lossy_rows, flush.loss));
    arena_free(flush.arena);
    arena_free(layout.arena);
    return flushed;
}
