/* The one table of routes. docs/openapi.json is tested against it. */
#include "handlers.h"

#define LAKE "/v1/lakes/{lake}"

const Route ROUTES[] = {
    {"POST", LAKE "/plan", "", .start = start_plan},
    {"POST", LAKE "/commit", "", .start = start_commit, .writes = true},
    {"GET", LAKE "/commits/{key}", "", .read = read_commit},
};

const size_t ROUTE_COUNT = COUNT_OF(ROUTES);

void api_list_routes(Buffer *out)
{
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        buffer_printf(out, "%s %s\n", ROUTES[i].method, ROUTES[i].path);
}
