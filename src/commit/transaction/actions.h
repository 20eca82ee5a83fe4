/* Recording, for the history, what a commit did to its tables where DuckLake's log cannot tell. */
#ifndef TARN_COMMIT_TRANSACTION_ACTIONS_H
#define TARN_COMMIT_TRANSACTION_ACTIONS_H

#include "context.h"

/* For a commit that has made a snapshot. Plain inserts, deletes and updates need no record. */
void actions_record(CommitContext *context);

#endif
