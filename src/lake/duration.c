/* Durations are read as SQL intervals, less the spellings that a person could mean in two ways. */
#include "tarn/lake/duration.h"

#include <ctype.h>
#include <string.h>

#include "tarn/base/text.h"

#define DAY_MICROS INT64_C(86400000000)
#define LONGEST_DAYS 365000

static Int128 approximate_micros(Interval interval)
{
    return ((Int128)interval.months * 30 + interval.days) * DAY_MICROS + interval.micros;
}

/* SQL reads the unit m as minutes in either case. Many tools mean months by M, and so does anyone who writes 1y6m. */
static bool may_mean_months(const char *text, Interval interval)
{
    bool is_iso_8601 = toupper((unsigned char)text[strspn(text, " \t\r\n+-")]) == 'P';

    for (size_t i = 1; !is_iso_8601 && text[i] != '\0'; i++) {
        if ((text[i] == 'M' || (text[i] == 'm' && interval.months != 0)) && !isalpha((unsigned char)text[i - 1]) &&
            !isalpha((unsigned char)text[i + 1]))
            return true;
    }
    return false;
}

static bool read_interval(Arena *arena, const char *text, Interval *interval)
{
    Value value;
    /* A number alone could be of any unit. */
    bool has_unit = text[strspn(text, "0123456789+-. ")] != '\0';

    if (!has_unit || !value_parse(arena, (Type){.id = TYPE_INTERVAL}, TEXT_API, bytes_of(text), &value, &(Error){0}))
        return false;
    *interval = value.interval;
    return true;
}

bool duration_read(Arena *arena, const char *text, Interval *duration, Error *error)
{
    if (!read_interval(arena, text, duration) || approximate_micros(*duration) > (Int128)LONGEST_DAYS * DAY_MICROS)
        return error_set(error, ERROR_INVALID_REQUEST,
                         "expected a duration of up to 1000 years with its unit, such as 90s, 12h or 7d");
    if (duration->months < 0 || duration->days < 0 || duration->micros < 0)
        return error_set(error, ERROR_INVALID_REQUEST, "no part of a duration can be negative");
    if (may_mean_months(text, *duration)) {
        error_fill(error, ERROR_INVALID_REQUEST, "the duration \"%.100s\" is ambiguous: M could be months or minutes",
                   text);
        return error_hint(error, "write the unit out, as in \"6 months\" or \"6 minutes\"");
    }
    return true;
}

bool duration_parse(Arena *arena, const char *text, int64_t *micros, Error *error)
{
    Interval duration;

    if (!duration_read(arena, text, &duration, error))
        return false;
    *micros = (int64_t)approximate_micros(duration);
    return true;
}

bool time_parse_relative(Arena *arena, const char *text, int64_t now, int direction, int64_t *time, Error *error)
{
    Interval duration;
    Value value;

    if (value_parse(arena, (Type){.id = TYPE_TIMESTAMPTZ}, TEXT_API, bytes_of(text), &value, error) &&
        value.integer >= 0 && value.integer <= (Int128)LONGEST_DAYS * DAY_MICROS) {
        *time = (int64_t)value.integer;
        return true;
    }
    if (!read_interval(arena, text, &duration))
        return error_set(error, ERROR_INVALID_REQUEST,
                         "expected a duration with its unit, such as 90s, 12h or 7d, or a timestamp from 1970 on, such "
                         "as 2026-01-31T12:00:00Z");
    if (!duration_read(arena, text, &duration, error))
        return false;
    *time = calendar_add_months(now, direction * duration.months) +
            direction * (duration.days * DAY_MICROS + duration.micros);
    return true;
}
