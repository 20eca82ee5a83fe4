/* A task as DuckDB's SQL. Source N is N.parquet in the working folder, and output N goes to out-N.parquet. */
#ifndef TARN_MAINTAIN_DUCKDB_SCRIPT_H
#define TARN_MAINTAIN_DUCKDB_SCRIPT_H

#include "maintain/rewrite/task.h"

typedef struct {
    const char *name;
    Buffer contents;
} ScriptInput;

typedef struct {
    Buffer sql;
    VECTOR(ScriptInput) inputs; /* files that it reads besides the sources */
} Script;

Script script_write(const Task *task, size_t memory);
void script_free(Script *script);

#endif
