/* What JSON's scalars say about the type of their column. */
#include "number.h"
#include "scalar.h"
#include "type.h"

#include <float.h>
#include <stdlib.h>

#include "tarn/value/evidence.h"

#define EXACT_DIGITS_END UINT64_C(1000000000000000)
#define DATE_SIZE (sizeof "2000-01-01" - 1)

enum {
    SAW_BOOLEAN = 1 << 0,
    SAW_INTEGER = 1 << 1,
    SAW_WIDE_INTEGER = 1 << 2, /* beyond int64 */
    SAW_FRACTION = 1 << 3,
    SAW_NOT_FINITE = 1 << 4,
    SAW_DATE = 1 << 5,
    SAW_TIMESTAMP = 1 << 6,
    SAW_TIMESTAMP_NS = 1 << 7,
    SAW_TIMESTAMPTZ = 1 << 8,
    SAW_FAR_YEAR = 1 << 9, /* one that timestamp_ns lacks */
    SAW_TEXT = 1 << 10,
};

static bool survives_double(Bytes text, const Number *number)
{
    double real = 0;

    if (!number->too_long && number->digits < EXACT_DIGITS_END && llabs(number->exponent) < DBL_MAX_10_EXP - DBL_DIG)
        return true;
    if (number->too_long || number_read_real((Type){.id = TYPE_FLOAT64}, scan_start(text), &real) != NULL)
        return false;
    Number shortest = number_of_real(real, false);

    return shortest.digits == number->digits && shortest.exponent == number->exponent;
}

static int64_t count_digits(const Number *number)
{
    int64_t count = 1;

    for (UInt128 power = 10; count <= DECIMAL_PRECISION_LIMIT && power <= number->digits; power *= 10)
        count++;
    return count;
}

static void add_number(ScalarEvidence *evidence, const JsonNode *node)
{
    Scanner text = scan_start(node->text);
    UInt128 magnitude = 0;
    Number number;

    if (!number_scan(&text, &number)) {
        evidence->kinds |= SAW_NOT_FINITE;
        return;
    }
    if (number.digits != 0) {
        evidence->whole_digits = MAX_OF(evidence->whole_digits, count_digits(&number) + number.exponent);
        evidence->scale = MAX_OF(evidence->scale, number.too_long ? INT32_MAX : -number.exponent);
        evidence->defies_double = evidence->defies_double || !survives_double(node->text, &number);
    }
    bool is_small = number_scale(&number, 0, &magnitude) == NULL && magnitude <= UINT64_MAX;
    Int128 integer = !is_small ? 0 : number.negative ? -(Int128)magnitude : (Int128)magnitude;

    evidence->low = MIN_OF(evidence->low, integer);
    evidence->high = MAX_OF(evidence->high, integer);
    evidence->kinds |= node->kind == NODE_REAL                                    ? SAW_FRACTION
                       : is_small && integer >= INT64_MIN && integer <= INT64_MAX ? SAW_INTEGER
                                                                                  : SAW_WIDE_INTEGER;
}

static bool parses_as(TypeId type, Bytes text)
{
    Value ignored;

    return scalar_read(NULL, (Type){.id = type}, TEXT_API, text, &ignored) == NULL;
}

/* Only ISO's spelling counts, though a column of the type would take others. */
static unsigned classify_text(Bytes text)
{
    const char *at = text.data;
    bool has_zone = false;

    if (text.size < DATE_SIZE || !char_is_digit(at[0]) || at[4] != '-' || at[7] != '-' || !char_is_digit(at[9]))
        return SAW_TEXT;
    unsigned far_year = memcmp(at, "1678", 4) < 0 || memcmp(at, "2261", 4) > 0 ? SAW_FAR_YEAR : 0;

    if (text.size == DATE_SIZE)
        return parses_as(TYPE_DATE, text) ? SAW_DATE | far_year : SAW_TEXT;
    if (text.size < sizeof "2000-01-01T00:00" - 1 || !char_is_one_of(at[DATE_SIZE], "T ") || at[DATE_SIZE + 3] != ':')
        return SAW_TEXT;
    for (size_t i = DATE_SIZE + 1; i < text.size; i++)
        has_zone |= char_is_one_of(at[i], "+-ZzUuGg");
    if (parses_as(TYPE_TIMESTAMP, text))
        return has_zone ? SAW_TIMESTAMPTZ : SAW_TIMESTAMP | far_year;
    return !has_zone && parses_as(TYPE_TIMESTAMP_NS, text) ? SAW_TIMESTAMP_NS : SAW_TEXT;
}

void evidence_add(ScalarEvidence *evidence, const JsonNode *node)
{
    if (node->kind == NODE_BOOLEAN)
        evidence->kinds |= SAW_BOOLEAN;
    else if (node->kind != NODE_STRING)
        add_number(evidence, node);
    else if ((evidence->kinds & SAW_TEXT) == 0)
        evidence->kinds |= classify_text(node->text);
}

ScalarEvidence evidence_of_type(Type type)
{
    ScalarEvidence evidence = {.declared = type};

    if (type_is_integer(type) && type.id != TYPE_UINT128)
        type_range(type, &evidence.low, &evidence.high);
    return evidence;
}

static bool saw_only(const ScalarEvidence *evidence, unsigned kinds)
{
    return evidence->kinds != 0 && (evidence->kinds & ~kinds) == 0;
}

Type evidence_new_type(const ScalarEvidence *evidence)
{
    static const struct {
        unsigned kinds;
        TypeId type;
    } PLAIN[] = {
        {SAW_BOOLEAN, TYPE_BOOLEAN},
        {SAW_INTEGER, TYPE_INT64},
        {SAW_DATE | SAW_FAR_YEAR, TYPE_DATE},
        {SAW_DATE | SAW_TIMESTAMP | SAW_FAR_YEAR, TYPE_TIMESTAMP},
        {SAW_DATE | SAW_TIMESTAMP | SAW_TIMESTAMP_NS, TYPE_TIMESTAMP_NS},
        {SAW_TIMESTAMPTZ, TYPE_TIMESTAMPTZ},
    };
    const unsigned integers = SAW_INTEGER | SAW_WIDE_INTEGER;

    if (evidence->declared.id != TYPE_UNKNOWN)
        return evidence->declared;
    for (size_t i = 0; i < COUNT_OF(PLAIN); i++) {
        if (saw_only(evidence, PLAIN[i].kinds))
            return (Type){.id = PLAIN[i].type};
    }
    if (saw_only(evidence, integers | SAW_FRACTION | SAW_NOT_FINITE) && !saw_only(evidence, integers) &&
        !evidence->defies_double)
        return (Type){.id = TYPE_FLOAT64};
    if (saw_only(evidence, integers | SAW_FRACTION) &&
        evidence->whole_digits + evidence->scale <= DECIMAL_PRECISION_LIMIT)
        return (Type){TYPE_DECIMAL, DECIMAL_PRECISION_LIMIT, (uint8_t)evidence->scale};
    return (Type){.id = TYPE_VARCHAR};
}

Type evidence_widen(const ScalarEvidence *evidence, Type type)
{
    TypeId widest = type.id <= TYPE_INT64 ? TYPE_INT64 : TYPE_UINT64;

    if (type.id == TYPE_FLOAT32 && evidence->declared.id == TYPE_FLOAT64)
        return evidence->declared;
    for (Type wider = type; type_is_integer(type) && type.id != TYPE_INT128 && wider.id <= widest; wider.id++) {
        Int128 low = 0;
        Int128 high = 0;

        type_range(wider, &low, &high);
        if (evidence->low >= low && evidence->high <= high)
            return wider;
    }
    return type;
}
