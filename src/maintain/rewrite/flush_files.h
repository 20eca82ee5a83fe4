/* Writing the outputs of a flush with Tarn's own Parquet writer. It leaves to DuckDB only the rows that it cannot sort.
 */
#ifndef TARN_MAINTAIN_REWRITE_FLUSH_FILES_H
#define TARN_MAINTAIN_REWRITE_FLUSH_FILES_H

#include "maintain/job/run.h"
#include "task.h"

/* Puts in their places the outputs for which task_output_needs_duckdb is false. A failure may leave some. */
bool task_write_flushed_files(RunningJob *run, const Task *task, Error *error);

#endif
