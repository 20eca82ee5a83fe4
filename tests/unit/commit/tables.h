/* Tables for the tests of the commit module. */
#ifndef TARN_TESTS_COMMIT_TABLES_H
#define TARN_TESTS_COMMIT_TABLES_H

#include "unit/unit.h"

#include "tarn/lake/table.h"

/* The table main.t, made in snapshot 1, without columns. */
static inline TableHistory *new_history(void)
{
    TableHistory *history = ARENA_NEW(arena, TableHistory);

    history->id = 7;
    *VECTOR_ADD(arena, &history->versions) = (TableVersion){.life = {1, FOREVER}, .name = "t", .text = "main.t"};
    return history;
}

/* The pointer lasts until the next call. */
static inline Column *add_column(TableHistory *history, int64_t id, const char *name, const char *type, Lifetime life)
{
    ColumnVersion *version = VECTOR_ADD(arena, &history->columns);

    *version = (ColumnVersion){
        .life = life,
        .parent = NONE,
        .order = id,
        .column = {.id = id, .name = name, .type = type_from_catalog(type), .type_name = type, .nullable = true}};
    return &version->column;
}

static inline const Table *table_at(const TableHistory *history, int64_t snapshot)
{
    Table *table = ARENA_NEW(arena, Table);

    ck_assert(history_table_at(arena, history, snapshot, table));
    return table;
}

#endif
