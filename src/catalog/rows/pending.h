/* A body of JSON or Arrow on its way to a commit. */
#ifndef TARN_CATALOG_ROWS_PENDING_H
#define TARN_CATALOG_ROWS_PENDING_H

#include "tarn/catalog/commit.h"
#include "tarn/rows.h"
#include "uploads.h"

typedef struct {
    const CatalogSession *session;
    PostedRows *posted;
    RowBody body;
    HeldRows held;
    CommitRequest request;
    CommitAnswer answer;
    WorkItem item;
} PendingRows;

/* A request that has the upload's note and key, and no operations yet. */
void pending_begin_request(PendingRows *pending);
/* Adds an operation on the upload's table, to be filled in. */
Operation *pending_add_operation(PendingRows *pending, OperationKind kind);
/* Reads the rows into `held`. `*fits` is false if there are more than that many, or they are too large. */
bool pending_hold_rows(PendingRows *pending, Arena *arena, const ColumnPlan *plan, size_t row_limit, bool *fits);
/* Sets the outcome's commit and its count of rows. */
void pending_note_result(PendingRows *pending, const CommitResult *result);

/* Adds the rows for the table as it really is, whatever that takes. Blocks. */
bool pending_add_rows(PendingRows *pending);

#endif
