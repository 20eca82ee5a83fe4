/* A table's columns and values in DuckDB's SQL, and the way from a data file's own fields to those columns. */
#ifndef TARN_DUCKDB_COLUMNS_H
#define TARN_DUCKDB_COLUMNS_H

#include "tarn/lake/files.h"

/* For read_csv, on files of numbers and of what sql_write_cell writes. */
#define DUCKDB_CSV_OPTIONS "auto_detect = false, header = false, delim = ',', quote = '', escape = '', new_line = '\\n'"

/* Where a column's values come from in one file. */
typedef struct FieldOrigin {
    const Column *field; /* NULL if the file lacks it */
    Value constant;      /* then, its value in every row */
    struct FieldOrigin *children;
} FieldOrigin;

/* ---- origins.c ---- */

typedef struct {
    const char *path;       /* complete, since its folders may give values */
    const Mapping *mapping; /* NULL if the fields have ids */
    const Column *fields;   /* from parquet_columns */
    size_t field_count;
} FileFields;

/* Fails with `unsupported` unless there are field ids or a mapping. */
bool file_fields_check_identified(const FileFields *file, Error *error);
/* A top-level field, or NULL. */
const Column *file_fields_find_id(const FileFields *file, int64_t id);
/* `origin` starts as zero. */
bool file_fields_find_origin(Arena *arena, const FileFields *file, const Column *column, FieldOrigin *origin,
                             Error *error);

/* ---- expressions.c ---- */

/* A 128-bit integer with this as its type's precision is a DOUBLE in SQL, as it is in DuckDB's own files. */
#define SQL_PRECISION_OF_DOUBLE 53

/* At any depth. DuckDB 1.5's dictionaries take -0.0 and 0.0 for one value. */
bool columns_have_floats(const Column *columns, size_t count);

/* The functions below take only columns for which this holds. */
bool sql_can_write_type(const Column *column);
void sql_write_type(Buffer *sql, const Column *column);
/* A value that is not NULL as hexadecimal, and the SQL that reads such a text back. */
void sql_write_cell(Buffer *out, const Column *column, const Value *value);
void sql_write_cell_reader(Buffer *sql, const Column *column, const char *text);
void sql_write_constant(Buffer *sql, const Column *column, const Value *value);
/* `field` is SQL for the origin's field, if it has one. */
void sql_write_origin(Buffer *sql, Arena *arena, const Column *column, const FieldOrigin *origin, const char *field,
                      int depth);
void sql_write_field_ids(Buffer *sql, const Column *column, const char *name);

#endif
