/* The one table of routes. docs/openapi.json is tested against it. */
#include "handlers.h"

#define LAKE "/v1/lakes/{lake}"
#define AS_OF "snapshot timestamp tag"
#define PAGED "limit page_token"

const Route ROUTES[] = {
    {"GET", "/healthz", "", .start = start_health},
    {"GET", "/readyz", "", .read = read_readiness},
    {"GET", "/metrics", "", .start = start_metrics},
    {"GET", "/openapi.json", "", .start = start_openapi},
    {"GET", "/v1/lakes", PAGED, .read = read_lakes},
    {"GET", LAKE, "", .read = read_lake},
    {"GET", LAKE "/snapshots", "table " AS_OF " " PAGED, .read = read_snapshots},
    {"GET", LAKE "/snapshots/{id}", "", .read = read_snapshot},
    {"GET", LAKE "/schemas", "schema " AS_OF " " PAGED, .read = read_schemas},
    {"GET", LAKE "/tables", "schema " AS_OF " " PAGED, .read = read_tables},
    {"GET", LAKE "/tables/{name}", AS_OF, .read = read_table},
    {"GET", LAKE "/views", "schema " AS_OF " " PAGED, .read = read_views},
    {"GET", LAKE "/views/{name}", AS_OF, .read = read_view},
    {"GET", LAKE "/macros", "schema " AS_OF " " PAGED, .read = read_macros},
    {"GET", LAKE "/tags", PAGED, .read = read_tags},
    {"POST", LAKE "/plan", "", .start = start_plan},
    {"POST", LAKE "/changes", "", .start = start_changes},
    {"GET", LAKE "/consumers", "table table_id " PAGED, .read = read_consumers},
    {"POST", LAKE "/consumers/{name}", "", .start = start_consumer_change, .writes = true},
    {"DELETE", LAKE "/consumers/{name}", "table table_id", .start = start_consumer_change, .writes = true},
    {"POST", LAKE "/commit", "", .start = start_commit, .writes = true},
    {"GET", LAKE "/commits/{key}", "", .read = read_commit},
};

const size_t ROUTE_COUNT = COUNT_OF(ROUTES);

void api_list_routes(Buffer *out)
{
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        buffer_printf(out, "%s %s\n", ROUTES[i].method, ROUTES[i].path);
}
