/* Arrow's values as text, for what is said of a bad row. */
#ifndef TARN_ROWS_ARROW_SHOW_H
#define TARN_ROWS_ARROW_SHOW_H

#include "array.h"

/* A scalar's own text, and any other value as JSON. What cannot be read is null, and it ends near `limit` bytes. */
Bytes arrow_show(Arena *arena, ArrowSlot slot, size_t limit);

#endif
