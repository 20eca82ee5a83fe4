/* Running a task in the DuckDB command-line program, which sees one folder and nothing else. */
#ifndef TARN_MAINTAIN_DUCKDB_H
#define TARN_MAINTAIN_DUCKDB_H

#include "run.h"

/* Fails with `unsupported`, and says what to install. */
bool duckdb_find(const MaintenanceOptions *options, Arena *arena, const char **program, Error *error);
/* Puts the task's outputs in their places. A failure may leave some. */
bool duckdb_run(Run *run, const char *program, const Task *task, Error *error);
/* Those that a killed Tarn left behind, with copies of rows in them. */
void duckdb_remove_abandoned_folders(const MaintenanceOptions *options);

#endif
