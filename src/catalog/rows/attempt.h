/* What one attempt to add a body's rows finds out before it reads them: the table, and what it is to become. */
#ifndef TARN_CATALOG_ROWS_ATTEMPT_H
#define TARN_CATALOG_ROWS_ATTEMPT_H

#include "destination.h"
#include "pending.h"
#include "tarn/rows/files.h"

typedef struct {
    Arena *arena;
    Destination destination;
    LoadedFiles source;
    bool is_loaded; /* the table remembers that source, and the request skips such a one */
    ColumnPlan plan;
    Table table;        /* with the plan's columns */
    const char *folder; /* of its files */
    const char *uuid;   /* NULL, or that of a new table whose folder is named after it */
    size_t inlined_row_limit;
} RowsAttempt;

/* Finds the destination, and whether it has the source. Blocks. */
bool attempt_find_table(const PendingRows *pending, RowsAttempt *attempt);
/* Sets the rest, which may take a pass over the body. Blocks. */
bool attempt_plan(const PendingRows *pending, RowsAttempt *attempt);
bool attempt_changes_definition(const RowsAttempt *attempt);
/* Whether another writer has done what could make the earlier attempt's commit fail. */
bool attempt_finds_change(const RowsAttempt *earlier, const RowsAttempt *later);
/* Whether the later one would write the same files. */
bool attempt_can_keep_files(const RowsAttempt *earlier, const RowsAttempt *later);
/* Needs only its destination, table and folder. `written` is as for rows_write_files. Blocks. */
bool attempt_write_files(const LakeHandle *lake, const RowsAttempt *attempt, const RowBody *body, WrittenRows *written,
                         BadRows *bad_rows, Error *error);
/* Begins the request with the operations that come before the rows. */
void attempt_begin_request(PendingRows *pending, const RowsAttempt *attempt);

#endif
