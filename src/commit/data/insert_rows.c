/* insert_rows: from JSON to the cells of an inlined table. */
#include <string.h>

#include "commit/delete/deletes.h"
#include "commit/transaction/memory_budget.h"
#include "tarn/base/text.h"
#include "tarn/value/json.h"

/* Rows that leave most columns out are far larger here than in the request. */
#define CELL_LIMIT 8000000

static bool format_cell(Arena *arena, const Column *column, const Value *value, const char **cell, Error *error)
{
    Buffer text = {0};

    *cell = NULL;
    if (value->is_null)
        return true;
    value_format_cell(&text, column, value);
    size_t size = text.size;

    *cell = buffer_finish(&text, arena);
    return strlen(*cell) == size ||
           error_set(error, ERROR_UNSUPPORTED, "column %s: a NUL character inside a nested value cannot be inlined",
                     column->name);
}

static bool read_default(Arena *arena, const Column *column, Value *value, Error *error)
{
    Column holder = *column;

    if (column->default_is_expression) {
        error_fill(error, ERROR_UNSUPPORTED, "column %s defaults to the expression %s, and Tarn runs no SQL",
                   column->name, column->default_value);
        return error_hint(error, "give the column a value");
    }
    holder.initial_default = column->default_value;
    return value_evolve(arena, NULL, NULL, &holder, value, error) ||
           error_context(error, "the default of column %s", column->name);
}

/* `json` is NULL if the row leaves the column out. */
static bool read_cell(Arena *arena, const Column *column, json_t *json, Value *value, const char **cell, Error *error)
{
    if (json == NULL && !read_default(arena, column, value, error))
        return false;
    if (json != NULL && !value_from_json(arena, column, json, value, error))
        return error_context(error, "column %s", column->name);
    if (value->is_null && !column->nullable)
        return error_set(error, ERROR_SCHEMA_MISMATCH, "column %s is NOT NULL, and the row has no value for it",
                         column->name);
    return format_cell(arena, column, value, cell, error);
}

typedef struct {
    CommitContext *context;
    MemoryBudget budget;
    const CachedTable *table;
    json_t **given;    /* for each column, what the current row has */
    const char **keys; /* and under which spelling */
    bool *checked;     /* whether the column has been compared with the base snapshot */
    bool checked_all;
} RowReader;

static bool match_members(RowReader *reader, json_t *row, Error *error)
{
    const Table *table = &reader->table->table;
    size_t position = 0;
    const char *key;
    json_t *value;

    json_object_foreach (row, key, value) {
        /* Members usually come in column order. */
        const Column *column = position < table->column_count && text_same_name(table->columns[position].name, key)
                                   ? &table->columns[position]
                                   : column_find(table->columns, table->column_count, key);

        if ((column == NULL || !reader->checked[column - table->columns]) &&
            !append_check_column(reader->context, reader->table, key, error))
            return error_under_key(error, key);
        if (column == NULL && !column_require(table->columns, table->column_count, key, &column, error))
            return error_under_key(error, key);
        position = (size_t)(column - table->columns);
        if (reader->given[position] != NULL) {
            error_fill(error, ERROR_INVALID_REQUEST, "the row gives column %s twice", column->name);
            return error_under_key(error, key);
        }
        reader->checked[position] = true;
        reader->keys[position] = key;
        reader->given[position++] = value;
    }
    return true;
}

/* Positions mean the columns that the writer saw, so any of those that others have changed is a conflict. */
static bool check_positions(RowReader *reader, Error *error)
{
    Table seen;

    if (reader->checked_all || !context_table_at_base(reader->context, reader->table, &seen))
        return true;
    reader->checked_all = true;
    for (size_t i = 0; i < seen.column_count; i++) {
        if (!append_check_column(reader->context, reader->table, seen.columns[i].name, error))
            return false;
    }
    return true;
}

/* How many columns an array has if its writer did not see those that others have added since. */
static size_t count_seen_columns(const RowReader *reader)
{
    const Table *table = &reader->table->table;
    size_t count = table->column_count;
    Table seen;

    if (context_table_at_base(reader->context, reader->table, &seen) && seen.column_count < count &&
        columns_same_layout(seen.columns, seen.column_count, table->columns, seen.column_count))
        return seen.column_count;
    return count;
}

static bool match_row(RowReader *reader, json_t *row, Error *error)
{
    const Table *table = &reader->table->table;
    size_t size = json_array_size(row);

    memset(reader->given, 0, table->column_count * sizeof(json_t *));
    if (json_is_object(row))
        return match_members(reader, row, error);
    if (!json_is_array(row))
        return error_set(error, ERROR_INVALID_REQUEST, "a row is an object or an array, not %s", json_describe(row));
    if (!check_positions(reader, error))
        return false;
    if (size != table->column_count && size != count_seen_columns(reader))
        return error_set(error, ERROR_SCHEMA_MISMATCH, "the row has %zu values, and table %s has %zu columns", size,
                         table->version->text, table->column_count);
    for (size_t i = 0; i < size; i++)
        reader->given[i] = json_array_get(row, i);
    return true;
}

