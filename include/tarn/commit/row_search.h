/*
 * Having DuckDB find the first live rows that match a filter, among some files and inlined rows. They are put in a
 * temporary folder and searched a part at a time, in the order in which they were added. Everything here blocks.
 */
#ifndef TARN_COMMIT_ROW_SEARCH_H
#define TARN_COMMIT_ROW_SEARCH_H

#include "tarn/duckdb.h"
#include "tarn/plan.h"

/* For a search that is to give its rows, and expects to find them soon. */
typedef struct {
    ColumnList columns; /* of the search's table */
    size_t value_limit; /* in bytes, of the rows of one part */
    int64_t copy_limit; /* in bytes, of all that is copied from storage */
    /* Gets a value for each of `columns`, valid for the call only. One that fails stops the search. */
    bool (*take)(void *context, const Value *values, Error *error);
    void *context;
} RowSearchOutput;

/* What is searched in one run of DuckDB. */
typedef struct {
    Arena *arena; /* NULL between parts */
    DuckdbFolder folder;
    const char *program;
    Buffer variables, selects, rows;
    size_t file_count, longest_row;
    int64_t size_bytes;
    int64_t sure_matches;
    VECTOR(const Value *) kept_rows; /* for the output; DuckDB gives only the numbers of those that match */
} RowSearchPart;

/* Set the members down to `wanted`, and leave the rest zero. */
typedef struct {
    const Storage *storage;
    const DuckdbOptions *duckdb;
    const char *purpose; /* as for duckdb_find */
    const Table *table;
    const Filter *filter;
    int64_t snapshot;
    bool is_confined;              /* no link may be followed out of the table's folder */
    int64_t deadline;              /* on the monotonic clock; past it the search fails with `too_large` */
    const RowSearchOutput *output; /* NULL if the rows are only counted */
    int64_t wanted;                /* falls with each row that is found; add nothing once it is zero */

    RowSearchPart part;
    size_t parts_searched;
    int64_t copied_bytes;
    bool filter_failed; /* after DuckDB has failed: the rows can be read without the filter */
} RowSearch;

/* `must_match` says that the filter holds for each of the file's rows, so that its first ones may be enough. */
bool row_search_add_file(RowSearch *search, const PlannedFile *planned, bool must_match, Error *error);
/* `values` has one for each of the table's columns. With an output, flush between the files and the rows. */
bool row_search_add_row(RowSearch *search, const Value *values, Error *error);
/* Searches what has been added and not yet searched. */
bool row_search_flush(RowSearch *search, Error *error);
void row_search_free(RowSearch *search);
bool row_search_check_time(const RowSearch *search, Error *error);

#endif
