#include <string.h>

#include "tarn/lake.h"

#define DAY_MICROS INT64_C(86400000000)
#define LONGEST_DAYS 365000

bool duration_parse(Arena *arena, const char *text, int64_t *micros, Error *error)
{
    Value value;
    /* A number alone could be of any unit. */
    bool has_unit = text[strspn(text, "0123456789+-. ")] != '\0';

    if (has_unit && value_parse(arena, (Type){.id = TYPE_INTERVAL}, TEXT_API, bytes_of(text), &value, error)) {
        Int128 total = ((Int128)value.interval.months * 30 + value.interval.days) * DAY_MICROS + value.interval.micros;

        *micros = (int64_t)total;
        if (total >= 0 && total <= LONGEST_DAYS * DAY_MICROS)
            return true;
    }
    return error_set(error, ERROR_INVALID_REQUEST,
                     "expected a duration of up to 1000 years with its unit, such as 90s, 12h or 7d");
}

bool time_parse_relative(Arena *arena, const char *text, int direction, int64_t *time, Error *error)
{
    Value value;

    if (value_parse(arena, (Type){.id = TYPE_TIMESTAMPTZ}, TEXT_API, bytes_of(text), &value, error) &&
        value.integer >= 0 && value.integer <= LONGEST_DAYS * DAY_MICROS) {
        *time = (int64_t)value.integer;
        return true;
    }
    if (!duration_parse(arena, text, time, error))
        return error_set(error, ERROR_INVALID_REQUEST,
                         "expected a duration with its unit, such as 90s, 12h or 7d, or a timestamp from 1970 on, such "
                         "as 2026-01-31T12:00:00Z");
    *time = clock_wall_micros() + direction * *time;
    return true;
}
