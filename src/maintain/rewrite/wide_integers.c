/* Choosing between DOUBLE and DECIMAL(38,0) for a column of 128-bit integers. */
#include "wide_integers.h"

#define DECIMAL_DIGITS 38
#define DECIMAL_END ((UInt128)UINT64_C(10000000000000000000) * UINT64_C(10000000000000000000))

static bool is_wide(Type type)
{
    return type.id == TYPE_INT128 || type.id == TYPE_UINT128;
}

static bool is_exact_double(UInt128 magnitude)
{
    while (magnitude >> 53 != 0 && (magnitude & 1) == 0)
        magnitude >>= 1;
    return magnitude >> 53 == 0;
}

void wide_integer_note_value(const Column *column, const Value *value, ExpectedLeaf *leaf)
{
    if (!is_wide(column->type) || value->is_null)
        return;
    UInt128 magnitude = column->type.id == TYPE_INT128 && value->integer < 0 ? -value->natural : value->natural;

    leaf->has_doubles |= magnitude >= DECIMAL_END;
    leaf->needs_decimal |= !is_exact_double(magnitude);
}

bool wide_integer_note_origin(const Column *column, const FieldOrigin *origin, ExpectedLeaf *leaf)
{
    if (origin->field == NULL) {
        ExpectedLeaf of_constant = {0};

        wide_integer_note_value(column, &origin->constant, &of_constant);
        wide_integer_note_value(column, &origin->constant, leaf);
        return !wide_integers_are_mixed(&of_constant, 1);
    }
    if (is_wide(column->type)) {
        TypeId stored = origin->field->type.id;

        leaf->has_doubles |= stored == TYPE_FLOAT64;
        leaf->needs_decimal |= stored == TYPE_DECIMAL || stored == TYPE_INT64 || stored == TYPE_UINT64;
    }
    return true;
}

bool wide_integers_are_mixed(const ExpectedLeaf *leaves, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (leaves[i].has_doubles && leaves[i].needs_decimal)
            return true;
    }
    return false;
}

static Column *copy_as_stored(Arena *arena, const Column *columns, size_t count, const ExpectedLeaf **leaf)
{
    Column *copies = ARENA_ARRAY(arena, Column, count);

    for (size_t i = 0; i < count; i++) {
        copies[i] = columns[i];
        copies[i].nullable = true;
        if (type_is_nested(columns[i].type))
            copies[i].children = copy_as_stored(arena, columns[i].children, columns[i].child_count, leaf);
        else if ((*leaf)++->needs_decimal)
            copies[i].type = (Type){.id = TYPE_DECIMAL, .precision = DECIMAL_DIGITS};
        else if (is_wide(columns[i].type))
            copies[i].type.precision = SQL_PRECISION_OF_DOUBLE;
    }
    return copies;
}

const Column *wide_integers_stored_columns(const Task *task)
{
    const ExpectedLeaf *leaf = task->leaves.items;

    return copy_as_stored(task->arena, task->columns, task->column_count, &leaf);
}
