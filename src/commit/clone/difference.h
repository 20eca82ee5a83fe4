/* What a publish must do to the original so that it has the rows of its clone. */
#ifndef TARN_COMMIT_CLONE_DIFFERENCE_H
#define TARN_COMMIT_CLONE_DIFFERENCE_H

#include "transfer.h"

/*
 * The clone is the plan's source. Both contents have only what is live, and the original has the rows that the clone
 * had at `clone_snapshot`. Blocks.
 */
bool difference_plan(TransferPlan *plan, const TableContents *original, int64_t clone_snapshot, Error *error);

#endif
