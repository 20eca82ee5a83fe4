/*
 * Getting each format ready for DuckDB. Its sniffer skips rows and its readers count no lines, so Tarn finds the header
 * and the ends of the rows itself. It leaves the values to DuckDB.
 */
#ifndef TARN_LOAD_INPUT_FORMATS_H
#define TARN_LOAD_INPUT_FORMATS_H

#include <stdio.h>

#include "load/run.h"

#define ROW_SIZE_LIMIT (16 * MEBIBYTE)
#define UTF8_MARK "\xEF\xBB\xBF"

/* ---- files.c ---- */

bool input_open(LoadRun *run, const LoadInput *input, FILE **file, Error *error);
/* Reads the first bytes, and gives their number. The rest of `start` becomes zero. */
bool input_read_start(LoadRun *run, const LoadInput *input, char *start, size_t size, size_t *count, Error *error);

typedef bool InputFilter(LoadRun *run, LoadInput *input, FILE *from, FILE *to, Error *error);

/* Replaces the input's file with what the filter makes of it. */
bool input_filter(LoadRun *run, LoadInput *input, InputFilter *filter, Error *error);
/* Writes a comma and a quoted field of a rewritten file. */
void rewritten_add_field(Buffer *row, Bytes text);
/* Begins a row of a rewritten file, in an empty buffer. Fails unless the text is UTF-8. */
bool rewritten_begin_row(const LoadInput *input, Buffer *row, int64_t line, const char *fault, Bytes text,
                         Error *error);
/* Writes the row, counts it, and empties the buffer. */
bool rewritten_end_row(LoadRun *run, LoadInput *input, Buffer *row, FILE *to, Error *error);
bool input_refuse_encoding(const LoadInput *input, int64_t line, Error *error);
bool input_refuse_long_row(const LoadInput *input, int64_t line, Error *error);

/* ---- unpack.c ---- */

/* Undoes gzip and zstd. */
bool input_unpack(LoadRun *run, LoadInput *input, Error *error);
/* To UTF-8, from the encoding that a byte order mark or the option gives. */
bool input_decode(LoadRun *run, LoadInput *input, Error *error);

/* ---- csv.c, csv_header.c, csv_scan.c, json.c, parquet.c ---- */

bool csv_find_layout(LoadRun *run, LoadInput *input, FILE *file, Error *error);
/* Counts the rows and fills in the columns' classes, unless it finds that the file is not readable as it is. */
bool csv_scan(LoadRun *run, LoadInput *input, FILE *file, Error *error);
/* The classes of a value that is not NULL, by the same quick look. */
int64_t csv_class_value(Bytes value);
/* Leaves to DuckDB the columns whose classes the options, or a failed try, put in doubt. */
void csv_doubt_classes(const LoadRun *run, LoadInput *input);
bool csv_prepare(LoadRun *run, LoadInput *input, Error *error);
bool csv_rewrite(LoadRun *run, LoadInput *input, Error *error);
bool json_prepare(LoadRun *run, LoadInput *input, Error *error);
bool parquet_prepare(LoadRun *run, LoadInput *input, Error *error);

#endif
