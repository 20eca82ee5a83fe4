/* Finding what one snapshot did to a table's rows, and where those rows are now. */
#ifndef TARN_COMMIT_CLONE_REVERSAL_H
#define TARN_COMMIT_CLONE_REVERSAL_H

#include "transfer.h"

/* The plan's source is the table as it is now, with all that it has had since `before`. */
typedef struct {
    Snapshot snapshot;
    bool has_deletes;
    Snapshot before; /* the one before it, if it may have deleted rows */
    TableLog since;
    bool may_be_overwritten; /* an Iceberg client may have replaced rows since */
} RevertedSnapshot;

/* Fails with `conflict` unless the snapshot can be taken back exactly. Blocks. */
bool reversal_plan(TransferPlan *plan, const RevertedSnapshot *reverted, Error *error);

#endif
