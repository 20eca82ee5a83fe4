#include "grid.h"

#include <string.h>

#include "progress.h"
#include "tarn/base/text.h"
#include "text.h"

#define GAP 2
/* A longer value sticks out of its column, so that one value cannot pad every row. */
#define WIDTH_LIMIT 200
#define SHORTENED_WIDTH 40

Grid grid_new(Arena *arena, const char *titles)
{
    Grid grid = {.arena = arena};

    for (char *rest = arena_copy_text(arena, titles); rest != NULL;) {
        const char *title = strsep(&rest, " ");

        grid_add_column(&grid, title + (title[0] == '>'), title[0] == '>');
    }
    return grid;
}

void grid_add_column(Grid *grid, const char *title, bool is_number)
{
    const char *shown = terminal_escape(grid->arena, bytes_of(title));

    *VECTOR_ADD(grid->arena, &grid->columns) =
        (GridColumn){shown, is_number, MIN_OF(terminal_width(shown), WIDTH_LIMIT)};
}

void grid_add_bytes(Grid *grid, Bytes text)
{
    GridColumn *column = &grid->columns.items[grid->cells.count % grid->columns.count];
    const char *shown = terminal_escape(grid->arena, text);
    size_t width = MIN_OF(terminal_width(shown), WIDTH_LIMIT);

    column->width = MAX_OF(column->width, width);
    *VECTOR_ADD(grid->arena, &grid->cells) = shown;
}

void grid_add(Grid *grid, const char *text)
{
    grid_add_bytes(grid, bytes_of(text));
}

/* `blanks` are owed before the next text, so that no line ends in any. */
static void print_cell(const GridColumn *column, const char *text, size_t *blanks)
{
    size_t width = terminal_width(text);
    size_t padding = column->width - MIN_OF(width, column->width);

    *blanks += column->is_number ? padding : 0;
    if (text[0] != '\0') {
        printf("%*s%s", (int)*blanks, "", text);
        *blanks = 0;
    }
    *blanks += GAP + (column->is_number ? 0 : padding);
}

void grid_print(const Grid *grid)
{
    size_t blanks = 0;

    progress_clear();
    VECTOR_EACH (column, &grid->columns)
        print_cell(column, column->title, &blanks);
    for (size_t i = 0; i < grid->cells.count; i++) {
        if (i % grid->columns.count == 0) {
            putchar('\n');
            blanks = 0;
        }
        print_cell(&grid->columns.items[i % grid->columns.count], grid->cells.items[i], &blanks);
    }
    putchar('\n');
}

static void print_records(const Grid *grid)
{
    GridColumn titles = {0};

    progress_clear();
    VECTOR_EACH (column, &grid->columns)
        titles.width = MAX_OF(titles.width, MIN_OF(terminal_width(column->title), SHORTENED_WIDTH));
    for (size_t i = 0; i < grid->cells.count; i++) {
        size_t blanks = 0;

        if (i > 0 && i % grid->columns.count == 0)
            putchar('\n');
        print_cell(&titles, grid->columns.items[i % grid->columns.count].title, &blanks);
        print_cell(&(GridColumn){0}, grid->cells.items[i], &blanks);
        putchar('\n');
    }
}

/* Numbers and titles are never shortened. */
static size_t shortened_width(const GridColumn *column)
{
    size_t least = MAX_OF(terminal_width(column->title), SHORTENED_WIDTH);

    return column->is_number ? column->width : MIN_OF(column->width, least);
}

void grid_print_to_fit(Grid *grid)
{
    size_t room = terminal_columns(stdout);
    size_t whole = 0;
    size_t shortened = 0;

    VECTOR_EACH (column, &grid->columns) {
        size_t gap = column == grid->columns.items ? 0 : GAP;

        whole += gap + column->width;
        shortened += gap + shortened_width(column);
    }
    if (shortened > room && grid->cells.count > 0) {
        print_records(grid);
        return;
    }
    for (size_t i = 0; i < grid->cells.count && whole > room; i++) {
        GridColumn *column = &grid->columns.items[i % grid->columns.count];

        column->width = shortened_width(column);
        grid->cells.items[i] = terminal_shorten(grid->arena, grid->cells.items[i], column->width);
    }
    grid_print(grid);
}
