/* A task as DuckDB's SQL. Source N is N.parquet in the working folder, and output N goes to out-N.parquet. */
#ifndef TARN_MAINTAIN_SCRIPT_H
#define TARN_MAINTAIN_SCRIPT_H

#include "task.h"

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

/* expressions.c */
void sql_write_type(Buffer *sql, const Column *column);
/* A value that is not NULL as hexadecimal, and the SQL that reads such a text back. */
void sql_write_cell(Buffer *out, const Column *column, const Value *value);
void sql_write_cell_reader(Buffer *sql, const Column *column, const char *text);
/* `field` is SQL for the origin's field, if it has one. */
void sql_write_origin(Buffer *sql, Arena *arena, const Column *column, const Origin *origin, const char *field,
                      int depth);
void sql_write_field_ids(Buffer *sql, const Column *column, const char *name);

#endif
