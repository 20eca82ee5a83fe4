/*
 * Reading a body of NDJSON, JSON or Arrow as rows of a table. A body is read once to find the columns that it needs, if
 * it may create or change its table, and once for its rows. src/rows/README.md has the design.
 */
#ifndef TARN_ROWS_H
#define TARN_ROWS_H

#include "tarn/duckdb.h"
#include "tarn/lake/load.h"

typedef struct {
    Bytes bytes;
    bool is_mapped; /* from a file, so the pages that have been read can be given back */
    const LoadOptions *options;
    size_t expansion_limit; /* on what its buffers unpack to and its values add up to */
    /* For defaults that only DuckDB can work out. Without them nothing blocks, and such a default is a failure. */
    const DuckdbOptions *duckdb;
    const Storage *storage;
    /*
     * NULL, or for JSON that is still arriving: waits until more than `*size` of the bytes may be read, and sets that.
     * At the end it leaves it as it is. False stops the reading.
     */
    bool (*await_more)(void *context, size_t *size);
    void *context;
} RowBody;

/* ---- Columns ---- */

typedef struct {
    const char *path; /* as a commit names it */
    Column *column;
    bool is_new; /* and otherwise wider */
} ColumnChange;

typedef struct {
    Column *columns; /* all that the table is to have; the ids of new ones are NONE */
    size_t count;
    VECTOR(ColumnChange) changes; /* each points among those */
} ColumnPlan;

/* `columns` are the table's, or none for a new table. They change only as far as the body's options allow. */
bool rows_plan_columns(Arena *arena, const RowBody *body, const Column *columns, size_t count, ColumnPlan *plan,
                       Error *error);
/* Gives the new columns and fields their ids. */
void column_plan_number(ColumnPlan *plan, int64_t first_id);

/* ---- Rows ---- */

/* Gets a value for each column, valid for the call only. One that fails stops the reading. */
typedef bool RowSink(void *context, const Value *values, Error *error);

typedef struct {
    const Column *columns;
    size_t count;
    RowSink *sink;
    void *context;
} RowReceiver;

/* Fails at the first bad row, unless the options skip those: then they go to `bad_rows`, up to a limit. */
bool rows_read(Arena *arena, const RowBody *body, const RowReceiver *receiver, BadRows *bad_rows, Error *error);

/* Whether a body gives both the same values, under the same ids. */
bool column_reads_alike(const Column *a, const Column *b);

/* Rows that are kept in memory, to be inlined. */
typedef struct {
    const Column *columns;
    size_t column_count;
    VECTOR(const Value *) rows;
} HeldRows;

void held_rows_add(Arena *arena, HeldRows *held, const Value *values);
/*
 * For insert_rows, which then fails unless the table has the columns that they were read for, and with `unsupported`
 * if a value cannot be inlined.
 */
InputRows held_rows_input(const HeldRows *held);

#endif
