/* The value of a column that a new row leaves out. The commonest expressions need no DuckDB. */
#ifndef TARN_VALUE_DEFAULTS_H
#define TARN_VALUE_DEFAULTS_H

#include "tarn/value.h"

typedef enum {
    DEFAULT_CONSTANT, /* NULL too */
    DEFAULT_NOW,
    DEFAULT_TODAY,
    DEFAULT_UUID_V4,
    DEFAULT_UUID_V7,
    DEFAULT_OTHER_SQL,
} DefaultKind;

DefaultKind default_classify(const Column *column);
/* For any kind but the last. `now` is in microseconds from 1970, and the time zone is UTC. */
bool default_make_value(Arena *arena, const Column *column, DefaultKind kind, int64_t now, Value *value, Error *error);

#endif
