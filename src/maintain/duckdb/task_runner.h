/* Running a task in the DuckDB program. */
#ifndef TARN_MAINTAIN_DUCKDB_TASK_RUNNER_H
#define TARN_MAINTAIN_DUCKDB_TASK_RUNNER_H

#include "maintain/job/run.h"

/* Fails with `unsupported`, and says what to install. */
bool task_find_duckdb(const LakeContext *lake, Arena *arena, const char **program, Error *error);
/* Puts the task's outputs in their places. A failure may leave some. */
bool task_run_duckdb(RunningJob *run, const char *program, const Task *task, Error *error);

#endif
