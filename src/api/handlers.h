/* The handlers that the route table names. */
#ifndef TARN_API_HANDLERS_H
#define TARN_API_HANDLERS_H

#include "api/call/call.h"

AsyncHandler start_health, start_openapi, start_metrics, start_console;
ReadHandler read_readiness, read_lakes, read_lake;
ReadHandler read_snapshots, read_snapshot;
ReadHandler read_schemas, read_tables, read_table, read_views, read_view, read_macros;
ReadHandler read_tags, read_counts;
AsyncHandler start_plan, start_commit, start_commit_lookup;
AsyncHandler start_changes;
ReadHandler read_consumers;
ChangeHandler change_consumer;
/* Fails unless the caller may read every object in a commit's stored reply. */
bool check_reply_readable(Call *call, DbConnection *db, const char *reply);
bool decode_job_type(const char *text, JobType *type, Error *error);
AsyncHandler start_job;
ReadHandler read_jobs, read_job;
ChangeHandler cancel_job, lease_tasks, renew_task, commit_task, release_task;
ReadHandler read_caller, read_tokens, read_grants;
ChangeHandler create_token, revoke_token, add_grant, remove_grant;

#endif
