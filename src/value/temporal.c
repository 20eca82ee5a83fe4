/* Dates, times and timestamps to and from text. */
#include "temporal.h"

#include <stdlib.h>

#define NANOS_PER_HOUR (3600 * NANOS_PER_SECOND)
#define NANOS_PER_DAY (24 * NANOS_PER_HOUR)
#define NOT_A_DATE "expected a date written as YYYY-MM-DD"
#define NOT_A_TIME "expected a time written as HH:MM:SS"
#define NOT_A_ZONE "expected nothing more, or a time zone written as Z, UTC or an offset such as +02:00"
#define TOO_PRECISE "it is more precise than the type, and would have to be rounded"

static ParseProblem scan_fraction(Scanner *scanner, int64_t *nanos)
{
    static const int32_t NANOS_PER_DIGIT[] = {0, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    int count = scan_digits(scanner, 9, nanos);

    if (count == 0)
        return NOT_A_TIME;
    *nanos *= NANOS_PER_DIGIT[count];
    while (scan_peek(scanner) == '0')
        scanner->at++;
    return char_is_digit(scan_peek(scanner)) ? TOO_PRECISE : NULL;
}

ParseProblem temporal_scan_clock(Scanner *scanner, Int128 *nanos)
{
    int64_t hours = 0;
    int64_t minutes = 0;
    int64_t seconds = 0;
    int64_t fraction = 0;
    ParseProblem problem = NULL;

    if (scan_digits(scanner, 12, &hours) == 0 || !scan_char(scanner, ':') || scan_digits(scanner, 2, &minutes) == 0)
        return NOT_A_TIME;
    if (scan_char(scanner, ':')) {
        if (scan_digits(scanner, 2, &seconds) == 0)
            return NOT_A_TIME;
        if (scan_char(scanner, '.'))
            problem = scan_fraction(scanner, &fraction);
    }
    *nanos = (Int128)(hours * 3600 + minutes * 60 + seconds) * NANOS_PER_SECOND + fraction;
    return minutes > 59 || seconds > 59 ? "minutes and seconds go up to 59" : problem;
}

static ParseProblem scan_time_of_day(Scanner *scanner, int64_t *nanos)
{
    Int128 clock = 0;
    ParseProblem problem = temporal_scan_clock(scanner, &clock);

    if (problem != NULL)
        return problem;
    if (clock > NANOS_PER_DAY)
        return "a day ends at 24:00:00";
    *nanos = (int64_t)clock;
    scan_blanks(scanner);
    if (!char_is_letter(scan_peek(scanner)))
        return NULL;
    bool afternoon = scan_word(scanner, "pm");

    if (!afternoon && !scan_word(scanner, "am"))
        return NULL;
    if (*nanos < NANOS_PER_HOUR || *nanos >= 13 * NANOS_PER_HOUR)
        return "with AM or PM the hour goes from 1 to 12";
    *nanos = *nanos % (12 * NANOS_PER_HOUR) + (afternoon ? 12 * NANOS_PER_HOUR : 0);
    return NULL;
}

/* Takes all that is left, which may be nothing. */
static ParseProblem scan_zone(Scanner *scanner, int64_t *offset_seconds)
{
    int64_t hours = 0;
    int64_t minutes = 0;
    int64_t seconds = 0;

    *offset_seconds = 0;
    scan_blanks(scanner);
    if (char_is_letter(scan_peek(scanner)) && !scan_word(scanner, "z") && !scan_word(scanner, "utc") &&
        !scan_word(scanner, "gmt"))
        return NOT_A_ZONE;
    if (scan_done(scanner))
        return NULL;
    bool negative = scan_char(scanner, '-');

    if ((!negative && !scan_char(scanner, '+')) || scan_digits(scanner, 2, &hours) == 0)
        return NOT_A_ZONE;
    if ((scan_char(scanner, ':') || !scan_done(scanner)) && scan_digits(scanner, 2, &minutes) != 2)
        return NOT_A_ZONE;
    if ((scan_char(scanner, ':') && scan_digits(scanner, 2, &seconds) != 2) || !scan_done(scanner))
        return NOT_A_ZONE;
    *offset_seconds = (hours * 3600 + minutes * 60 + seconds) * (negative ? -1 : 1);
    return hours > 15 || minutes > 59 || seconds > 59 ? "an offset goes up to 15:59:59" : NULL;
}

ParseProblem temporal_read_time(Type type, Scanner text, Value *value)
{
    int64_t nanos = 0;
    int64_t offset = 0;
    ParseProblem problem = scan_time_of_day(&text, &nanos);

    if (problem == NULL)
        problem = scan_zone(&text, &offset);
    if (problem != NULL)
        return problem;
    if (type.id != TYPE_TIME_NS && nanos % 1000 != 0)
        return TOO_PRECISE;
    if (type.id == TYPE_TIMETZ) {
        value->timetz.micros = nanos / 1000;
        value->timetz.offset_seconds = (int32_t)offset;
        return NULL;
    }
    value->integer = type.id == TYPE_TIME_NS ? nanos : nanos / 1000;
    return offset != 0 ? "only timetz keeps an offset" : NULL;
}

static ParseProblem scan_date_fields(Scanner *scanner, CivilDate *date)
{
    int64_t month = 0;
    int64_t day = 0;
    int year_digits = scan_digits(scanner, 8, &date->year);
    char separator = scan_peek(scanner);

    if (year_digits == 8) {
        *date = (CivilDate){date->year / 10000, (int)(date->year / 100 % 100), (int)(date->year % 100)};
        return NULL;
    }
    if (year_digits == 0 || (separator != '-' && separator != '/' && separator != '.'))
        return NOT_A_DATE;
    scanner->at++;
    if (scan_digits(scanner, 2, &month) == 0 || !scan_char(scanner, separator) || scan_digits(scanner, 2, &day) == 0)
        return NOT_A_DATE;
    if (year_digits < 3)
        return "the order of day, month and year is ambiguous; write it as YYYY-MM-DD";
    date->month = (int)month;
    date->day = (int)day;
    return char_is_digit(scan_peek(scanner)) ? NOT_A_DATE : NULL;
}

static ParseProblem scan_date(Scanner *scanner, int64_t *days)
{
    CivilDate date = {0};
    bool negative = scan_minus(scanner);
    ParseProblem problem = scan_date_fields(scanner, &date);

    if (problem != NULL)
        return problem;
    scan_blanks(scanner);
    if (scan_peek(scanner) == '(' && scan_word(scanner, "(BC)")) {
        if (negative || date.year == 0)
            return "years BC count from 1";
        date.year = 1 - date.year;
        scan_blanks(scanner);
    } else if (negative) {
        date.year = -date.year;
    }
    if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > calendar_month_length(date.year, date.month))
        return "the calendar has no such day";
    *days = calendar_to_days(date);
    return NULL;
}

