/* The input is an Arrow IPC stream or file. */
#include "rows.h"

static void fuzz(Arena *arena, Bytes input)
{
    (void)read_body(arena, ROW_FORMAT_ARROW, input);
}
