/* A batch's idempotency keys. tarn/commit/keys.h says whose a key is. */
#ifndef TARN_COMMIT_BATCH_KEYS_H
#define TARN_COMMIT_BATCH_KEYS_H

#include "batch.h"
#include "tarn/commit/keys.h"

/* Queues the reading of what is stored under the keys or, for a presumed batch, a guard that nothing is. */
void keys_read(Workspace *workspace, Batch *batch);
/* Then answers the resends, and sets aside the commits of a group that need keys_check_alone. */
void keys_judge(const Workspace *workspace, Batch *batch);
/* For a commit on its own, once it has its reply: refuses it if it is another's too, or was said not to have landed. */
bool keys_check_alone(Workspace *workspace, const Batch *batch, Error *error);
/* Records that these look-ups have found nothing, in one transaction, and runs their `done`. */
void keys_settle(Workspace *workspace, KeyLookup *first);

#endif
