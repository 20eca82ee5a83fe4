/* The one table of routes. docs/openapi.json is tested against it. */
#include "handlers.h"
#include "tarn/api.h"
#include "tarn/http/error.h"

#define LAKE "/v1/lakes/{lake}"
#define AS_OF "snapshot snapshot_time timestamp tag"
#define PAGED "limit page_token"
#define READING                                                                                                        \
    "format create merge_schema ignore_extra_columns skip_bad_rows header skip_lines delimiter null_text date_format " \
    "timestamp_format decimal_separator encoding"

static const Route ROUTES[] = {
    {{"GET", "/healthz", ""}, NEEDS_NOTHING, .start = start_health},
    {{"GET", "/readyz", ""}, NEEDS_NOTHING, .blocking = get_readiness},
    {{"GET", "/metrics", ""}, NEEDS_LAST_KNOWN_IDENTITY, .start = start_metrics},
    {{"GET", "/openapi.json", ""}, NEEDS_NOTHING, .start = start_openapi},
    {{"GET", "/ui", ""}, NEEDS_NOTHING, .start = start_console},
    {{"GET", "/ui/{file}", ""}, NEEDS_NOTHING, .start = start_console},
    {{"GET", "/v1/lakes", PAGED}, NEEDS_IDENTITY, .blocking = get_lakes},
    {{"GET", LAKE, ""}, NEEDS_SOME_READ, .blocking = get_lake},
    {{"GET", LAKE "/snapshots", "table actions " AS_OF " " PAGED}, NEEDS_SOME_READ, .blocking = get_snapshots},
    {{"GET", LAKE "/snapshots/{id}", ""}, NEEDS_SOME_READ, .blocking = get_snapshot},
    {{"GET", LAKE "/schemas", "schema " AS_OF " " PAGED}, NEEDS_SOME_READ, .blocking = get_schemas},
    {{"GET", LAKE "/tables", "schema details " AS_OF " " PAGED}, NEEDS_SOME_READ, .blocking = get_tables},
    {{"GET", LAKE "/tables/{name}", "history check_iceberg " AS_OF}, NEEDS_SOME_READ, .blocking = get_table},
    {{"GET", LAKE "/tables/{name}/rows", "filter columns limit format " AS_OF},
     NEEDS_SOME_READ,
     .start = start_get_rows},
    {{"POST", LAKE "/tables/{name}/rows", READING " skip_loaded source message author"},
     NEEDS_SOME_WRITE,
     .start = start_post_rows,
     .takes_upload = true,
     .writes = true},
    {{"GET", LAKE "/tables/{name}/growth", AS_OF}, NEEDS_SOME_READ, .blocking = get_growth},
    {{"GET", LAKE "/counts", "table table_ids snapshots"}, NEEDS_SOME_READ, .blocking = get_counts},
    {{"GET", LAKE "/views", "schema " AS_OF " " PAGED}, NEEDS_SOME_READ, .blocking = get_views},
    {{"GET", LAKE "/views/{name}", AS_OF}, NEEDS_SOME_READ, .blocking = get_view},
    {{"GET", LAKE "/macros", "schema " AS_OF " " PAGED}, NEEDS_SOME_READ, .blocking = get_macros},
    {{"GET", LAKE "/tags", PAGED}, NEEDS_LAKE_READ, .blocking = get_tags},
    {{"POST", LAKE "/plan", ""}, NEEDS_SOME_READ, .start = start_plan},
    {{"POST", LAKE "/parse-filter", ""}, NEEDS_SOME_READ, .start = start_parse_filter},
    {{"POST", LAKE "/changes", ""}, NEEDS_SOME_READ, .start = start_changes},
    {{"POST", LAKE "/urls", ""}, NEEDS_SOME_READ, .blocking = sign_urls},
    {{"POST", LAKE "/credentials", ""}, NEEDS_SOME_READ, .blocking = make_credentials},
    {{"GET", LAKE "/consumers", "table table_id lag " PAGED}, NEEDS_SOME_READ, .blocking = get_consumers},
    {{"POST", LAKE "/consumers/{name}", ""}, NEEDS_SOME_READ, .blocking = move_consumer, .writes = true},
    {{"DELETE", LAKE "/consumers/{name}", "table table_id"},
     NEEDS_SOME_READ,
     .blocking = remove_consumer,
     .writes = true},
    {{"POST", LAKE "/commit", ""}, NEEDS_SOME_READ, .start = start_commit, .writes = true},
    {{"GET", LAKE "/commits/{key}", ""}, NEEDS_SOME_READ, .start = start_commit_lookup},
    {{"GET", LAKE "/commits/{key}/runs", ""}, NEEDS_SOME_READ, .blocking = get_commit_runs},
    {{"POST", LAKE "/jobs", ""}, NEEDS_SOME_READ, .start = start_job, .writes = true},
    {{"GET", LAKE "/jobs", "table " PAGED}, NEEDS_SOME_READ, .blocking = get_jobs},
    {{"GET", LAKE "/jobs/{id}", ""}, NEEDS_SOME_READ, .blocking = get_job},
    {{"DELETE", LAKE "/jobs/{id}", ""}, NEEDS_SOME_READ, .blocking = cancel_job, .writes = true},
    {{"POST", LAKE "/tasks", ""}, NEEDS_SOME_READ, .blocking = lease_tasks, .writes = true},
    {{"POST", LAKE "/tasks/{id}/renew", ""}, NEEDS_SOME_ADMIN, .blocking = renew_task, .writes = true},
    {{"POST", LAKE "/tasks/{id}/commit", ""}, NEEDS_SOME_ADMIN, .blocking = commit_task, .writes = true},
    {{"DELETE", LAKE "/tasks/{id}", ""}, NEEDS_SOME_ADMIN, .blocking = release_task, .writes = true},
    {{"POST", LAKE "/iceberg-exports", ""}, NEEDS_SOME_READ, .blocking = export_iceberg, .writes = true},
    {{"GET", LAKE "/whoami", ""}, NEEDS_SOME_READ, .blocking = get_caller},
    {{"GET", LAKE "/tokens", PAGED}, NEEDS_LAKE_ADMIN, .blocking = get_tokens},
    {{"POST", LAKE "/tokens", ""}, NEEDS_LAKE_ADMIN, .blocking = create_token, .writes = true},
    {{"DELETE", LAKE "/tokens/{name}", ""}, NEEDS_LAKE_ADMIN, .blocking = revoke_token, .writes = true},
    {{"GET", LAKE "/grants", "schema table " PAGED}, NEEDS_SOME_READ, .blocking = get_grants},
    {{"POST", LAKE "/grants", ""}, NEEDS_SOME_READ, .blocking = add_grant, .writes = true},
    {{"DELETE", LAKE "/grants/{id}", ""}, NEEDS_SOME_ADMIN, .blocking = remove_grant, .writes = true},
};

static int write_error(JsonWriter *out, const Error *error)
{
    http_write_error(out, error);
    return http_error_status(error->code);
}

const Protocol API_PROTOCOL = {
    .routes = ROUTES,
    .route_count = COUNT_OF(ROUTES),
    .routes_hint =
        "/openapi.json lists the routes; those of a lake are under /v1/lakes/{lake}, and the console is at /ui/",
    .lakes_hint = "GET /v1/lakes lists them",
    .write_error = write_error,
};
