/*
 * Writing a task's outputs with the DuckDB program. DuckDB runs as a child process in a temporary folder, and never
 * sees the lake's storage or its credentials.
 */
#ifndef TARN_MAINTAIN_DUCKDB_RUNNER_H
#define TARN_MAINTAIN_DUCKDB_RUNNER_H

#include "maintain/job/run.h"
#include "maintain/rewrite/task.h"

/* Fails with `unsupported`, and says what to install. */
bool task_find_duckdb(const LakeContext *lake, Arena *arena, const char **program, Error *error);
/* Puts the task's outputs in their places. A failure may leave some. */
bool task_run_duckdb(RunningJob *run, const char *program, const Task *task, Error *error);

#endif
