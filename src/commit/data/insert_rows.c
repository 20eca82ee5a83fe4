/* insert_rows: from the rows of a request to the cells of an inlined table. */
#include <string.h>

#include "commit/delete/deletes.h"
#include "commit/operation.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/value/defaults.h"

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

static bool read_default(Arena *arena, const Column *column, int64_t now, Value *value, Error *error)
{
    DefaultKind kind = default_classify(column);

    if (kind != DEFAULT_OTHER_SQL)
        return default_make_value(arena, column, kind, now, value, error);
    error_fill(error, ERROR_UNSUPPORTED, "column %s defaults to the expression %s, and a commit runs no SQL",
               column->name, column->default_value);
    return error_hint(error, "give the column a value, or send the rows to POST tables/{name}/rows");
}

/* ---- Parsing the rows ---- */

/* The first row that gives a value for a column. */
typedef struct {
    const char *name; /* as the row spells it; NULL for a row without names, which uses every column */
    size_t row;
} ColumnUse;

typedef struct {
    Value *values;      /* row after row */
    const char **cells; /* likewise */
    /* For the check against the base snapshot, since a conflict is reported before a value that does not fit. */
    VECTOR(ColumnUse) uses;
    ColumnUse missing; /* after a failure: the column that the row was wrong to leave out, if `name` is set */
} ParsedRows;

typedef struct {
    ValueParser *parser;
    const Table *table;
    ParsedRows *output;
    int64_t now; /* for defaults */
    size_t row;
    InputRecord record;
    const InputField **given; /* for each column, what the current row has, or NULL */
    bool *is_used;            /* for each column, whether it is in `output->uses` */
    bool has_positions;       /* likewise for the rows without names */
} RowParser;

static bool check_cell_count(size_t count, size_t width, Error *error)
{
    return count * width <= CELL_LIMIT ||
           error_set(error, ERROR_TOO_LARGE, "%zu rows of %zu columns are past the limit of %d inlined values", count,
                     width, CELL_LIMIT);
}

static void note_use(RowParser *rows, const char *name)
{
    *VECTOR_ADD(rows->parser->arena, &rows->output->uses) = (ColumnUse){name, rows->row};
}

static bool match_names(RowParser *rows, Error *error)
{
    const Table *table = rows->table;
    size_t position = 0;

    VECTOR_EACH (field, &rows->record.fields) {
        /* Fields usually come in column order. */
        const Column *column =
            position < table->column_count && text_same_name(table->columns[position].name, field->name)
                ? &table->columns[position]
                : column_find(table->columns, table->column_count, field->name);

        if (column == NULL || !rows->is_used[column - table->columns])
            note_use(rows, field->name);
        if (column == NULL && !column_require(table->columns, table->column_count, field->name, &column, error))
            return error_under_key(error, field->name);
        position = (size_t)(column - table->columns);
        if (rows->given[position] != NULL) {
            error_fill(error, ERROR_INVALID_REQUEST, "the row gives column %s twice", column->name);
            return error_under_key(error, field->name);
        }
        rows->is_used[position] = true;
        rows->given[position++] = field;
    }
    return true;
}

static bool match_positions(RowParser *rows, Error *error)
{
    const Table *table = rows->table;
    size_t count = rows->record.fields.count;

    if (!rows->has_positions)
        note_use(rows, NULL);
    rows->has_positions = true;
    if (count != table->column_count && count != rows->parser->layout.base_column_count)
        return error_set(error, ERROR_SCHEMA_MISMATCH, "the row has %zu values, and table %s has %zu columns", count,
                         table->version->text, table->column_count);
    for (size_t i = 0; i < count; i++)
        rows->given[i] = &rows->record.fields.items[i];
    return true;
}

/* `field` is NULL if the row leaves the column out. */
static bool parse_cell(const RowParser *rows, const Column *column, const InputField *field, Value *value,
                       const char **cell, Error *error)
{
    Arena *arena = rows->parser->arena;

    if (field == NULL && !read_default(arena, column, rows->now, value, error))
        return false;
    if (field != NULL && !field->value.format->parse(arena, column, field->value.input, value, error))
        return error_context(error, "column %s", column->name);
    if (value->is_null && !column->nullable)
        return error_set(error, ERROR_SCHEMA_MISMATCH, "column %s is NOT NULL, and the row has no value for it",
                         column->name);
    return format_cell(arena, column, value, cell, error);
}

static bool parse_row(RowParser *rows, const InputRows *input, Error *error)
{
    Arena *arena = rows->parser->arena;
    size_t width = rows->table->column_count;
    size_t first = rows->row * width;

    memset(rows->given, 0, width * sizeof(InputField *));
    if (!input->read(arena, input->input, rows->row, &rows->record, error) ||
        !(rows->record.has_names ? match_names(rows, error) : match_positions(rows, error)))
        return false;
    for (size_t i = 0; i < width; i++) {
        const Column *column = &rows->table->columns[i];
        const InputField *field = rows->given[i];

        if (!value_parser_reserve_for(rows->parser, column, field == NULL ? (InputValue){0} : field->value, error))
            return false;
        if (parse_cell(rows, column, field, &rows->output->values[first + i], &rows->output->cells[first + i], error))
            continue;
        if (field != NULL)
            return rows->record.has_names ? error_under_key(error, field->name) : error_under_index(error, i);
        rows->output->missing = (ColumnUse){column->name, rows->row};
        return false;
    }
    return true;
}

