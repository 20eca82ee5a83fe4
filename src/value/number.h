/* Integers, decimals and floats to and from text. */
#ifndef TARN_VALUE_NUMBER_H
#define TARN_VALUE_NUMBER_H

#include "scanner.h"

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
ParseProblem number_scale(const Number *number, int scale, UInt128 *magnitude);
/* The fewest digits that read back as this finite value. */
Number number_of_real(double real, bool is_float32);
ParseProblem number_read_exact(Type type, Scanner text, Value *value);
ParseProblem number_read_real(Type type, Scanner text, double *real);
/* Whether `text` spells an integer, and `real`, the nearest float, is another number. */
bool number_is_rounded_integer(Scanner text, double real, bool is_float32);
void number_write_exact(Buffer *out, Type type, const Value *value);
void number_write_real(Buffer *out, double real, bool is_float32);

#endif
