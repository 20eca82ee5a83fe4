/* Loading rows from files and from the bodies of requests: how to read them, and what came of it. */
#ifndef TARN_LAKE_LOAD_H
#define TARN_LAKE_LOAD_H

#include "tarn/lake/caller.h"
#include "tarn/lake/commit/request.h"

/* A load that may skip bad rows is refused if it has more than this. */
#define BAD_ROW_LIMIT 1000

typedef enum {
    ROW_FORMAT_UNKNOWN,
    ROW_FORMAT_CSV,
    ROW_FORMAT_NDJSON,
    ROW_FORMAT_JSON,
    ROW_FORMAT_ARROW,
    ROW_FORMAT_PARQUET,
} RowFormat;

bool row_format_parse(const char *text, RowFormat *format, Error *error);
/* NULL for an unknown one. */
const char *row_format_name(RowFormat format);

/* What the caller has not set is NULL, NONE or unknown. */
typedef struct {
    RowFormat format;
    bool create, merge_schema, ignore_extra_columns, skip_bad_rows, skip_loaded;
    Truth header;
    int64_t skip_lines;
    const char *delimiter, *null_text, *date_format, *timestamp_format, *decimal_separator, *encoding;
} LoadOptions;

/* Refuses a text option that makes no sense. */
bool load_options_check(const LoadOptions *options, Error *error);
/* The character that checked options give, or NUL if they give none. */
char load_options_delimiter(const LoadOptions *options);

typedef struct {
    const char *path;          /* NULL in a request's body */
    int64_t line;              /* from 1 */
    const char *column, *text; /* NULL if the fault is not in one value */
    const char *message, *row;
} BadRow;

typedef VECTOR(BadRow) BadRows;

typedef struct {
    const CommitResult *commit; /* NULL if there was nothing to commit */
    int64_t row_count, files_read, files_written, files_skipped;
    BadRows bad_rows;
    TextList remarks; /* such as on lines that were left out as titles */
} LoadOutcome;

/* The body of a request, in a file. */
typedef struct {
    ObjectName table;
    const char *path;   /* local, and not compressed; the front end removes it */
    const char *source; /* NULL, or the name to remember it by */
    /* Zero, or the size and the last bytes of the gzipped file that was sent, by which a job would know it. */
    int64_t packed_size;
    Bytes packed_tail;
    LoadOptions options;
    CommitNote note;
    IdempotencyKey key;
} Upload;

/* What a load job is to do. */
typedef struct LoadRequest {
    const char *table;
    TextList paths; /* each may be a pattern */
    LoadOptions options;
    CommitNote note;
    /* The catalog sets these. */
    const char *key; /* the idempotency key of the job's commit */
    Caller caller;   /* whose rights it runs with; without authentication it has no name */
} LoadRequest;

#endif
