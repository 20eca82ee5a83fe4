/* Giving rows that have been read already to insert_rows. */
#include <string.h>

#include "tarn/base/text.h"
#include "tarn/rows.h"
#include "tarn/value/convert.h"

typedef struct {
    const Column *column; /* the one that the value was read for; NULL once an earlier row has compared it */
    const Value *value;
} HeldCell;

void held_rows_add(Arena *arena, HeldRows *held, const Value *values)
{
    Value *copies = ARENA_ARRAY(arena, Value, held->column_count);

    for (size_t i = 0; i < held->column_count; i++)
        copies[i] = value_copy(arena, &held->columns[i], &values[i]);
    *VECTOR_ADD(arena, &held->rows) = copies;
}

bool column_reads_alike(const Column *a, const Column *b)
{
    return columns_same_layout(a, 1, b, 1) && a->nullable == b->nullable &&
           text_equal(a->default_value, b->default_value) && a->default_is_expression == b->default_is_expression;
}

static bool take_cell(Arena *arena, const Column *column, void *input, Value *value, Error *error)
{
    const HeldCell *cell = input;

    (void)arena;
    if (cell->column != NULL && !column_reads_alike(cell->column, column))
        return error_set(error, ERROR_CONFLICT, "it has changed since the rows were read");
    *value = *cell->value;
    if (!type_is_nested(column->type) || value_check_inlinable(column, value, error))
        return true;
    error->code = ERROR_UNSUPPORTED;
    return false;
}

static size_t estimate_size(const Column *column, void *input, size_t limit)
{
    const HeldCell *cell = input;

    (void)limit;
    /* The table's column says what the value is only once the two have been compared. */
    return !cell->value->is_null && type_holds_bytes((cell->column != NULL ? cell->column : column)->type)
               ? cell->value->bytes.size
               : 0;
}

static bool read_row(Arena *arena, void *input, size_t row, InputRecord *record, Error *error)
{
    static const InputFormat FORMAT = {take_cell, estimate_size};
    const HeldRows *held = input;

    (void)error;
    for (size_t i = record->fields.count; i < held->column_count; i++)
        VECTOR_ADD(arena, &record->fields)->value = (InputValue){&FORMAT, ARENA_NEW(arena, HeldCell)};
    for (size_t i = 0; i < held->column_count; i++)
        *(HeldCell *)record->fields.items[i].value.input =
            (HeldCell){row == 0 ? &held->columns[i] : NULL, &held->rows.items[row][i]};
    return true;
}

InputRows held_rows_input(const HeldRows *held)
{
    return (InputRows){held->rows.count, read_row, (void *)held};
}
