/* Durations and relative times as people type them: an age, a lease, a token's life. */
#ifndef TARN_LAKE_DURATION_H
#define TARN_LAKE_DURATION_H

#include "tarn/value.h"

/* A duration such as `12h` or `7 days`. Refuses one that is negative, or has a unit that could be mistaken. */
bool duration_read(Arena *arena, const char *text, Interval *duration, Error *error);
/* The same as a length, where a month may count as 30 days. */
bool duration_parse(Arena *arena, const char *text, int64_t *micros, Error *error);
/* A timestamp, or a duration that leads by the calendar from `now` into the future (`direction` 1) or past (-1). */
bool time_parse_relative(Arena *arena, const char *text, int64_t now, int direction, int64_t *time, Error *error);

#endif
