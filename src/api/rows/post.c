/* POST tables/{name}/rows */
#include "api/handlers.h"

bool start_post_rows(Call *call)
{
    return error_set(&call->error, ERROR_UNSUPPORTED, "this route is not built yet");
}
