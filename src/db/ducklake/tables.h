/* Reading the rows of a table's definition, for one table or for a page of them. */
#ifndef TARN_DB_DUCKLAKE_TABLES_H
#define TARN_DB_DUCKLAKE_TABLES_H

#include "db/pg/connection.h"

/* What row_add_column reads, and the order that a history needs. */
#define COLUMN_CELLS                                                                                                   \
    "begin_snapshot, end_snapshot, parent_column, column_order, column_id, coalesce(column_name, ''),"                 \
    " coalesce(column_type, ''), nulls_allowed, initial_default, default_value, default_value_type = 'expression'"
#define COLUMN_ORDER "parent_column NULLS FIRST, column_order, begin_snapshot"

void row_add_column(Arena *arena, const Row *row, TableHistory *history);
/* begin_snapshot, end_snapshot, the column's id or NULL for the table, and the text */
void row_add_comment(Arena *arena, const Row *row, TableHistory *history);

#endif
