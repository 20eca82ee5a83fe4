/* What the files of this module share. */
#ifndef TARN_VALUE_PRIVATE_H
#define TARN_VALUE_PRIVATE_H

#include "tarn/value.h"

#include <string.h>
#include <strings.h>

#define DECIMAL_PRECISION_LIMIT 38
#define SECONDS_PER_DAY INT64_C(86400)
#define MICROS_PER_SECOND INT64_C(1000000)
#define NANOS_PER_SECOND INT64_C(1000000000)
#define MICROS_PER_DAY (SECONDS_PER_DAY * MICROS_PER_SECOND)
#define INT128_LIMIT ((Int128)(~(UInt128)0 >> 1))

/* Why text is not a value, as a constant phrase; NULL if it is one. Failing this way costs nothing on a cold load. */
typedef const char *Problem;

#define PROBLEM_RANGE "it is out of range"

/* ---- Scanning ---- */

typedef struct {
    const char *at, *end;
} Scanner;

static inline bool char_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline bool char_is_letter(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

static inline bool char_is_blank(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static inline bool char_is_one_of(char character, const char *set)
{
    return character != '\0' && strchr(set, character) != NULL;
}

static inline bool scan_done(const Scanner *scanner)
{
    return scanner->at == scanner->end;
}

/* NUL at the end. */
static inline char scan_peek(const Scanner *scanner)
{
    return (char)(scan_done(scanner) ? '\0' : *scanner->at);
}

static inline void scan_blanks(Scanner *scanner)
{
    while (char_is_blank(scan_peek(scanner)))
        scanner->at++;
}

/* Scans `text` without the blanks around it. */
static inline Scanner scan_start(Bytes text)
{
    while (text.size > 0 && char_is_blank(text.data[text.size - 1]))
        text.size--;
    const char *data = text.data == NULL ? "" : text.data;
    Scanner scanner = {data, text.data == NULL ? data : data + text.size};

    scan_blanks(&scanner);
    return scanner;
}

static inline Bytes scan_rest(const Scanner *scanner)
{
    return (Bytes){scanner->at, (size_t)(scanner->end - scanner->at)};
}

static inline bool scan_char(Scanner *scanner, char wanted)
{
    if (scan_done(scanner) || *scanner->at != wanted)
        return false;
    scanner->at++;
    return true;
}

/* Takes a character after any blanks. */
static inline bool scan_symbol(Scanner *scanner, char wanted)
{
    scan_blanks(scanner);
    return scan_char(scanner, wanted);
}

/* Takes `word` in any case. */
static inline bool scan_word(Scanner *scanner, const char *word)
{
    size_t size = strlen(word);

    if (scan_rest(scanner).size < size || strncasecmp(scanner->at, word, size) != 0)
        return false;
    scanner->at += size;
    return true;
}

/* Takes an optional sign, and says whether it was a minus. */
static inline bool scan_minus(Scanner *scanner)
{
    return !scan_char(scanner, '+') && scan_char(scanner, '-');
}

/* Takes up to `limit` digits, at most 18, and returns how many. */
static inline int scan_digits(Scanner *scanner, int limit, int64_t *number)
{
    int count = 0;
    int64_t sum = 0;

    for (; count < limit && char_is_digit(scan_peek(scanner)); count++)
        sum = sum * 10 + (*scanner->at++ - '0');
    *number = sum;
    return count;
}

static inline bool bytes_are_word(Bytes text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

/* Takes the rest of a string whose opening `quote` is taken, and in which that character is doubled. */
bool scan_quoted(Scanner *scanner, char quote, Buffer *out);

/* ---- Types ---- */

bool type_is_integer(Type type);
bool type_is_timestamp(Type type);
/* The range of a boolean, a decimal (unscaled) or an integer other than uint128. */
void type_range(Type type, Int128 *low, Int128 *high);
const char *type_base_name(TypeId id); /* without a decimal's precision */
/* column_require among the children of `parent`. */
bool column_require_field(const Column *parent, const char *name, const Column **field, Error *error);
/* Refuses a list or map with the wrong number of children, which a damaged catalog can hold. */
bool column_check_children(const Column *column, Error *error);
int column_height(const Column *column); /* 1 for a scalar */
/* This type is opaque text like an unknown one, but its rows can be inlined. */
bool column_is_timestamptz_ns(const Column *column);
/* The child that describes one of the items of a nested value. */
const Column *column_of_item(const Column *column, size_t index);

/* ---- Numbers ---- */

/* digits * 10^exponent, where `digits` does not end in zero. */
typedef struct {
    UInt128 digits;
    int64_t exponent;
    bool negative;
    bool too_long; /* the digits did not fit */
} Number;

Int128 number_power_of_ten(int exponent); /* up to 38 */
bool number_scan(Scanner *scanner, Number *number);
/* The magnitude times 10^scale, which must be whole. */
Problem number_scale(const Number *number, int scale, UInt128 *magnitude);
/* The fewest digits that read back as this finite value. */
Number number_of_real(double real, bool is_float32);
Problem number_read_exact(Type type, Scanner text, Value *value);
Problem number_read_real(Type type, Scanner text, double *real);
/* Whether `text` spells an integer, and `real`, the nearest float, is another number. */
bool number_is_rounded_integer(Scanner text, double real, bool is_float32);
void number_write_exact(Buffer *out, Type type, const Value *value);
void number_write_real(Buffer *out, double real, bool is_float32);

/* ---- Dates and times ---- */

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
Problem temporal_scan_clock(Scanner *scanner, Int128 *nanos);
Problem temporal_read_time(Type type, Scanner text, Value *value);
/* Reads a date or timestamp. */
Problem temporal_read_datetime(Type type, TextForm form, Scanner text, Value *value);
void temporal_write_clock(Buffer *out, uint64_t units, uint64_t units_per_second);
void temporal_write(Buffer *out, Type type, const Value *value);

Problem interval_read(Scanner text, Interval *interval);
void interval_write(Buffer *out, TextForm form, Interval interval);

/* ---- Whole values ---- */

/* value_parse without the message. Only types that hold bytes use the arena. */
Problem scalar_read(Arena *arena, Type type, TextForm form, Bytes text, Value *value);
/* Fails with a message that names the text, the type and the problem. */
bool scalar_refuse(Type type, Bytes text, Problem problem, Error *error);
/* Reads DuckDB's text of a list, struct or map. */
bool nested_read(Arena *arena, const Column *column, Bytes text, Value *value, Error *error);
/* Refuses a value whose cell DuckDB would misread. */
bool nested_check_readable(const Column *column, const Value *value, Error *error);
/* A struct whose fields are all NULL. */
Value nested_null_fields(Arena *arena, const Column *column);
/* Takes one JSON value. */
bool syntax_scan_json(Scanner *scanner);
bool syntax_is_json(Bytes text);

/* ---- Bounds ---- */

/*
 * Sets `low` and `high` around whatever a reader may find where the catalog recorded `text`, for an ordered type. False
 * if the text proves nothing. Both may be NaN.
 */
bool bounds_read_text(Arena *arena, Type type, TextForm form, const char *text, bool maybe_float32, Value *low,
                      Value *high);
/* Whether the value survives DuckDB's storing 128-bit integers as doubles. */
bool bounds_survives_storage(Type type, const Value *value);

/* ---- Partitions ---- */

/* The hour, counted from 1970, that holds a finite date or timestamp. */
int64_t transform_epoch_hour(Type type, Int128 units);
int64_t transform_calendar_part(TransformKind kind, int64_t epoch_hour);
/* The values that a transform other than identity can give. */
void transform_range(Transform transform, int64_t *low, int64_t *high);

/* ---- variant.c ---- */

Problem variant_check(Bytes bytes);
/* A value of a type that the encoding lacks becomes its text. */
Bytes variant_of_scalar(Arena *arena, Type type, const Value *value);

#endif
