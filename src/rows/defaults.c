/* An expression may give each row another value, so DuckDB works it out for many rows at once, in growing batches. */
#include "defaults.h"

#include <string.h>

#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/duckdb/columns.h"
#include "tarn/lake/commit/sql_text.h"
#include "tarn/value/defaults.h"

#define FIRST_BATCH_ROWS 1024
#define BATCH_GROWTH 16
/* A batch stops growing at about this size. */
#define BATCH_SIZE (8 * MEBIBYTE)
#define BATCH_SIZE_LIMIT (64 * MEBIBYTE)
#define TIMEOUT_SECONDS 60
#define RESULT_NAME "defaults.csv"

typedef struct {
    bool is_classified;
    DefaultKind kind;
    bool is_fixed; /* every row gets `value` */
    Value value;
    Arena *batch; /* NULL until DuckDB has run */
    Bytes unread; /* a line for each row: an x and its text in hexadecimal, or an n for NULL */
    size_t next_batch_rows;
} ColumnDefaults;

struct Defaults {
    Arena *arena;
    const RowBody *body;
    const Column *columns;
    size_t count;
    int64_t now;
    ColumnDefaults *items;
};

Defaults *defaults_new(Arena *arena, const RowBody *body, const Column *columns, size_t count)
{
    Defaults *defaults = ARENA_NEW(arena, Defaults);

    *defaults =
        (Defaults){.arena = arena, .body = body, .columns = columns, .count = count, .now = clock_wall_micros()};
    return defaults;
}

void defaults_free(Defaults *defaults)
{
    for (size_t i = 0; defaults->items != NULL && i < defaults->count; i++)
        arena_free(defaults->items[i].batch);
}

static const char *batch_sql(const DuckdbFolder *folder, const Column *column, const char *expression, size_t rows)
{
    Buffer sql = {0};

    buffer_printf(&sql, "COPY (SELECT coalesce('x' || hex(CAST(CAST((%s\n) AS ", expression);
    sql_write_type(&sql, column);
    buffer_printf(&sql, ") AS VARCHAR)), 'n') FROM range(%zu)) TO ", rows);
    buffer_add_quoted(&sql, duckdb_file_path(folder, RESULT_NAME), '\'');
    buffer_add_text(&sql, " (HEADER false);\n");
    return buffer_finish(&sql, folder->arena);
}

static bool run_batch(const RowBody *body, const Column *column, ColumnDefaults *state, Error *error)
{
    DuckdbScript script = {.timeout_seconds = TIMEOUT_SECONDS};
    size_t rows = MAX_OF(state->next_batch_rows, FIRST_BATCH_ROWS);
    const char *expression;
    DuckdbFolder folder;

    if (body->duckdb == NULL || !sql_can_write_type(column))
        return error_set(error, ERROR_UNSUPPORTED, "Tarn cannot work it out");
    arena_free(state->batch);
    state->batch = arena_new();
    if (!sql_check(state->batch, column->default_value, SQL_EXPRESSION, &expression, error) ||
        !duckdb_find(body->duckdb, state->batch, "such defaults", &script.program, error) ||
        !duckdb_open_folder(body->duckdb, body->storage, state->batch, &folder, error))
        return false;
    script.sql = bytes_of(batch_sql(&folder, column, expression, rows));
    bool ran = duckdb_execute(&folder, &script, error) &&
               duckdb_read_file(&folder, RESULT_NAME, BATCH_SIZE_LIMIT, &state->unread, error);

    duckdb_close_folder(&folder);
    if (ran)
        state->next_batch_rows = MIN_OF(rows * BATCH_GROWTH, BATCH_SIZE / (state->unread.size / rows + 1));
    else if (text_starts_with(error->message, "DuckDB failed"))
        error->code = ERROR_UNSUPPORTED;
    return ran;
}

static bool take_from_batch(Arena *scratch, const Column *column, Bytes *unread, Value *value, Error *error)
{
    const char *end = unread->size == 0 ? NULL : memchr(unread->data, '\n', unread->size);
    Value text;

    if (end == NULL || end == unread->data)
        return error_set(error, ERROR_UNSUPPORTED, "it does not give one value for each row");
    Bytes line = {unread->data, (size_t)(end - unread->data)};

    *unread = (Bytes){end + 1, unread->size - line.size - 1};
    *value = (Value){.is_null = true};
    if (line.data[0] != 'x')
        return true;
    if (!value_parse(scratch, (Type){.id = TYPE_BLOB}, TEXT_API, (Bytes){line.data + 1, line.size - 1}, &text, error))
        return false;
    return type_is_nested(column->type) ? value_parse_cell(scratch, column, text.bytes, value, error)
                                        : value_parse(scratch, column->type, TEXT_DUCKDB, text.bytes, value, error);
}

static bool ask_duckdb(const Defaults *defaults, Arena *scratch, size_t position, Value *value, Error *error)
{
    const Column *column = &defaults->columns[position];
    ColumnDefaults *state = &defaults->items[position];

    if ((state->unread.size > 0 || run_batch(defaults->body, column, state, error)) &&
        take_from_batch(scratch, column, &state->unread, value, error))
        return true;
    if (error->hint[0] == '\0')
        error_fill_hint(error, "give the column a value");
    return error_context(error, "column %.200s defaults to %.200s", column->name, column->default_value);
}

bool defaults_make(Defaults *defaults, Arena *scratch, size_t column, Value *value, Error *error)
{
    const Column *definition = &defaults->columns[column];

    if (defaults->items == NULL)
        defaults->items = ARENA_ARRAY(defaults->arena, ColumnDefaults, defaults->count);
    ColumnDefaults *state = &defaults->items[column];

    if (!state->is_classified) {
        state->is_classified = true;
        state->kind = default_classify(definition);
        state->is_fixed = state->kind == DEFAULT_CONSTANT || state->kind == DEFAULT_NOW || state->kind == DEFAULT_TODAY;
        if (state->is_fixed &&
            !default_make_value(defaults->arena, definition, state->kind, defaults->now, &state->value, error))
            return false;
    }
    *value = state->value;
    if (state->kind == DEFAULT_OTHER_SQL)
        return ask_duckdb(defaults, scratch, column, value, error);
    return state->is_fixed || default_make_value(scratch, definition, state->kind, defaults->now, value, error);
}
