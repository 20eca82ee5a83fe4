/*
 * The arithmetic of counts. The requested snapshots, `ends`, cut a table's history into spans, and `counts` has one
 * item for each. Its deltas are first corrected, file by file, and then summed into totals. No I/O.
 */
#ifndef TARN_CATALOG_BROWSE_TOTALS_H
#define TARN_CATALOG_BROWSE_TOTALS_H

#include "tarn/db/counts.h"

/* The span of a row that `file` stamps with `snapshot`. It is `ends->count` for a row that comes after them all. */
size_t totals_span_of_row(const IdList *ends, const MultiSnapshotFile *file, int64_t snapshot);
/*
 * Moves a file's rows from the span in which it begins to their own. `rows_by_span` has one more item than `ends`, for
 * the rows that come after them all.
 */
void totals_spread_rows(const IdList *ends, const MultiSnapshotFile *file, const int64_t *rows_by_span,
                        TableCounts *counts);
/* Likewise for its bytes, in proportion to the rows. */
void totals_spread_size(const IdList *ends, const MultiSnapshotFile *file, const int64_t *rows_by_span,
                        TableCounts *counts);
/* For a file that could not be read: the spans to which its rows may belong are not exact. */
void totals_mark_inexact(const IdList *ends, const MultiSnapshotFile *file, TableCounts *counts);
/* Fills in the totals. Where the table does not exist they are zero. */
void totals_sum_deltas(const IdList *ends, const TableHistory *table, TableCounts *counts);

#endif
