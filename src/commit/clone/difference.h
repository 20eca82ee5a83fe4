/* What a publish must do to the original so that it has the rows of its clone. */
#ifndef TARN_COMMIT_CLONE_DIFFERENCE_H
#define TARN_COMMIT_CLONE_DIFFERENCE_H

#include "transfer.h"

/*
 * The clone is the plan's source. Both contents have only what is live, and the original has the rows that the clone
 * had at the base. Blocks.
 */
bool difference_plan(TransferPlan *plan, const TableContents *original, const CloneBase *base, Error *error);

#endif
