/* What the two halves of a row search share: row_search.c runs the parts, and row_search_files.c adds a file to one. */
#ifndef TARN_COMMIT_CONFLICT_ROW_SEARCH_FILES_H
#define TARN_COMMIT_CONFLICT_ROW_SEARCH_FILES_H

#include "tarn/commit/row_search.h"

/* Whether the SELECT of a file gives this column. */
bool row_search_selects(const RowSearch *search, const Column *column);
/* Each SELECT is in parentheses. Between these two, write each column's expression and then its alias. */
Buffer *row_search_begin_select(RowSearch *search);
void row_search_write_alias(Buffer *sql, const Column *column);
void row_search_end_columns(Buffer *sql);

/* Puts the file in the open part's folder, and adds the SELECT of its live rows, unless it has none. */
bool row_search_stage_file(RowSearch *search, const PlannedFile *planned, bool must_match, Error *error);

#endif
