/* revert_snapshot */
#include "commit/operation.h"

static bool apply_revert_snapshot(CommitContext *context, const RevertSnapshot *request, Error *error)
{
    (void)context;
    (void)request;
    return error_set(error, ERROR_UNSUPPORTED, "revert_snapshot is not built yet");
}

DEFINE_OPERATION(revert_snapshot, apply_revert_snapshot, .level = LEVEL_WRITE);
