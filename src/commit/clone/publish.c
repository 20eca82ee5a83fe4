/* publish_table */
#include "commit/operation.h"

static bool apply_publish_table(CommitContext *context, const PublishTable *request, Error *error)
{
    (void)context;
    (void)request;
    return error_set(error, ERROR_UNSUPPORTED, "publish_table is not built yet");
}

DEFINE_OPERATION(publish_table, apply_publish_table, .level = LEVEL_WRITE);
