/* DuckLake's log has no entry for a clone, a publish, a revert or a restore, so these say in words what they did. */
#ifndef TARN_COMMIT_CLONE_SUMMARY_H
#define TARN_COMMIT_CLONE_SUMMARY_H

#include "commit/transaction/context.h"

/* Name no table but the one that is changed, since readers of that one may not know of others. */
void context_summarize(CommitContext *context, const char *sentence);

#endif
