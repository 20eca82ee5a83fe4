/* Columns for the tests of the duckdb module. */
#ifndef TARN_TESTS_DUCKDB_COLUMNS_H
#define TARN_TESTS_DUCKDB_COLUMNS_H

#include "tarn/duckdb/columns.h"
#include "unit/unit.h"

static inline void number_fields(Column *column, int64_t *next_id)
{
    column->id = (*next_id)++;
    for (size_t i = 0; i < column->child_count; i++)
        number_fields(&column->children[i], next_id);
}

/* Its ids count from 1, depth first. */
static inline Column *column_of(const char *name, const char *type)
{
    Column *column = ARENA_NEW(arena, Column);
    Error error;

    column->name = name;
    ck_assert_msg(type_parse(arena, type, column, &error), "%s", error.message);
    number_fields(column, &(int64_t){1});
    return column;
}

#endif
