/* Showing other people's text. A terminal would obey its control characters, so none of them is ever written raw. */
#ifndef TARN_CLI_TERMINAL_TEXT_H
#define TARN_CLI_TERMINAL_TEXT_H

#include <stdio.h>

#include "tarn/base/arena.h"

/* Spells out control characters, marks that reorder text, and bytes that are not UTF-8: \n, \x1b, \u202e. */
const char *terminal_escape(Arena *arena, Bytes text);
/* The columns that escaped text takes. */
size_t terminal_width(const char *text);
/* Escaped text of at most `width` columns, which ends in an ellipsis if some is left out. */
const char *terminal_shorten(Arena *arena, const char *text, size_t width);
/* The width of the terminal, or SIZE_MAX if `out` is not one. */
size_t terminal_columns(FILE *out);

/* Writes one line, escaped. */
void terminal_line(FILE *out, const char *format, ...) PRINTF_LIKE(2);
/* Writes a JSON document and a line end to standard output. It parses to the same value, whatever is escaped. */
void terminal_json(Bytes document);
/* Writes CSV to standard output: as it is, or with all but its line ends escaped if that is a terminal. */
void terminal_csv(Arena *arena, Bytes text);

/* With commas between the thousands if standard output is a terminal. */
const char *terminal_count(Arena *arena, int64_t count);
/* "1 row", "2 rows". */
const char *terminal_amount(Arena *arena, int64_t count, const char *noun);
const char *terminal_size(Arena *arena, int64_t bytes);

#endif
