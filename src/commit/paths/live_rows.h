/* Finding out whether a table still has rows with certain ids, wherever flushes, merges and updates have put them. */
#ifndef TARN_COMMIT_PATHS_LIVE_ROWS_H
#define TARN_COMMIT_PATHS_LIVE_ROWS_H

#include "commit/delete/file_deletes.h"
#include "tarn/db/registrations.h"

typedef struct {
    const Table *table;
    RowIdRanges ranges;
    int64_t first_file_id; /* no earlier file can hold them */
} LiveRowSearch;

/* Sets `*row_id` to that of a live row, or else to NONE. It uses storage tasks, so NONE may be provisional. */
bool live_rows_find(CommitContext *context, const LiveRowSearch *search, int64_t *row_id, Error *error);

/* The index of the range that has the id, or NONE. */
int64_t row_id_ranges_find(const RowIdRanges *ranges, int64_t row_id);
/* The lowest id of `ids` that is in the ranges, or NONE. */
int64_t row_id_ranges_first_in(const RowIdRanges *ranges, IdRange ids);
/* From the footer. Both outputs are left alone if the file has no column of ids. */
bool row_ids_read_bounds(Arena *arena, const StoredParquet *stored, bool *has_column, IdRange *bounds, Error *error);

#endif