static bool read_infinity(Type type, Scanner text, Value *value)
{
    bool negative = scan_minus(&text);

    if (!char_is_letter(scan_peek(&text)) ||
        !(bytes_are_word(scan_rest(&text), "infinity") || bytes_are_word(scan_rest(&text), "inf")))
        return false;
    value->integer = negative ? -temporal_infinity(type) : temporal_infinity(type);
    return true;
}

ParseProblem temporal_read_datetime(Type type, TextForm form, Scanner text, Value *value)
{
    int64_t days = 0;
    int64_t nanos = 0;
    int64_t offset = 0;

    if (read_infinity(type, text, value))
        return NULL;
    ParseProblem problem = scan_date(&text, &days);

    if (problem == NULL && (scan_char(&text, 'T') || scan_char(&text, 't') || char_is_digit(scan_peek(&text))))
        problem = scan_time_of_day(&text, &nanos);
    if (problem == NULL)
        problem = scan_zone(&text, &offset);
    if (problem != NULL)
        return problem;
    if (type.id == TYPE_DATE && (nanos != 0 || offset != 0))
        return "a date has no time of day or offset";
    /* Its writer may have meant either the clock time or the instant. */
    if (form == TEXT_STATS && type.id != TYPE_TIMESTAMPTZ && offset != 0)
        return "the type has no time zone";
    int64_t per_day = temporal_units_per_day(type);
    int64_t nanos_per_unit = NANOS_PER_DAY / per_day;

    nanos -= offset * NANOS_PER_SECOND;
    if (nanos % nanos_per_unit != 0)
        return TOO_PRECISE;
    value->integer = (Int128)days * per_day + nanos / nanos_per_unit;
    return temporal_in_range(type, value->integer) ? NULL : PROBLEM_RANGE;
}

