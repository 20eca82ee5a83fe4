/* Rows of text in aligned columns. */
#ifndef TARN_CLI_TERMINAL_GRID_H
#define TARN_CLI_TERMINAL_GRID_H

#include "tarn/base/vector.h"

typedef struct {
    const char *title;
    bool is_number; /* so it is aligned to the right */
    size_t width;
} GridColumn;

typedef struct {
    Arena *arena;
    VECTOR(GridColumn) columns;
    TextList cells; /* row by row */
} Grid;

/* `titles` has blanks between them, and > before that of a column of numbers. It may be NULL. */
Grid grid_new(Arena *arena, const char *titles);
void grid_add_column(Grid *grid, const char *title, bool is_number);
/* These copy and escape the text of the next cell. */
void grid_add(Grid *grid, const char *text);
void grid_add_bytes(Grid *grid, Bytes text);
/* To standard output. */
void grid_print(const Grid *grid);
/* For a table's own rows. On a terminal it shortens long values, and gives each a line if a row is still too wide. */
void grid_print_to_fit(Grid *grid);

#endif
