/* clone_table */
#include "commit/operation.h"

static bool apply_clone_table(CommitContext *context, const CloneTable *request, Error *error)
{
    (void)context;
    (void)request;
    return error_set(error, ERROR_UNSUPPORTED, "clone_table is not built yet");
}

DEFINE_OPERATION(clone_table, apply_clone_table, .level = LEVEL_WRITE);
