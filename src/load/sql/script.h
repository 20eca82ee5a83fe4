/* Writing and running a load's SQL. Names are quoted, and paths and values go in as hexadecimal. */
#ifndef TARN_LOAD_SQL_SCRIPT_H
#define TARN_LOAD_SQL_SCRIPT_H

#include "load/run.h"

/* The errors with which the SQL stops itself. */
#define BAD_VALUE "tarn found a bad value"
#define NEGATIVE_ZERO "tarn found a negative zero"
#define SQL_FAIL "error('" BAD_VALUE "')"
/* U+FDD0, which is no character, begins a JSON string that stands for a number. */
#define NUMBER_MARK "\xEF\xB7\x90"
#define OUTPUT_FOLDER "out"
#define KEY_COLUMN "_ducklake_key_"

/* What a text looks like. A survey ORs these over a column, with one of the bits from CLASS_SCALE on for each scale. */
#define CLASS_BOOLEAN 1
#define CLASS_INTEGER 2
#define CLASS_FLOAT 4
#define CLASS_LONG 8      /* a number that a double would change */
#define CLASS_BIG 16      /* an int64 that a double would change */
#define CLASS_WIDE 32     /* it has more than 19 digits before its point */
#define CLASS_EXPONENT 64 /* likewise not a decimal */
#define CLASS_NAN 128     /* or infinity */
#define CLASS_COMMA 256   /* a number with a comma */
#define CLASS_DATE 512
#define CLASS_TIMESTAMP 1024
#define CLASS_NANOS 2048
#define CLASS_ZONED 4096
#define CLASS_LOCAL_DATE 8192 /* such as 01/02/2024 */
#define CLASS_TEXT 16384
#define CLASS_WIDER 32768 /* it fits its column only if that is widened */
#define CLASS_SCALE 65536
#define SCALE_LIMIT 19
/* A value that the scan of a CSV file leaves to DuckDB. */
#define CLASS_UNKNOWN ((int64_t)1 << 62)

/* ---- script.c ---- */

/* SQL for a text. */
const char *script_text(Arena *arena, const char *text);
const char *script_name(Arena *arena, const char *name);
const char *script_type(Arena *arena, const Column *column);

/* These free `sql`. The first runs statements after the macros. */
bool script_run(LoadRun *run, Buffer *sql, size_t threads, Error *error);
/* Runs a query whose columns have these names and types. */
bool script_ask_for(LoadRun *run, Buffer *sql, const Column *columns, size_t count, DuckdbAnswer *answer, Error *error);
/* The same with a letter for each column: `n` for a number, `t` for a text. */
bool script_ask(LoadRun *run, Buffer *sql, const char *types, DuckdbAnswer *answer, Error *error);
size_t script_count_threads(const LoadRun *run);
/* NONE and NULL stand for NULL. */
int64_t answer_number(const DuckdbAnswer *answer, size_t row, size_t column);
const char *answer_text(Arena *arena, const DuckdbAnswer *answer, size_t row, size_t column);

/* ---- macros.c ---- */

void script_add_macros(Buffer *sql, const LoadRun *run);

/* ---- sources.c ---- */

/* A subquery with the group's rows as `file` (a position in the group), `line`, `fault`, `raw`, and c0, c1... */
void script_add_source(Buffer *sql, const LoadRun *run, const InputGroup *group, bool is_typed);
/* With `is_typed`, the type in which DuckDB can read all values of a CSV column exactly. NULL if they stay text. */
const char *source_plain_type(const LoadRun *run, const SourceColumn *source, const Column *column);
/* A subquery with the rows of JSON, as `object` if they are one. */
void script_add_json_rows(Buffer *sql, const LoadRun *run, const InputGroup *group);
/* SQL for a field of the JSON object `object`. */
const char *source_json_field(Arena *arena, const SourceColumn *field, const char *object);
/* SQL for the text that a scalar source gives, and for that as a number without blanks and separators. */
const char *source_text(Arena *arena, const SourceColumn *source, const char *value);
const char *source_number(Arena *arena, const SourceColumn *source, const char *text);
/* Whether the scan of a CSV file has told enough to choose the type of a new column. */
bool source_has_classes(const SourceColumn *source);
const char *source_classes(Arena *arena, const SourceColumn *source, const char *value);

/* ---- casts.c ---- */

typedef struct {
    const char *value;  /* it fails with BAD_VALUE on a bad one */
    const char *is_bad; /* never NULL, and never fails */
} SqlCast;

/* SQL for a text's value in a scalar column, which is NULL unless it is exact. */
const char *cast_text(Arena *arena, const Column *column, const SourceColumn *source, const char *text);
/* From the source in `value`. `prepared` names what cast_prepare gave, or is NULL. */
SqlCast cast_column(const LoadRun *run, const Column *column, const SourceColumn *source, const char *value,
                    const char *prepared);
/* NULL, or a part of the cast that is worth computing once. */
const char *cast_prepare(const LoadRun *run, const Column *column, const SourceColumn *source, const char *value);
/* Fails for a default that cannot be computed. */
bool cast_default(const LoadRun *run, const Column *column, const char **sql, Error *error);

/* ---- rows.c ---- */

/* A query for the good rows of all groups, in the table's columns. */
bool script_add_rows(Buffer *sql, const LoadRun *run, Error *error);
/* A query for the bad ones: `input` (a position among the run's), `line`, `fault`, `raw`, `position` and `text`. */
bool script_add_bad_rows(Buffer *sql, const LoadRun *run, Error *error);

/* ---- keys.c ---- */

/* SQL over the table's columns. A key of text or bytes has an `x` in front, which tells it from NULL in a path. */
bool script_partition_key(const LoadRun *run, const PartitionKey *key, const char **sql, Error *error);
void script_add_hash_macros(Buffer *sql);

#endif
