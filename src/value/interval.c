/* Intervals to and from text: DuckDB's and PostgreSQL's spellings, and ISO 8601 durations. */
#include "number.h"
#include "temporal.h"

#include <stdlib.h>

#include "tarn/base/text.h"

#define MICROS_PER_HOUR (3600 * MICROS_PER_SECOND)

#define NOT_AN_INTERVAL "expected an interval such as '1 day 02:30:00' or 'P1DT2H30M'"
#define INEXACT "it would have to be rounded"
/* Amounts are read in billionths, and capped so that their products and sums stay within 128 bits. */
#define AMOUNT_SCALE 9
#define AMOUNT_UNIT 1000000000
#define PRODUCT_LIMIT ((UInt128)1 << 110)

typedef enum {
    FIELD_MONTHS,
    FIELD_DAYS,
    FIELD_MICROS,
} IntervalField;

typedef struct {
    const char *names[5];
    IntervalField field;
    int64_t size;
} IntervalUnit;

typedef struct {
    Int128 months, days, micros;
} IntervalSum;

static const IntervalUnit UNITS[] = {
    {{"millennium", "millennia"}, FIELD_MONTHS, 12000},
    {{"century", "centuries"}, FIELD_MONTHS, 1200},
    {{"decade"}, FIELD_MONTHS, 120},
    {{"year", "yr", "y"}, FIELD_MONTHS, 12},
    {{"quarter"}, FIELD_MONTHS, 3},
    {{"month", "mon"}, FIELD_MONTHS, 1},
    {{"week", "w"}, FIELD_DAYS, 7},
    {{"day", "d"}, FIELD_DAYS, 1},
    {{"hour", "hr", "h"}, FIELD_MICROS, 3600 * MICROS_PER_SECOND},
    {{"minute", "min", "m"}, FIELD_MICROS, 60 * MICROS_PER_SECOND},
    {{"second", "sec", "s"}, FIELD_MICROS, MICROS_PER_SECOND},
    {{"millisecond", "msec", "ms"}, FIELD_MICROS, 1000},
    {{"microsecond", "usec", "us"}, FIELD_MICROS, 1},
};

static const IntervalUnit *find_unit(Bytes word)
{
    /* "ms" is not the plural of "m". */
    if (word.size > 2 && char_is_one_of(word.data[word.size - 1], "sS") && !bytes_are_word(word, "centuries"))
        word.size--;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        for (const char *const *name = UNITS[i].names; *name != NULL; name++)
            if (bytes_are_word(word, *name))
                return &UNITS[i];
    return NULL;
}

static ParseProblem add_amount(IntervalSum *sum, const Number *number, const IntervalUnit *unit)
{
    UInt128 amount = 0;

    if (unit == NULL)
        return NOT_AN_INTERVAL;
    ParseProblem problem = number_scale(number, AMOUNT_SCALE, &amount);

    if (problem != NULL)
        return problem;
    if (amount > PRODUCT_LIMIT / (UInt128)unit->size)
        return PROBLEM_RANGE;
    Int128 billionths = (Int128)amount * unit->size * (number->negative ? -1 : 1);

    if (unit->field == FIELD_DAYS) {
        sum->days += billionths / AMOUNT_UNIT;
        billionths = billionths % AMOUNT_UNIT * MICROS_PER_DAY;
    }
    *(unit->field == FIELD_MONTHS ? &sum->months : &sum->micros) += billionths / AMOUNT_UNIT;
    return billionths % AMOUNT_UNIT != 0 ? INEXACT : NULL;
}

static ParseProblem add_clock(IntervalSum *sum, Scanner *scanner)
{
    bool negative = scan_minus(scanner);
    Int128 nanos = 0;
    ParseProblem problem = temporal_scan_clock(scanner, &nanos);

    sum->micros += (negative ? -nanos : nanos) / 1000;
    return problem == NULL && nanos % 1000 != 0 ? INEXACT : problem;
}

