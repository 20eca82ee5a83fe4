/* Integers, decimals and floats to and from text. */
#include "number.h"
#include "type.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tarn/base/memory.h"

#define NOT_A_NUMBER "expected a number"
#define MAGNITUDE_LIMIT (~(UInt128)0)
#define DIGITS_SIZE 40
/* Beyond the length of any text, so that capping an exponent changes no result. */
#define EXPONENT_LIMIT INT64_C(1000000000000)

Int128 number_power_of_ten(int exponent)
{
    Int128 power = 1;

    for (int i = 0; i < exponent; i++)
        power *= 10;
    return power;
}

static bool shift_left(UInt128 *digits, int64_t places)
{
    for (; places > 0 && *digits != 0; places--) {
        if (*digits > MAGNITUDE_LIMIT / 10)
            return false;
        *digits *= 10;
    }
    return true;
}

static int64_t scan_exponent(Scanner *scanner)
{
    Scanner ahead = *scanner;
    int64_t exponent = 0;

    if (!scan_char(&ahead, 'e') && !scan_char(&ahead, 'E'))
        return 0;
    bool negative = scan_minus(&ahead);

    for (; char_is_digit(scan_peek(&ahead)); *scanner = ahead) {
        exponent = exponent * 10 + (*ahead.at++ - '0');
        exponent = MIN_OF(exponent, EXPONENT_LIMIT);
    }
    return negative ? -exponent : exponent;
}

bool number_scan(Scanner *scanner, Number *number)
{
    bool after_point = false;
    bool has_digit = false;
    int64_t zeros = 0;

    *number = (Number){.negative = scan_minus(scanner)};
    for (;; scanner->at++) {
        char next = scan_peek(scanner);

        if (next == '.' && !after_point) {
            after_point = true;
            continue;
        }
        if (!char_is_digit(next))
            break;
        has_digit = true;
        number->exponent -= after_point;
        if (next == '0') {
            zeros++;
            continue;
        }
        number->too_long |= !shift_left(&number->digits, zeros + 1) ||
                            __builtin_add_overflow(number->digits, (unsigned)(next - '0'), &number->digits);
        zeros = 0;
    }
    number->exponent += zeros + scan_exponent(scanner);
    return has_digit;
}

ParseProblem number_scale(const Number *number, int scale, UInt128 *magnitude)
{
    *magnitude = number->digits;
    if ((number->digits != 0 || number->too_long) && number->exponent + scale < 0)
        return "it would have to be rounded";
    return number->too_long || !shift_left(magnitude, number->exponent + scale) ? PROBLEM_RANGE : NULL;
}

static ParseProblem scan_magnitude(Scanner text, int scale, bool *negative, UInt128 *magnitude)
{
    Scanner plain = text;
    int64_t small = 0;
    Number number;

    *negative = scan_minus(&plain);
    if (scale == 0 && scan_digits(&plain, 18, &small) > 0 && scan_done(&plain)) {
        *magnitude = (UInt128)small;
        return NULL;
    }
    if (!number_scan(&text, &number) || !scan_done(&text))
        return NOT_A_NUMBER;
    return number_scale(&number, scale, magnitude);
}

ParseProblem number_read_exact(Type type, Scanner text, Value *value)
{
    bool negative = false;
    UInt128 magnitude = 0;
    Int128 low = 0;
    Int128 high = 0;
    ParseProblem problem = scan_magnitude(text, type.scale, &negative, &magnitude);

    if (problem != NULL)
        return problem;
    value->natural = negative ? -magnitude : magnitude;
    if (type.id == TYPE_UINT128)
        return negative && magnitude != 0 ? PROBLEM_RANGE : NULL;
    type_range(type, &low, &high);
    return magnitude > (negative ? -(UInt128)low : (UInt128)high) ? PROBLEM_RANGE : NULL;
}

static double convert_real(Bytes text, bool is_float32)
{
    char small[64];
    char *copy = text.size < sizeof small ? small : memory_alloc(text.size + 1);

    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    double real = is_float32 ? strtof(copy, NULL) : strtod(copy, NULL);

    if (copy != small)
        free(copy);
    return real;
}

static ParseProblem read_special_real(Scanner text, double *real)
{
    bool negative = scan_minus(&text);
    Bytes word = scan_rest(&text);

    if (bytes_are_word(word, "nan"))
        *real = NAN;
    else if (bytes_are_word(word, "inf") || bytes_are_word(word, "infinity"))
        *real = negative ? -INFINITY : INFINITY;
    else
        return NOT_A_NUMBER;
    return NULL;
}