static bool read_row(RowReader *reader, json_t *row, Value *values, const char **cells, Error *error)
{
    const Table *table = &reader->table->table;

    if (!match_row(reader, row, error))
        return false;
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (!memory_budget_check_value(reader->budget, column, reader->given[i], error))
            return false;
        if (read_cell(reader->context->arena, column, reader->given[i], &values[i], &cells[i], error))
            continue;
        if (reader->given[i] == NULL) {
            Error conflict;

            /* Leaving a column out was fine if it became NOT NULL only after the base snapshot. */
            if (!append_check_column(reader->context, reader->table, column->name, &conflict))
                *error = conflict;
            return false;
        }
        return json_is_array(row) ? error_under_index(error, i) : error_under_key(error, reader->keys[i]);
    }
    return true;
}

bool rows_bind(CommitContext *context, const Operation *operation, Append *append, Error *error)
{
    const Table *table = &append->table->table;
    size_t width = table->column_count;
    size_t count = json_array_size(operation->rows);
    Arena *arena = context->arena;
    NewRows *rows = &append->rows;

    if (count * width > CELL_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "%zu rows of %zu columns are past the limit of %d inlined values",
                         count, width, CELL_LIMIT);
    if (append->table->inlined_table == NULL && !db_check_inlinable(context->db, arena, table, error))
        return error_under_key(error, "table");
    RowReader reader = {.context = context,
                        .budget = memory_budget_of(context),
                        .table = append->table,
                        .given = ARENA_ARRAY(arena, json_t *, width),
                        .keys = ARENA_ARRAY(arena, const char *, width),
                        .checked = ARENA_ARRAY(arena, bool, width),
                        .checked_all = false};

    if (!memory_budget_check(reader.budget, count * width * (sizeof(Value) + sizeof(char *)), error))
        return false;
    *rows = (NewRows){.table_id = table->id,
                      .columns = table->columns,
                      .column_count = width,
                      .count = count,
                      .values = ARENA_ARRAY(arena, Value, count * width),
                      .cells = ARENA_ARRAY(arena, const char *, count *width),
                      .row_ids = ARENA_ARRAY(arena, int64_t, count)};
    for (size_t i = 0; i < count; i++) {
        rows->row_ids[i] = NONE;
        if (!read_row(&reader, json_array_get(operation->rows, i), &rows->values[i * width], &rows->cells[i * width],
                      error))
            return error_under_item(error, "rows", i);
    }
    return operation->row_ids.count == 0 ||
           deletes_reuse_row_ids(context, append->table, &operation->row_ids, rows, error) ||
           error_under_key(error, "row_ids");
}

static bool evolve_cells(Arena *arena, MemoryBudget budget, const NewRows *rows, size_t row, const Table *table,
                         const char **cells, Error *error)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *from = column_find_id(rows->columns, rows->column_count, table->columns[i].id);
        const Value *old =
            from == NULL ? NULL : &rows->values[row * rows->column_count + (size_t)(from - rows->columns)];
        Value value;

        if (!memory_budget_check(budget, 0, error) ||
            !value_evolve(arena, from, old, &table->columns[i], &value, error) ||
            !format_cell(arena, &table->columns[i], &value, &cells[i], error))
            return false;
    }
    return true;
}

/* All at once, so that a refusal comes before the statement has grown to the same size. */
static bool evolve_rows(CommitContext *context, const NewRows *rows, const Table *table, const char ***cells,
                        Error *error)
{
    size_t width = table->column_count;
    MemoryBudget budget = memory_budget_of(context);

    if (!memory_budget_check(budget, rows->count * width * sizeof(char *), error))
        return false;
    *cells = ARENA_ARRAY(context->arena, const char *, rows->count *width);
    for (size_t i = 0; i < rows->count; i++) {
        if (!evolve_cells(context->arena, budget, rows, i, table, &(*cells)[i * width], error))
            return false;
    }
    return true;
}

bool rows_write(CommitContext *context, const CachedTable *table, const NewRows *rows, Error *error)
{
    const Table *now = &table->table;
    bool same_layout = rows->columns == now->columns ||
                       columns_same_layout(rows->columns, rows->column_count, now->columns, now->column_count);
    const char **cells = rows->cells;

    if (!same_layout && !evolve_rows(context, rows, now, &cells, error))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        db_add_inlined_row(context->db, table->inlined_table, now, rows->row_ids[i], context->next.id,
                           &cells[i * now->column_count]);
    return true;
}
