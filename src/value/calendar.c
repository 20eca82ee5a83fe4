/* The proleptic Gregorian calendar, and the units and ranges of dates and timestamps. */
#include "temporal.h"

#define DAYS_PER_400_YEARS 146097
/* Years are counted from March here, which puts the leap day last. This is 1970-01-01 counted from 0000-03-01. */
#define EPOCH_DAY 719468

static int64_t days_before_year(int64_t year)
{
    return year * 365 + floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
}

/* From March on, every five months have 153 days. */
static int days_before_month(int months_since_march)
{
    return (153 * months_since_march + 2) / 5;
}

int64_t calendar_to_days(CivilDate date)
{
    return days_before_year(date.year - (date.month < 3)) + days_before_month((date.month + 9) % 12) + date.day - 1 -
           EPOCH_DAY;
}

CivilDate calendar_from_days(int64_t days)
{
    int64_t day = days + EPOCH_DAY;
    int64_t year = floor_divide(day * 400, DAYS_PER_400_YEARS) + 1;

    while (days_before_year(year) > day)
        year--;
    int day_of_year = (int)(day - days_before_year(year));
    int months = (5 * day_of_year + 2) / 153;

    return (CivilDate){year + (months >= 10), (months + 2) % 12 + 1, day_of_year - days_before_month(months) + 1};
}

int calendar_month_length(int64_t year, int month)
{
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

int64_t calendar_add_months(int64_t time, int32_t months)
{
    CivilDate date = calendar_from_days(floor_divide(time, MICROS_PER_DAY));
    int64_t month = date.year * 12 + date.month - 1 + months;

    date.year = floor_divide(month, 12);
    date.month = (int)floor_remainder(month, 12) + 1;
    date.day = MIN_OF(date.day, calendar_month_length(date.year, date.month));
    return calendar_to_days(date) * MICROS_PER_DAY + floor_remainder(time, MICROS_PER_DAY);
}

int64_t temporal_units_per_day(Type type)
{
    switch (type.id) {
    case TYPE_DATE:
        return 1;
    case TYPE_TIMESTAMP_S:
        return SECONDS_PER_DAY;
    case TYPE_TIMESTAMP_MS:
        return SECONDS_PER_DAY * 1000;
    case TYPE_TIMESTAMP_NS:
    case TYPE_TIME_NS:
        return SECONDS_PER_DAY * NANOS_PER_SECOND;
    default:
        return MICROS_PER_DAY;
    }
}

int64_t temporal_infinity(Type type)
{
    return type.id == TYPE_DATE ? INT32_MAX : INT64_MAX;
}

bool temporal_is_infinite(Type type, const Value *value)
{
    return value->integer >= temporal_infinity(type) || value->integer <= -temporal_infinity(type);
}

/* DuckDB reads seconds and milliseconds through microseconds, and needs the day's midnight to fit as well. */
bool temporal_in_range(Type type, Int128 units)
{
    if (type.id == TYPE_DATE)
        return units > -INT32_MAX && units < INT32_MAX;
    if (type.id == TYPE_TIMESTAMP_NS)
        return units >= -(INT64_MAX - INT64_MAX % (MICROS_PER_DAY * 1000)) && units < INT64_MAX;
    if (type.id == TYPE_TIMESTAMP_S || type.id == TYPE_TIMESTAMP_MS)
        units *= type.id == TYPE_TIMESTAMP_S ? MICROS_PER_SECOND : 1000;
    return units >= -(INT64_MAX - INT64_MAX % MICROS_PER_DAY) && units < INT64_MAX;
}
