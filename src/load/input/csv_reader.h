/* Splitting CSV into rows and fields, by the rules of RFC 4180. A line ends with LF, CRLF or CR. */
#ifndef TARN_LOAD_INPUT_CSV_READER_H
#define TARN_LOAD_INPUT_CSV_READER_H

#include "formats.h"

/* Further fields of a row must be empty. */
#define CSV_FIELD_LIMIT 10000

typedef struct {
    size_t start, size; /* in the reader's `values` */
    bool is_quoted;
} CsvField;

typedef enum {
    CSV_ROW,
    CSV_END,
    CSV_OPEN_QUOTE, /* it is not known where the row ends */
    CSV_LONG_ROW,
} CsvStep;

/* Set the first four members. The rest describes the last row. */
typedef struct {
    FILE *file;
    Arena *arena;
    char delimiter;
    int64_t next_line;

    int64_t line;
    Buffer text, values;
    VECTOR(CsvField) fields;
    bool has_stray_quote, has_further_values, has_crlf;
} CsvReader;

CsvStep csv_read_row(CsvReader *reader);
void csv_reader_free(CsvReader *reader);
Bytes csv_field_value(const CsvReader *reader, size_t field);
/* Without blanks at either end. */
Bytes csv_trim(Bytes text);
/* Whether the row has only separators and blanks. Empty quotes count as a value unless the file `quotes_all`. */
bool csv_row_is_blank(const CsvReader *reader, bool quotes_all);
/* For a step that is neither a row nor the end. Always false. */
bool csv_refuse_step(const LoadInput *input, const CsvReader *reader, CsvStep step, Error *error);

#endif
