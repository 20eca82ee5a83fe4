/* Date and time text in a filter. Unlike a stored value, it may be finer than the type that it is compared with. */
#include <ctype.h>
#include <string.h>

#include "literal.h"

/* Digits beyond nanoseconds are dropped. */
#define FRACTION_DIGITS 9

typedef struct {
    Int128 midnight; /* of the date as written */
    Int128 local;    /* as written, without regard to the offset */
    int64_t offset;
} DateTime;

int64_t datetime_unit_nanos(TypeId type)
{
    switch (type) {
    case TYPE_DATE:
        return NANOS_PER_DAY;
    case TYPE_TIMESTAMP_S:
        return NANOS_PER_SECOND;
    case TYPE_TIMESTAMP_MS:
        return 1000000;
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return 1000;
    case TYPE_TIME_NS:
    case TYPE_TIMESTAMP_NS:
        return 1;
    default:
        return 0;
    }
}

bool datetime_is_time_of_day(TypeId type)
{
    return type == TYPE_TIME || type == TYPE_TIME_NS;
}

Int128 datetime_floor(Int128 nanos, int64_t unit)
{
    Int128 remainder = nanos % unit;

    return nanos - (remainder < 0 ? remainder + unit : remainder);
}

static bool parse_as(Arena *arena, TypeId type, Bytes text, Int128 *integer)
{
    Value value;
    Error ignored;

    if (!value_parse(arena, (Type){.id = type}, TEXT_API, text, &value, &ignored))
        return false;
    *integer = value.integer;
    return true;
}

static size_t count_digits(Bytes text, size_t from)
{
    size_t at = from;

    while (at < text.size && isdigit((unsigned char)text.data[at]))
        at++;
    return at - from;
}

/* Nothing, Z, UTC, or +HH[[:]MM[:SS]]. */
static CastOutcome parse_offset(Bytes text, int64_t *offset)
{
    size_t at = 1;

    *offset = 0;
    if (text.size == 0 || literal_is_word(text, "z") || literal_is_word(text, "utc"))
        return OUTCOME_DONE;
    if (text.data[0] != '+' && text.data[0] != '-')
        return isalpha((unsigned char)text.data[0]) ? OUTCOME_UNSURE : OUTCOME_INVALID;
    for (int64_t seconds = 3600; seconds > 0 && count_digits(text, at) >= 2; seconds /= 60) {
        *offset += ((text.data[at] - '0') * 10 + text.data[at + 1] - '0') * seconds * NANOS_PER_SECOND;
        at += at + 3 < text.size && text.data[at + 2] == ':' ? 3 : 2;
    }
    *offset = text.data[0] == '-' ? -*offset : *offset;
    return at > 1 && at == text.size ? OUTCOME_DONE : OUTCOME_INVALID;
}

/* Adds a time of day and its offset to `datetime`. */
static CastOutcome parse_time(Arena *arena, Bytes text, DateTime *datetime)
{
    size_t size = 0;
    Int128 nanos = 0;

    while (size < text.size && (isdigit((unsigned char)text.data[size]) || text.data[size] == ':'))
        size++;
    size_t end = size;

    if (size < text.size && text.data[size] == '.') {
        size_t digits = count_digits(text, size + 1);

        end += digits + 1;
        size += digits == 0 ? 0 : MIN_OF(digits, FRACTION_DIGITS) + 1;
    }
    if (!parse_as(arena, TYPE_TIME_NS, (Bytes){text.data, size}, &nanos))
        return OUTCOME_INVALID;
    datetime->local += nanos;
    return parse_offset(literal_trim((Bytes){text.data + end, text.size - end}), &datetime->offset);
}

static CastOutcome parse_timestamp(Arena *arena, Bytes text, DateTime *datetime)
{
    const char *colon = memchr(text.data, ':', text.size);
    size_t time_start = colon == NULL ? text.size : (size_t)(colon - text.data);
    Int128 days = 0;

    while (colon != NULL && time_start > 0 && isdigit((unsigned char)text.data[time_start - 1]))
        time_start--;
    Bytes date = literal_trim((Bytes){text.data, time_start});

    if (colon != NULL && date.size > 0 && tolower((unsigned char)date.data[date.size - 1]) == 't')
        date.size--;
    if (!literal_is_word(date, "epoch") && !parse_as(arena, TYPE_DATE, date, &days))
        return OUTCOME_INVALID;
    if (days == INT32_MAX || days == -INT32_MAX) {
        datetime->midnight = datetime->local = days > 0 ? NANOS_INFINITE : -NANOS_INFINITE;
        return colon == NULL ? OUTCOME_DONE : OUTCOME_INVALID;
    }
    datetime->midnight = datetime->local = days * NANOS_PER_DAY;
    if (colon == NULL)
        return OUTCOME_DONE;
    return parse_time(arena, (Bytes){text.data + time_start, text.size - time_start}, datetime);
}

static CastOutcome parse_time_of_day(Arena *arena, Bytes text, DateTime *datetime)
{
    CastOutcome outcome = parse_time(arena, text, datetime);

    /* DuckDB also takes the time out of a timestamp, and drops an offset. */
    if (outcome == OUTCOME_INVALID)
        return parse_timestamp(arena, text, datetime) == OUTCOME_INVALID ? OUTCOME_INVALID : OUTCOME_UNSURE;
    return datetime->offset == 0 ? outcome : OUTCOME_UNSURE;
}

CastOutcome datetime_parse(Arena *arena, Bytes text, TypeId type, NanoSpan *span)
{
    DateTime datetime = {0};
    CastOutcome outcome = datetime_is_time_of_day(type) ? parse_time_of_day(arena, text, &datetime)
                                                        : parse_timestamp(arena, text, &datetime);

    if (outcome != OUTCOME_DONE)
        return outcome;
    Int128 utc = datetime.local - datetime.offset;
    /* DuckDB drops the offset for some types without a zone, and applies it for others. */
    Int128 local = type == TYPE_TIMESTAMPTZ ? utc : datetime.local;
    int64_t own_unit = datetime_unit_nanos(type);
    /* Beside timestamps in an IN list, a date's text is read as one of them. */
    int64_t unit = type == TYPE_DATE ? NANOS_PER_SECOND : MAX_OF(own_unit, 1);

    *span = (NanoSpan){MIN_OF(local, utc), MAX_OF(local, utc)};
    if (local == NANOS_INFINITE || local == -NANOS_INFINITE)
        return OUTCOME_DONE;
    /* It cuts digits beyond microseconds, but rounds to seconds and milliseconds. */
    span->low = datetime_floor(span->low, unit);
    if (unit > datetime_unit_nanos(TYPE_TIMESTAMP))
        span->high = datetime_floor(span->high + unit - 1, unit);
    if (type == TYPE_DATE)
        span->low = MIN_OF(span->low, datetime.midnight);
    return OUTCOME_DONE;
}
