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
/* Whether task_output_needs_duckdb holds for any output. */
bool task_needs_duckdb(const Task *task);
/* Puts those outputs in their places. A failure may leave some. */
bool task_run_duckdb(RunningJob *run, const char *program, const Task *task, Error *error);

#endif
