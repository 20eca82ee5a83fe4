/* What folder.c and program.c agree on about a task's folder. */
#ifndef TARN_DUCKDB_FOLDER_H
#define TARN_DUCKDB_FOLDER_H

#include "tarn/duckdb.h"

/* A folder that has this file has been locked. */
#define SCRIPT_NAME "task.sql"

#endif
