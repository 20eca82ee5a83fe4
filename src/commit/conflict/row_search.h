/*
 * Asking DuckDB whether any of some files and inlined rows has a live row that matches a filter. They are copied to a
 * temporary folder and searched a part at a time, until one matches. Everything here blocks.
 */
#ifndef TARN_COMMIT_CONFLICT_ROW_SEARCH_H
#define TARN_COMMIT_CONFLICT_ROW_SEARCH_H

#include "commit/transaction/writer_cache.h"

/* Set the members above `found`, and leave the rest zero. */
typedef struct {
    const WriterCache *cache;
    const Table *table;
    const Filter *filter;
    int64_t snapshot;
    bool is_confined; /* no link may be followed out of the table's folder */
    int64_t deadline; /* on the monotonic clock; past it the search fails with `too_large` */

    bool found;

    /* The part that is being gathered. `arena` is NULL between parts. */
    Arena *arena;
    DuckdbFolder folder;
    const char *program;
    Buffer selects, rows;
    size_t file_count, longest_row;
    int64_t size_bytes;
} RowSearch;

bool row_search_add_file(RowSearch *search, const PlannedFile *planned, Error *error);
/* `values` has one for each of the table's columns. */
bool row_search_add_row(RowSearch *search, const Value *values, Error *error);
/* Searches what has been added and not yet searched. */
bool row_search_flush(RowSearch *search, Error *error);
void row_search_free(RowSearch *search);
bool row_search_check_time(const RowSearch *search, Error *error);

#endif
