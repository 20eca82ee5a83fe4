/* The calendar, and dates, times and intervals to and from text. */
#ifndef TARN_VALUE_TEMPORAL_H
#define TARN_VALUE_TEMPORAL_H

#include "scanner.h"

#define SECONDS_PER_DAY INT64_C(86400)
#define MICROS_PER_SECOND INT64_C(1000000)
#define NANOS_PER_SECOND INT64_C(1000000000)
#define MICROS_PER_DAY (SECONDS_PER_DAY * MICROS_PER_SECOND)

typedef struct {
    int64_t year; /* 0 is 1 BC */
    int month, day;
} CivilDate;

static inline int64_t floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static inline int64_t floor_remainder(int64_t number, int64_t divisor)
{
    return number % divisor + (number % divisor < 0 ? divisor : 0);
}

int64_t calendar_to_days(CivilDate date);
CivilDate calendar_from_days(int64_t days);
int calendar_month_length(int64_t year, int month);
/* These three take a date, time or timestamp type. */
int64_t temporal_units_per_day(Type type);
int64_t temporal_infinity(Type type);
bool temporal_is_infinite(Type type, const Value *value);
/* Whether DuckDB has this finite date or timestamp. */
bool temporal_in_range(Type type, Int128 units);

/* Takes H:MM[:SS[.fraction]] with any number of hours. */
ParseProblem temporal_scan_clock(Scanner *scanner, Int128 *nanos);
ParseProblem temporal_read_time(Type type, Scanner text, Value *value);
/* Reads a date or timestamp. */
ParseProblem temporal_read_datetime(Type type, TextForm form, Scanner text, Value *value);
void temporal_write_clock(Buffer *out, uint64_t units, uint64_t units_per_second);
void temporal_write(Buffer *out, Type type, const Value *value);

ParseProblem interval_read(Scanner text, Interval *interval);
void interval_write(Buffer *out, TextForm form, Interval interval);

#endif