static void write_padded(Buffer *out, int64_t number, int64_t smallest_unpadded)
{
    for (; smallest_unpadded > 1 && number < smallest_unpadded; smallest_unpadded /= 10)
        buffer_add_char(out, '0');
    buffer_add_int(out, number);
}

static void write_field(Buffer *out, char separator, int64_t number)
{
    buffer_add_char(out, separator);
    write_padded(out, number, 10);
}

void temporal_write_clock(Buffer *out, uint64_t units, uint64_t units_per_second)
{
    uint64_t seconds = units / units_per_second;
    uint64_t fraction = units % units_per_second;

    write_padded(out, (int64_t)(seconds / 3600), 10);
    write_field(out, ':', (int64_t)(seconds / 60 % 60));
    write_field(out, ':', (int64_t)(seconds % 60));
    if (fraction == 0)
        return;
    buffer_add_char(out, '.');
    write_padded(out, (int64_t)fraction, (int64_t)(units_per_second / 10));
    while (out->data[out->size - 1] == '0')
        out->size--;
}

static void write_date(Buffer *out, int64_t days)
{
    CivilDate date = calendar_from_days(days);

    write_padded(out, date.year > 0 ? date.year : 1 - date.year, 1000);
    write_field(out, '-', date.month);
    write_field(out, '-', date.day);
    if (date.year <= 0)
        buffer_add_text(out, " (BC)");
}

static void write_offset(Buffer *out, int32_t offset_seconds)
{
    int seconds = abs(offset_seconds);

    write_field(out, offset_seconds < 0 ? '-' : '+', seconds / 3600);
    if (seconds % 3600 != 0)
        write_field(out, ':', seconds / 60 % 60);
    if (seconds % 60 != 0)
        write_field(out, ':', seconds % 60);
}

void temporal_write(Buffer *out, Type type, const Value *value)
{
    int64_t per_day = temporal_units_per_day(type);
    uint64_t per_second = (uint64_t)(per_day / SECONDS_PER_DAY);

    if (type.id == TYPE_TIMETZ) {
        temporal_write_clock(out, (uint64_t)value->timetz.micros, MICROS_PER_SECOND);
        write_offset(out, value->timetz.offset_seconds);
    } else if (type.id == TYPE_TIME || type.id == TYPE_TIME_NS) {
        temporal_write_clock(out, (uint64_t)value->integer, per_second);
    } else if (temporal_is_infinite(type, value)) {
        buffer_add_text(out, value->integer < 0 ? "-infinity" : "infinity");
    } else if (type.id == TYPE_DATE) {
        write_date(out, (int64_t)value->integer);
    } else {
        write_date(out, floor_divide((int64_t)value->integer, per_day));
        buffer_add_char(out, ' ');
        temporal_write_clock(out, (uint64_t)floor_remainder((int64_t)value->integer, per_day), per_second);
        if (type.id == TYPE_TIMESTAMPTZ)
            write_offset(out, 0);
    }
}
