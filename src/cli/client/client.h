/* The commands for a running server. Each prints its own result, and on failure fills the error. */
#ifndef TARN_CLI_CLIENT_CLIENT_H
#define TARN_CLI_CLIENT_CLIENT_H

#include "cli/remote/remote.h"

/* Runs the command, reports its error, and returns the exit status. */
int client_run(Arena *arena, const Invocation *invocation);
/* For completion: the names that may stand for a placeholder such as TABLE. None if the server is slow or refuses. */
TextList client_list_names(Arena *arena, const Invocation *invocation, const char *placeholder, const char *typed);

bool client_tables(Remote *remote, Error *error);
bool client_describe(Remote *remote, Error *error);
bool client_history(Remote *remote, Error *error);
bool client_head(Remote *remote, Error *error);
bool client_plan(Remote *remote, Error *error);
bool client_load(Remote *remote, Error *error);
bool client_clone(Remote *remote, Error *error);
bool client_publish(Remote *remote, Error *error);
bool client_restore(Remote *remote, Error *error);
bool client_revert(Remote *remote, Error *error);
bool client_outcome(Remote *remote, Error *error);
bool client_tag_list(Remote *remote, Error *error);
bool client_tag_create(Remote *remote, Error *error);
bool client_tag_drop(Remote *remote, Error *error);
bool client_job_list(Remote *remote, Error *error);
bool client_job_show(Remote *remote, Error *error);
bool client_job_wait(Remote *remote, Error *error);
bool client_job_cancel(Remote *remote, Error *error);
/* The command's verb is the job's type. */
bool client_job_start(Remote *remote, Error *error);
bool client_grant_list(Remote *remote, Error *error);
bool client_grant_add(Remote *remote, Error *error);
bool client_grant_revoke(Remote *remote, Error *error);
bool client_token_list(Remote *remote, Error *error);
bool client_token_create(Remote *remote, Error *error);
bool client_token_revoke(Remote *remote, Error *error);
bool client_option_list(Remote *remote, Error *error);
/* Resets the option if no value is given. */
bool client_option_set(Remote *remote, Error *error);

#endif
