/* The state that all requests of the protocol share. */
#include <stdlib.h>

#include "api/call/call.h"

Api *api_new(Catalog *catalog, const ApiOptions *options)
{
    Api *api = memory_alloc(sizeof(Api));

    api->catalog = catalog;
    api->options = options;
    api->parser_memory.limit = 2 * options->parser_memory_limit;
    api->route_metrics = memory_alloc((ROUTE_COUNT + 1) * sizeof(RouteMetrics));
    return api;
}

void api_free(Api *api)
{
    free(api->route_metrics);
    free(api);
}
