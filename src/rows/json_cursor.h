/* Taking a body of JSON apart into rows: the items of one array, or values that follow each other, as in NDJSON. */
#ifndef TARN_ROWS_JSON_CURSOR_H
#define TARN_ROWS_JSON_CURSOR_H

#include "stream.h"
#include "tarn/json/node.h"

typedef struct {
    const RowBody *body;
    const char *at, *end;
    bool is_stopped; /* the rest of the body will not come */
    bool is_array;
    bool spans_lines; /* some row has, so a line need not be a row */
    int64_t line;     /* of `at` */
    /* The row that was taken last. */
    int64_t row_number, row_line;
    Bytes row;
    int64_t bad_row_number, bad_line; /* of the last bad line, or zero */
} JsonCursor;

typedef enum {
    JSON_ROW,
    JSON_BAD_LINE, /* it is not JSON, and the next line can still be read */
    JSON_FAILED,
    JSON_END,
} JsonStep;

bool json_cursor_open(const RowBody *body, JsonCursor *cursor, Error *error);
/* After a bad line, the error does not say where that is. */
JsonStep json_cursor_next(JsonCursor *cursor, Arena *scratch, JsonNode *row, Error *error);
/* A RowLocator. */
RowOrigin json_cursor_locate(void *cursor, Arena *arena);

#endif