static ParseProblem add_term(IntervalSum *sum, Scanner *scanner)
{
    Scanner ahead = *scanner;
    Number number;

    if (!number_scan(&ahead, &number))
        return NOT_AN_INTERVAL;
    if (scan_peek(&ahead) == ':')
        return add_clock(sum, scanner);
    scan_blanks(&ahead);
    *scanner = ahead;
    while (char_is_letter(scan_peek(scanner)))
        scanner->at++;
    return add_amount(sum, &number, find_unit((Bytes){ahead.at, (size_t)(scanner->at - ahead.at)}));
}

static ParseProblem read_words(Scanner text, IntervalSum *sum, bool *negated)
{
    scan_char(&text, '@');
    do {
        scan_blanks(&text);
        ParseProblem problem = add_term(sum, &text);

        if (problem != NULL)
            return problem;
        scan_symbol(&text, ',');
        scan_blanks(&text);
        *negated = bytes_are_word(scan_rest(&text), "ago");
    } while (!scan_done(&text) && !*negated);
    return NULL;
}

/* Reads what follows the P. */
static ParseProblem read_iso(Scanner text, IntervalSum *sum)
{
    bool in_time = false;
    ParseProblem problem = NULL;

    do {
        Number number;

        in_time = in_time || scan_word(&text, "T");
        if (!number_scan(&text, &number) || !char_is_one_of(scan_peek(&text), in_time ? "HMShms" : "YMWDymwd"))
            return NOT_AN_INTERVAL;
        Bytes letter = {text.at++, 1};

        problem =
            add_amount(sum, &number, find_unit(!in_time && bytes_are_word(letter, "M") ? bytes_of("month") : letter));
    } while (problem == NULL && !scan_done(&text));
    return problem;
}

ParseProblem interval_read(Scanner text, Interval *interval)
{
    IntervalSum sum = {0};
    Scanner iso = text;
    bool negated = scan_minus(&iso);
    ParseProblem problem = scan_word(&iso, "P") ? read_iso(iso, &sum) : read_words(text, &sum, &negated);

    if (problem != NULL)
        return problem;
    if (negated)
        sum = (IntervalSum){-sum.months, -sum.days, -sum.micros};
    *interval = (Interval){(int32_t)sum.months, (int32_t)sum.days, (int64_t)sum.micros};
    return interval->months == sum.months && interval->days == sum.days && interval->micros == sum.micros
               ? NULL
               : PROBLEM_RANGE;
}

static void write_term(Buffer *out, size_t start, int32_t amount, const char *unit)
{
    if (amount != 0)
        buffer_printf(out, "%s%" PRId32 " %s%s", out->size > start ? " " : "", amount, unit,
                      amount == 1 || amount == -1 ? "" : "s");
}

void interval_write(Buffer *out, TextForm form, Interval interval)
{
    size_t start = out->size;

    if (form == TEXT_POSTGRES) {
        buffer_printf(out, "%+" PRId32 " months %+" PRId32 " days %+" PRId64 " microseconds", interval.months,
                      interval.days, interval.micros);
        return;
    }
    write_term(out, start, interval.months / 12, "year");
    write_term(out, start, interval.months % 12, "month");
    write_term(out, start, interval.days, "day");
    if (out->size > start) {
        if (interval.micros == 0)
            return;
        buffer_add_char(out, ' ');
    }
    /* DuckDB reads no more than nine digits of hours in a clock time. */
    if (form == TEXT_DUCKDB && llabs(interval.micros / MICROS_PER_HOUR) > 999999999) {
        buffer_printf(out, "%" PRId64 " hours %" PRId64 " microseconds", interval.micros / MICROS_PER_HOUR,
                      interval.micros % MICROS_PER_HOUR);
        return;
    }
    if (interval.micros < 0)
        buffer_add_char(out, '-');
    temporal_write_clock(out, interval.micros < 0 ? -(uint64_t)interval.micros : (uint64_t)interval.micros,
                         MICROS_PER_SECOND);
}
