/*
 * A commit with a receipt is one run of a job. Another run has another body, so the two are compared by their targets:
 * texts such as "table main.trips", "table_id 5", "tag v1" or "lake". Tarn derives them from operations that it has
 * authorized, so a caller cannot use up a key for an object that it may not write.
 */
#ifndef TARN_LAKE_COMMIT_TARGETS_H
#define TARN_LAKE_COMMIT_TARGETS_H

#include "tarn/lake/commit/request.h"

/* What a commit has written, sorted and distinct. A table is there by its name and by its id. */
TextList commit_list_targets(Arena *arena, const CommitRequest *request, const CommitResult *result);
/* Whether a request would write one of these. An operation with a table_id goes by that, and not by the name. */
bool commit_shares_target(Arena *arena, const CommitRequest *request, const TextList *targets);

#endif
