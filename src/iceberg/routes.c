/* The routes of the Iceberg protocol that Tarn serves. A GET also answers HEAD. */
#include "handlers.h"
#include "tarn/iceberg.h"

#define NAMESPACE ICEBERG_LAKE "/namespaces/{namespace}"
#define TABLE NAMESPACE "/tables/{table}"
#define VIEW NAMESPACE "/views/{view}"

static const Route ROUTES[] = {
    {{"GET", ICEBERG_ROOT "/v1/config", ""}, NEEDS_IDENTITY, .blocking = iceberg_get_config},
    {{"GET", ICEBERG_LAKE "/namespaces", ""}, NEEDS_SOME_READ, .blocking = iceberg_list_namespaces},
    {{"GET", NAMESPACE, ""}, NEEDS_SOME_READ, .start = iceberg_get_namespace},
    {{"POST", ICEBERG_LAKE "/namespaces", ""}, NEEDS_SOME_READ, .start = iceberg_create_namespace, .writes = true},
    {{"DELETE", NAMESPACE, ""}, NEEDS_SOME_READ, .start = iceberg_drop_namespace, .writes = true},
    {{"POST", NAMESPACE "/properties", ""}, NEEDS_SOME_READ, .start = iceberg_update_namespace, .writes = true},
    {{"GET", NAMESPACE "/tables", ""}, NEEDS_SOME_READ, .blocking = iceberg_list_tables},
    {{"GET", TABLE, ""}, NEEDS_SOME_READ, .start = iceberg_get_table},
    {{"POST", NAMESPACE "/tables", ""}, NEEDS_SOME_WRITE, .start = iceberg_create_table, .writes = true},
    {{"POST", NAMESPACE "/register", ""}, NEEDS_SOME_READ, .start = iceberg_register_table, .writes = true},
    {{"POST", TABLE, ""}, NEEDS_SOME_READ, .start = iceberg_update_table, .writes = true},
    {{"DELETE", TABLE, ""}, NEEDS_SOME_READ, .start = iceberg_drop_table, .writes = true},
    {{"POST", ICEBERG_LAKE "/tables/rename", ""}, NEEDS_SOME_READ, .start = iceberg_rename_table, .writes = true},
    {{"POST", ICEBERG_LAKE "/transactions/commit", ""},
     NEEDS_SOME_READ,
     .start = iceberg_commit_transaction,
     .writes = true},
    {{"POST", TABLE "/plan", ""}, NEEDS_SOME_READ, .start = iceberg_plan},
    {{"GET", TABLE "/plan/{plan-id}", ""}, NEEDS_SOME_READ, .start = iceberg_get_plan},
    {{"DELETE", TABLE "/plan/{plan-id}", ""}, NEEDS_SOME_READ, .start = iceberg_cancel_plan},
    {{"POST", TABLE "/tasks", ""}, NEEDS_SOME_READ, .start = iceberg_get_tasks},
    {{"GET", TABLE "/credentials", ""}, NEEDS_SOME_READ, .blocking = iceberg_get_credentials},
    {{"POST", TABLE "/sign", ""}, NEEDS_SOME_READ, .blocking = iceberg_sign_request},
    {{"GET", NAMESPACE "/views", ""}, NEEDS_SOME_READ, .blocking = iceberg_list_views},
    {{"GET", VIEW, ""}, NEEDS_SOME_READ, .start = iceberg_get_view},
    {{"POST", NAMESPACE "/views", ""}, NEEDS_SOME_WRITE, .start = iceberg_create_view, .writes = true},
    {{"POST", VIEW, ""}, NEEDS_SOME_READ, .start = iceberg_replace_view, .writes = true},
    {{"DELETE", VIEW, ""}, NEEDS_SOME_READ, .start = iceberg_drop_view, .writes = true},
    {{"POST", ICEBERG_LAKE "/views/rename", ""}, NEEDS_SOME_READ, .start = iceberg_rename_view, .writes = true},
};

const Protocol ICEBERG_PROTOCOL = {
    .first_segment = "iceberg",
    .routes = ROUTES,
    .route_count = COUNT_OF(ROUTES),
    .routes_hint =
        "the catalog's address ends in /iceberg, and it serves what GET /iceberg/v1/config lists as endpoints",
    .lakes_hint = "give a lake's name as the warehouse",
    .ignores_unknown_parameters = true,
    /* Iceberg 1.11's Java client, which Trino has, sends a space so, and escapes a real plus. */
    .reads_plus_as_space = true,
    .reads_wide_integers = true,
    .write_error = iceberg_write_error,
};
