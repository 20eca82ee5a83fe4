/*
 * Table-level statistics. DuckDB drops rows that lie outside these bounds, answers min() and max() with them, and reads
 * NULL bounds as "no values yet". So a column's row is kept only while it is exact, and deleted otherwise.
 */
#ifndef TARN_COMMIT_DATA_STATS_H
#define TARN_COMMIT_DATA_STATS_H

#include "commit/transaction/writer_cache.h"

/* Counts new rows, and returns the first of the row ids that they may use. */
int64_t stats_add_rows(WriterCache *cache, CachedTable *table, int64_t record_count, int64_t size_bytes);
/* Widen the bounds by a file's statistics, or by one row with a value for each column. */
void stats_cover_file(WriterCache *cache, CachedTable *table, const DataFile *file, const ColumnStats *stats,
                      size_t count);
void stats_cover_row(WriterCache *cache, CachedTable *table, const Value *values);

/*
 * DuckDB 1.5.5's rewrite computes the table's bounds anew from those of its files. A file such as this makes them NULL,
 * and its next insert then starts them from nothing. It leaves a column without a row alone.
 */
bool stats_would_blank_bounds(const ColumnStats *stats);

typedef struct {
    TableColumnStats row;
    RowChange kind;
} StatsChange;

typedef VECTOR(StatsChange) StatsChanges;

/* Makes `table->stats` include what the calls above have added, and gives the catalog's rows that must change. */
StatsChanges stats_end_edit(WriterCache *cache, CachedTable *table);
/* Does that and queues the table's changes, if it has any. */
void stats_write(WriterCache *cache, CachedTable *table);
/* A copy that shares no text with a file's statistics. */
ColumnStatsList stats_copy(Arena *arena, const ColumnStatsList *list);

#endif
