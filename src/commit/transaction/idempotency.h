/* A batch's idempotency keys. tarn/commit/idempotency.h says whose a key is. */
#ifndef TARN_COMMIT_TRANSACTION_IDEMPOTENCY_H
#define TARN_COMMIT_TRANSACTION_IDEMPOTENCY_H

#include "batch.h"
#include "tarn/commit/idempotency.h"

/* Queues the reading of what is stored under the keys or, for an optimistic batch, a guard that nothing is. */
void idempotency_read_keys(WriterCache *cache, Batch *batch);
/* Then answers the resends, and sets aside the commits of a group that need idempotency_check_exclusive. */
void idempotency_classify(const WriterCache *cache, Batch *batch);
/* For an exclusive commit, once it has its result. Refuses it if an earlier commit with its key wrote one of the same
 * objects, or if a look-up was told meanwhile that the key has not landed. */
bool idempotency_check_exclusive(WriterCache *cache, const Batch *batch, Error *error);
/* Records that these look-ups have found nothing, in one transaction, and runs their `done`. */
void idempotency_fence_keys(WriterCache *cache, KeyLookup *first);

#endif
