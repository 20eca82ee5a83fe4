/* Finding the position of a row's member among columns, without regard to ASCII case. */
#ifndef TARN_ROWS_NAMES_H
#define TARN_ROWS_NAMES_H

#include "tarn/base/vector.h"

#define NO_NAME SIZE_MAX

/* Zeroed is empty. */
typedef struct {
    VECTOR(Bytes) names;
    VECTOR(size_t) guesses; /* for each place in a row, the name that was last found there */
    size_t *slots;          /* a position plus one, or zero */
    size_t slot_count;
} NameIndex;

/* Its position is the number of those before it. It is not copied. */
void name_index_add(Arena *arena, NameIndex *index, const char *name);
/* NO_NAME if there is none. `place` counts the members before this one in its row. */
size_t name_index_find(NameIndex *index, Bytes name, size_t place);

/* How a commit names a column or a field. `parent` is such a path, or empty. */
const char *column_path(Arena *arena, const char *parent, const char *name);

#endif
