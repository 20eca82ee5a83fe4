/* The handlers that the route table names. */
#ifndef TARN_API_HANDLERS_H
#define TARN_API_HANDLERS_H

#include "call.h"

Starter start_health, start_openapi, start_metrics, start_console;
Reader read_readiness, read_lakes, read_lake;
Reader read_snapshots, read_snapshot;
Reader read_schemas, read_tables, read_table, read_views, read_view, read_macros;
Reader read_tags, read_counts;
Starter start_plan, start_commit, start_commit_lookup;
Starter start_changes;
Reader read_consumers;
Changer change_consumer;
/* Fails unless the caller may read every object in a commit's stored reply. */
bool check_reply_readable(Call *call, Store *store, const char *reply);
bool decode_job_type(const char *text, JobType *type, Error *error);
Starter start_job;
Reader read_jobs, read_job;
Changer cancel_job, lease_tasks, renew_task, commit_task, release_task;
Reader read_caller, read_tokens, read_grants;
Changer create_token, revoke_token, add_grant, remove_grant;

#endif
