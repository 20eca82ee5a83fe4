/* Exact and floating-point numbers, as DuckDB reads and converts them. */
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "literal.h"

#define UINT128_LARGEST (~(UInt128)0)
#define EXPONENT_LIMIT 1000
/* DuckDB converts a long decimal in up to four rounded steps. */
#define CAST_ERROR_STEPS 4

bool exact_limit(Type type, bool negative, UInt128 *limit)
{
    if (type.id == TYPE_BOOLEAN) {
        *limit = negative ? 0 : 1;
    } else if (type.id >= TYPE_INT8 && type.id <= TYPE_INT128) {
        *limit = ((UInt128)1 << ((8U << (type.id - TYPE_INT8)) - 1)) - (negative ? 0 : 1);
    } else if (type.id >= TYPE_UINT8 && type.id <= TYPE_UINT128) {
        *limit = negative ? 0 : UINT128_LARGEST >> (128 - (8U << (type.id - TYPE_UINT8)));
    } else if (type.id == TYPE_DECIMAL) {
        *limit = 0;
        for (int i = 0; i < type.precision; i++)
            *limit = *limit * 10 + 9;
    } else {
        return false;
    }
    return true;
}

typedef struct {
    const char *at, *end;
    bool overflow;
} NumberScanner;

static bool scan_char(NumberScanner *scanner, char wanted)
{
    if (scanner->at == scanner->end || tolower((unsigned char)*scanner->at) != wanted)
        return false;
    scanner->at++;
    return true;
}

/* True for a minus. */
static bool scan_sign(NumberScanner *scanner)
{
    return !scan_char(scanner, '+') && scan_char(scanner, '-');
}

/* Appends digits, which underscores may separate, and counts them. */
static size_t scan_digits(NumberScanner *scanner, UInt128 *digits)
{
    size_t count = 0;

    for (; scanner->at < scanner->end; scanner->at++) {
        if (*scanner->at == '_' && count > 0 && scanner->at + 1 < scanner->end &&
            isdigit((unsigned char)scanner->at[1]))
            continue;
        if (!isdigit((unsigned char)*scanner->at))
            break;
        unsigned digit = (unsigned)(*scanner->at - '0');

        scanner->overflow |= *digits > (UINT128_LARGEST - digit) / 10;
        *digits = *digits * 10 + digit;
        count++;
    }
    return count;
}

CastOutcome exact_parse(Bytes text, ExactNumber *number)
{
    NumberScanner scanner = {text.data, text.data + text.size, false};
    UInt128 exponent = 0;
    bool exponent_negative = false;

    *number = (ExactNumber){.negative = scan_sign(&scanner)};
    size_t whole = scan_digits(&scanner, &number->digits);

    if (whole == 1 && number->digits == 0 && (scan_char(&scanner, 'x') || scan_char(&scanner, 'b')))
        return OUTCOME_UNSURE;
    size_t fraction = scan_char(&scanner, '.') ? scan_digits(&scanner, &number->digits) : 0;

    if (scan_char(&scanner, 'e')) {
        exponent_negative = scan_sign(&scanner);
        if (scan_digits(&scanner, &exponent) == 0)
            return OUTCOME_INVALID;
    }
    if (whole + fraction == 0 || scanner.at != scanner.end)
        return OUTCOME_INVALID;
    if (scanner.overflow || exponent > EXPONENT_LIMIT || fraction > EXPONENT_LIMIT)
        return OUTCOME_UNSURE;
    number->scale = (int)fraction + (exponent_negative ? (int)exponent : -(int)exponent);
    return OUTCOME_DONE;
}

bool exact_rescale(ExactNumber *number, int scale, bool *inexact)
{
    *inexact = false;
    for (; number->scale > scale && number->digits != 0; number->scale--) {
        *inexact |= number->digits % 10 != 0;
        number->digits /= 10;
    }
    for (; number->scale < scale && number->digits != 0; number->scale++) {
        if (number->digits > UINT128_LARGEST / 10)
            return false;
        number->digits *= 10;
    }
    number->scale = scale;
    return true;
}

static double real_step(double real, bool single, double towards)
{
    return single ? nextafterf((float)real, (float)towards) : nextafter(real, towards);
}

RealSpan exact_to_real(ExactNumber number, TypeId real_type)
{
    bool single = real_type == TYPE_FLOAT32;
    /* With both sides of the division exact in the type, every method gives the correctly rounded result. */
    bool simple =
        number.digits < (UInt128)1 << (single ? FLT_MANT_DIG : DBL_MANT_DIG) && number.scale <= (single ? 10 : 22);
    double power = pow(10, number.scale);
    double real = (double)number.digits / power;

    if (number.scale == 0 && number.digits <= INT64_MAX) {
        simple = true;
        real = single ? (float)number.digits : real;
    } else if (single) {
        real = simple ? (float)number.digits / (float)power : (float)real;
    }
    real = number.negative ? -real : real;
    RealSpan span = {real, real};

    for (int i = 0; !simple && number.digits != 0 && i < CAST_ERROR_STEPS; i++)
        span = (RealSpan){real_step(span.low, single, -INFINITY), real_step(span.high, single, INFINITY)};
    return span;
}

bool real_parse(Arena *arena, Bytes text, TypeId real_type, double *real)
{
    char *plain = arena_alloc(arena, text.size + 1);
    char *end = NULL;
    size_t size = 0;

    for (size_t i = 0; i < text.size; i++) {
        /* strtod would read hexadecimal, which DuckDB does not. */
        if (tolower((unsigned char)text.data[i]) == 'x')
            return false;
        if (text.data[i] != '_')
            plain[size++] = text.data[i];
    }
    *real = real_type == TYPE_FLOAT32 ? strtof(plain, &end) : strtod(plain, &end);
    return size > 0 && end == plain + size;
}
