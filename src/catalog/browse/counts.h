/* Counting one table, for a call that has chosen the snapshots itself. */
#ifndef TARN_CATALOG_BROWSE_COUNTS_H
#define TARN_CATALOG_BROWSE_COUNTS_H

#include "catalog/lake.h"
#include "tarn/db/counts.h"

/* Fills one of `counts` for each span. The bytes of a file are shared among the snapshots of its rows. */
bool counts_trace_table(const CatalogSession *session, const ReadTransaction *transaction, const SnapshotSpans *spans,
                        int64_t table_id, TableCounts *counts, Error *error);

#endif
