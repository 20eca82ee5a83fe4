/* What becomes of a row whatever its format: defaults, NOT NULL, and what is said of a bad one. */
#ifndef TARN_ROWS_STREAM_H
#define TARN_ROWS_STREAM_H

#include "defaults.h"
#include "names.h"

#define ROW_SIZE_LIMIT (16 * MEBIBYTE)
#define ROW_MEMORY_LIMIT (256 * MEBIBYTE)

/* Keeps a mapped body from filling the memory. Zeroed is ready. */
typedef struct {
    size_t row_count;
    int64_t released_at;
} PageRelease;

/* Call it for each row. */
void body_release_pages(const RowBody *body, PageRelease *release);

typedef struct RowStream {
    Arena *arena;   /* the caller's */
    Arena *scratch; /* of one row */
    const RowBody *body;
    const RowReceiver *receiver;
    NameIndex names; /* of the receiver's columns */
    Defaults *defaults;
    BadRows *bad_rows;
    size_t bad_size; /* of their texts */
    PageRelease release;
    /* The format fills these for each row. */
    Value *values;
    bool *is_given;
    Error fault;              /* of a bad row */
    const char *fault_column; /* NULL if it is not in one value */
    Bytes fault_text;         /* likewise */
} RowStream;

/* Where a bad row is, and how it was sent. */
typedef struct {
    int64_t line;
    const char *place; /* such as "line 5" */
    Bytes row;
} RowOrigin;

typedef RowOrigin RowLocator(void *format, Arena *arena);

void stream_begin_row(RowStream *stream);
/* Passes the row on, or unless it `is_good` refuses or skips it. False if the reading must stop. */
bool stream_end_row(RowStream *stream, bool is_good, RowLocator *locate, void *format, Error *error);
/* After the error of a bad row: says that it is one too many. Always false. */
bool stream_refuse_bad_rows(Error *error);
/* After column_not_found: says which options would take such a column. Always false. */
bool stream_hint_extra_column(Error *error);

#endif
