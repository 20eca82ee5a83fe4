/* The committer's calls for a thread that has nothing to do until they are answered. Both set `done` themselves. */
#ifndef TARN_COMMIT_AWAIT_H
#define TARN_COMMIT_AWAIT_H

#include "tarn/commit/idempotency.h"

void committer_await_commit(Committer *committer, CommitSubmission *submission);
void committer_await_fence(Committer *committer, KeyLookup *lookup);

#endif