ParseProblem number_read_real(Type type, Scanner text, double *real)
{
    static const double POWERS[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    Scanner scanner = text;
    Number number;

    if (!number_scan(&scanner, &number) || !scan_done(&scanner))
        return read_special_real(text, real);
    /* With both operands exact, one operation rounds correctly. */
    if (type.id == TYPE_FLOAT64 && !number.too_long && number.digits >> DBL_MANT_DIG == 0 &&
        llabs(number.exponent) < (int64_t)COUNT_OF(POWERS)) {
        double digits = (double)(int64_t)number.digits;

        *real = number.exponent < 0 ? digits / POWERS[-number.exponent] : digits * POWERS[number.exponent];
        *real = number.negative ? -*real : *real;
        return NULL;
    }
    *real = convert_real(scan_rest(&text), type.id == TYPE_FLOAT32);
    return isinf(*real) ? PROBLEM_RANGE : NULL;
}

/* Finds `count` digits that read back as `magnitude`, if there are any. */
static bool try_digits(double magnitude, bool is_float32, int count, Number *number)
{
    char text[DIGITS_SIZE];
    Bytes nearest = {text, (size_t)snprintf(text, sizeof text, "%.*e", count - 1, magnitude)};
    Scanner scanner = scan_start(nearest);
    int binary_exponent = 0;

    if (convert_real(nearest, is_float32) != magnitude) {
        /* Above a power of two floats lie twice as far apart, so digits further up may still read back. */
        char *last = strchr(text, 'e') - 1;

        if (frexp(magnitude, &binary_exponent) != 0.5 || *last == '9')
            return false;
        (*last)++;
        if (convert_real(nearest, is_float32) != magnitude)
            return false;
    }
    return number_scan(&scanner, number);
}

Number number_of_real(double real, bool is_float32)
{
    double magnitude = fabs(real);
    int count = is_float32 ? FLT_DIG : DBL_DIG;
    Number number = {0};

    if (magnitude < (is_float32 ? FLT_MIN : DBL_MIN))
        count = 1;
    while (!try_digits(magnitude, is_float32, count, &number))
        count++;
    number.negative = signbit(real) != 0;
    return number;
}

bool number_is_rounded_integer(Scanner text, double real, bool is_float32)
{
    char exact[DBL_MAX_10_EXP + 2];
    Number given;

    if (!isfinite(real) || fabs(real) < (is_float32 ? 0x1p24 : 0x1p53))
        return false;
    scan_minus(&text);
    while (scan_char(&text, '0'))
        continue;
    Scanner digits = text;

    while (char_is_digit(scan_peek(&digits)))
        digits.at++;
    (void)snprintf(exact, sizeof exact, "%.0f", fabs(real));
    if (!scan_done(&digits) || !number_scan(&(Scanner){text.at, text.end}, &given) ||
        bytes_are_word(scan_rest(&text), exact))
        return false;
    /* JavaScript and Go write a large double as its fewest digits, filled up with zeros. */
    Number shortest = number_of_real(real, false);

    return given.too_long || given.digits != shortest.digits || given.exponent != shortest.exponent;
}

static Bytes spell_digits(UInt128 magnitude, char room[DIGITS_SIZE])
{
    char *at = room + DIGITS_SIZE;

    for (; magnitude > UINT64_MAX; magnitude /= 10)
        *--at = (char)('0' + (int)(magnitude % 10));
    uint64_t rest = (uint64_t)magnitude;

    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest != 0);
    return (Bytes){at, (size_t)(room + DIGITS_SIZE - at)};
}

static void add_zeros(Buffer *out, int64_t count)
{
    for (; count > 0; count--)
        buffer_add_char(out, '0');
}

/* Writes the digits with the last `scale` of them, at least one, after a point. */
static void write_fraction(Buffer *out, Bytes digits, size_t scale, bool leading_zero)
{
    size_t whole = digits.size > scale ? digits.size - scale : 0;

    buffer_add(out, digits.data, whole);
    buffer_add_text(out, whole == 0 && leading_zero ? "0." : ".");
    add_zeros(out, (int64_t)scale - (int64_t)digits.size);
    buffer_add(out, digits.data + whole, digits.size - whole);
}

void number_write_exact(Buffer *out, Type type, const Value *value)
{
    bool negative = type.id != TYPE_UINT128 && value->integer < 0;
    char room[DIGITS_SIZE];
    Bytes digits = spell_digits(negative ? -value->natural : value->natural, room);

    if (negative)
        buffer_add_char(out, '-');
    if (type.scale == 0)
        buffer_add(out, digits.data, digits.size);
    else
        write_fraction(out, digits, type.scale, type.precision > type.scale);
}

void number_write_real(Buffer *out, double real, bool is_float32)
{
    if (isnan(real)) {
        buffer_add_text(out, "nan");
        return;
    }
    if (signbit(real))
        buffer_add_char(out, '-');
    if (isinf(real) || real == 0) {
        buffer_add_text(out, real == 0 ? "0.0" : "inf");
        return;
    }
    Number number = number_of_real(real, is_float32);
    char room[DIGITS_SIZE];
    Bytes digits = spell_digits(number.digits, room);
    int64_t leading_power = number.exponent + (int64_t)digits.size - 1;

    if (leading_power < -4 || leading_power >= 16) {
        buffer_printf(out, "%c%s%.*se%+03" PRId64, digits.data[0], digits.size > 1 ? "." : "", (int)digits.size - 1,
                      digits.data + 1, leading_power);
    } else if (number.exponent < 0) {
        write_fraction(out, digits, (size_t)-number.exponent, true);
    } else {
        buffer_add(out, digits.data, digits.size);
        add_zeros(out, number.exponent);
        buffer_add_text(out, ".0");
    }
}