static bool parse_rows(ValueParser *parser, const Operation *operation, Error *error)
{
    const InputRows *input = &operation->insert_rows.rows;
    size_t width = parser->layout.table->column_count;
    size_t cell_count = input->count * width;
    ParsedRows *output = ARENA_NEW(parser->arena, ParsedRows);

    parser->output = output;
    if (!check_cell_count(input->count, width, error) ||
        !value_parser_reserve(parser, cell_count * (sizeof(Value) + sizeof(char *)), error))
        return false;
    RowParser rows = {.parser = parser,
                      .table = parser->layout.table,
                      .output = output,
                      .now = clock_wall_micros(),
                      .given = ARENA_ARRAY(parser->arena, const InputField *, width),
                      .is_used = ARENA_ARRAY(parser->arena, bool, width)};

    output->values = ARENA_ARRAY(parser->arena, Value, cell_count);
    output->cells = ARENA_ARRAY(parser->arena, const char *, cell_count);
    for (; rows.row < input->count; rows.row++) {
        if (!parse_row(&rows, input, error))
            return error_under_item(error, "rows", rows.row);
    }
    return true;
}

/* ---- Under the lock ---- */

/* Positions mean the columns that the writer saw, so any of those that others have changed is a conflict. */
static bool check_use(CommitContext *context, const CachedTable *table, const ColumnUse *use, Error *error)
{
    Table seen;

    if (use->name != NULL)
        return append_check_column(context, table, use->name, error) || error_under_key(error, use->name);
    if (!context_table_at_base(context, table, &seen))
        return true;
    for (size_t i = 0; i < seen.column_count; i++) {
        if (!append_check_column(context, table, seen.columns[i].name, error))
            return false;
    }
    return true;
}

static bool check_conflicts(CommitContext *context, const CachedTable *table, const ParsedRows *rows, Error *error)
{
    if (!append_columns_changed(context, table))
        return true;
    VECTOR_EACH (use, &rows->uses) {
        if (!check_use(context, table, use, error))
            return error_under_item(error, "rows", use->row);
    }
    /* Leaving a column out was fine if it became NOT NULL only after the base snapshot. */
    return rows->missing.name == NULL || append_check_column(context, table, rows->missing.name, error) ||
           error_under_item(error, "rows", rows->missing.row);
}

static bool bind_rows(CommitContext *context, const InsertRows *insert, Append *append, Error *error)
{
    size_t count = insert->rows.count;
    ParsedValues parsed;

    *append = (Append){.is_rows = true};
    if (!context_find_table(context, &insert->table, &append->table, error))
        return false;
    const Table *table = &append->table->table;
    size_t width = table->column_count;

    if (!check_cell_count(count, width, error))
        return false;
    if (append->table->inlined_table == NULL && !db_check_inlinable(context->db, context->arena, table, error))
        return error_under_key(error, "table");
    if (!values_find(context, append->table, &parsed, error) ||
        !check_conflicts(context, append->table, parsed.output, error))
        return false;
    if (parsed.failure != NULL) {
        *error = *parsed.failure;
        return false;
    }
    if (!memory_budget_check(memory_budget_of(context), count * sizeof(NewRow), error))
        return false;
    const ParsedRows *rows = parsed.output;

    append->rows = (NewRows){.columns = table->columns,
                             .column_count = width,
                             .count = count,
                             .items = ARENA_ARRAY(context->arena, NewRow, count)};
    for (size_t i = 0; i < count; i++)
        append->rows.items[i] = (NewRow){NONE, &rows->values[i * width], &rows->cells[i * width]};
    return insert->row_ids.count == 0 ||
           deletes_reuse_row_ids(context, append->table, &insert->row_ids, &append->rows, error) ||
           error_under_key(error, "row_ids");
}

static bool apply_insert_rows(CommitContext *context, const InsertRows *insert, Error *error)
{
    Append append;

    return bind_rows(context, insert, &append, error) && append_check_and_apply(context, &append, error);
}

static bool bind_insert_rows(CommitContext *context, const Operation *operation, BoundOperation *bound, Error *error)
{
    Append *append = &bound->append;

    if (!bind_rows(context, &operation->insert_rows, append, error))
        return false;
    /* So that a later operation cannot give out the same ids again. */
    if (operation->insert_rows.row_ids.count > 0)
        *VECTOR_ADD(context->arena, &context_note_changed_table(context, &append->table->table)->rows) = append->rows;
    return true;
}

static bool lacks_row_ids(const Operation *operation)
{
    return operation->insert_rows.row_ids.count == 0;
}

DEFINE_OPERATION(insert_rows, apply_insert_rows, .level = LEVEL_WRITE, .adds_new_rows = lacks_row_ids,
                 .parse_values = parse_rows, .bind = bind_insert_rows);

/* ---- Writing the rows at the end of the commit, whose later operations may have changed the columns ---- */

static bool evolve_cells(Arena *arena, MemoryBudget budget, const NewRows *rows, size_t row, const Table *table,
                         const char **cells, Error *error)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *from = column_find_id(rows->columns, rows->column_count, table->columns[i].id);
        const Value *old = from == NULL ? NULL : &rows->items[row].values[from - rows->columns];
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
    const char **evolved = NULL;

    if (!same_layout && !evolve_rows(context, rows, now, &evolved, error))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        db_add_inlined_row(context->db, table->inlined_table, now, rows->items[i].row_id, context->next.id,
                           same_layout ? rows->items[i].cells : &evolved[i * now->column_count]);
    return true;
}
