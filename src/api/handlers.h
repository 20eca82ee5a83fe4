/* The handlers that the route table names. */
#ifndef TARN_API_HANDLERS_H
#define TARN_API_HANDLERS_H

#include "tarn/dispatch/call.h"

AsyncHandler start_health, start_openapi, start_metrics, start_console;
BlockingHandler get_readiness, get_lakes;
BlockingHandler get_lake, get_tags, get_snapshots, get_snapshot, get_counts, get_growth;
BlockingHandler get_schemas, get_tables, get_table, get_views, get_view, get_macros;
AsyncHandler start_plan, start_parse_filter, start_commit, start_commit_lookup;
BlockingHandler get_commit_runs;
AsyncHandler start_get_rows, start_post_rows;
AsyncHandler start_changes;
BlockingHandler get_consumers, move_consumer, remove_consumer;
AsyncHandler start_job;
BlockingHandler get_jobs, get_job;
BlockingHandler cancel_job, lease_tasks, renew_task, commit_task, release_task;
BlockingHandler export_iceberg;
BlockingHandler sign_urls, make_credentials;
BlockingHandler get_caller, get_tokens, get_grants;
BlockingHandler create_token, revoke_token, add_grant, remove_grant;

#endif
