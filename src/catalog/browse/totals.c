/* Correcting the deltas of a table's counts, and summing them. */
#include "totals.h"

static size_t span_of(const IdList *ends, int64_t snapshot)
{
    return ids_lower_bound(ends->items, ends->count, snapshot);
}

size_t totals_span_of_row(const IdList *ends, const MultiSnapshotFile *file, int64_t snapshot)
{
    int64_t latest = file->partial_max == NONE ? FOREVER : file->partial_max;

    return span_of(ends, MAX_OF(file->begin, MIN_OF(snapshot, latest)));
}

void totals_spread_rows(const IdList *ends, const MultiSnapshotFile *file, const int64_t *rows_by_span,
                        TableCounts *counts)
{
    size_t first = span_of(ends, file->begin);
    int64_t later_rows = 0;

    for (size_t span = first + 1; span <= ends->count; span++)
        later_rows += rows_by_span[span];
    for (size_t span = first; span < ends->count; span++) {
        CountsDelta *delta = &counts[span].delta;
        int64_t *rows = file->is_delete_file ? &delta->rows_removed : &delta->rows_added;

        *rows = counts_add(*rows, span == first ? -later_rows : rows_by_span[span]);
    }
}

void totals_spread_size(const IdList *ends, const MultiSnapshotFile *file, const int64_t *rows_by_span,
                        TableCounts *counts)
{
    size_t first = span_of(ends, file->begin);
    int64_t later_rows = 0;
    int64_t moved = 0;

    /* Each share is the difference of two rounded sums, so that small ones do not vanish. */
    for (size_t span = first + 1; span <= ends->count; span++) {
        if (rows_by_span[span] == 0)
            continue;
        later_rows += rows_by_span[span];
        int64_t share = (int64_t)((__int128_t)file->size_bytes * later_rows / file->row_count) - moved;

        moved += share;
        if (span < ends->count)
            counts[span].delta.size_bytes = counts_add(counts[span].delta.size_bytes, share);
    }
    if (first < ends->count)
        counts[first].delta.size_bytes = counts_add(counts[first].delta.size_bytes, -moved);
}

void totals_mark_inexact(const IdList *ends, const MultiSnapshotFile *file, TableCounts *counts)
{
    size_t last = totals_span_of_row(ends, file, FOREVER);

    for (size_t span = span_of(ends, file->begin); span <= last && span < ends->count; span++)
        counts[span].is_exact = false;
}

static void add_delta(TableCounts *total, const CountsDelta *delta)
{
    total->rows = counts_add(total->rows, counts_add(delta->rows_added, -delta->rows_removed));
    total->files += delta->files_added - delta->files_removed;
    total->size_bytes = counts_add(total->size_bytes, delta->size_bytes);
    total->inlined_rows += delta->inlined_rows;
    total->inlined_deletes += delta->inlined_deletes;
}

void totals_sum_deltas(const IdList *ends, const TableHistory *table, TableCounts *counts)
{
    TableCounts total = {0};
    bool existed = false;

    for (size_t span = 0; span < ends->count; span++) {
        TableCounts *now = &counts[span];
        bool exists = history_version_at(table, ends->items[span]) != NULL;

        total.delta = now->delta;
        total.is_exact = now->is_exact;
        add_delta(&total, &now->delta);
        *now = exists ? total : (TableCounts){.is_exact = true};
        /* Inlined rows neither end with a drop nor begin again with a restore, so there the totals give the delta. */
        if (span > 0 && exists != existed)
            now->delta = (CountsDelta){.rows_added = now->rows,
                                       .rows_removed = counts[span - 1].rows,
                                       .files_added = now->files,
                                       .files_removed = counts[span - 1].files};
        existed = exists;
    }
}
