/* A table's rows and files at several snapshots, and what moved between them. */
#ifndef TARN_MAINTAIN_COUNTS_H
#define TARN_MAINTAIN_COUNTS_H

#include "tarn/db/counts.h"
#include "tarn/storage.h"

typedef struct {
    int64_t rows, files, size_bytes, inlined_rows, inlined_deletes;
    Movement movement; /* since the snapshot before it in the list */
    bool is_exact;     /* false if rows of a file that was not read may be counted too early */
} Counts;

/* What one request has used of its allowance for reading files. Start the counts at zero. */
typedef struct {
    const Storage *storage;
    int64_t began; /* on the monotonic clock */
    int64_t files_read, rows_read;
} Allowance;

/* Makes one Counts for each span. `db` is in a read transaction. Blocks on storage. */
bool counts_of_table(Allowance *allowance, DbConnection *db, Arena *arena, const TableHistory *table,
                     const Spans *spans, Counts **counts, Error *error);

#endif
