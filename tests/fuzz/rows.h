/* What the targets for bodies of rows share: a body is read for a table that is made from it, and for a fixed one. */
#ifndef TARN_TESTS_FUZZ_ROWS_H
#define TARN_TESTS_FUZZ_ROWS_H

#include "fuzz.h"
#include "tarn/base/text.h"
#include "tarn/rows.h"
#include "tarn/value/json.h"

#define EXPANSION_LIMIT MEBIBYTE
#define FIXED_COLUMNS                                                                                                  \
    "struct(a int8, b float32, c decimal(9,2), d date, e varchar, f json, g uuid, h uint128, i time, j interval, "     \
    "k timestamptz, l int64[], m map(varchar, float64), s struct(a blob, b boolean))"

/* Writing a value reads all of it, and finds one that is outside its type. */
static bool check_row(void *context, const Value *values, Error *error)
{
    const RowReceiver *receiver = context;
    Buffer text = {0};

    (void)error;
    for (size_t i = 0; i < receiver->count; i++) {
        REQUIRE(values[i].is_null || receiver->columns[i].type.id != TYPE_VARCHAR || text_is_utf8(values[i].bytes),
                "column %s", receiver->columns[i].name);
        value_write_json(&(JsonWriter){.out = &text}, &receiver->columns[i], &values[i]);
    }
    buffer_free(&text);
    return true;
}

static BadRows read_for(Arena *arena, const RowBody *body, const Column *columns, size_t count)
{
    BadRows bad_rows = {0};
    Error error = {0};
    ColumnPlan plan;

    if (!accepted(rows_plan_columns(arena, body, columns, count, &plan, &error), &error))
        return bad_rows;
    RowReceiver receiver = {.columns = plan.columns, .count = plan.count, .sink = check_row, .context = &receiver};

    accepted(rows_read(arena, body, &receiver, &bad_rows, &error), &error);
    VECTOR_EACH (row, &bad_rows)
        REQUIRE(row->line >= 1 && row->row != NULL && row->message[0] != '\0', "a bad row is not explained");
    return bad_rows;
}

/* Returns the rows that the table made from the body refuses. */
static BadRows read_body(Arena *arena, RowFormat format, Bytes input)
{
    LoadOptions options = {.format = format, .ignore_extra_columns = true, .skip_bad_rows = true};
    RowBody body = {.bytes = input, .options = &options, .expansion_limit = EXPANSION_LIMIT};
    Column table = {0};
    Error error;

    REQUIRE(type_parse(arena, FIXED_COLUMNS, &table, &error), "%s", error.message);
    (void)read_for(arena, &body, table.children, table.child_count);
    options = (LoadOptions){.format = format, .create = true, .merge_schema = true, .skip_bad_rows = true};
    (void)read_for(arena, &body, table.children, table.child_count);
    return read_for(arena, &body, NULL, 0);
}

#endif
