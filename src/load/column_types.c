/* Choosing the types of columns. */
#include "column_types.h"

#include "load/sql/script.h"

#define DECIMAL_DIGITS 38
#define SCALES (~(int64_t)(CLASS_SCALE - 1))
#define NUMBERS (CLASS_INTEGER | CLASS_FLOAT | CLASS_LONG | CLASS_BIG | CLASS_WIDE | CLASS_EXPONENT | CLASS_NAN)
#define INSTANTS (CLASS_DATE | CLASS_TIMESTAMP)

static bool has_only(int64_t classes, int64_t allowed)
{
    return (classes & ~(allowed | SCALES)) == 0;
}

static Type type_of_numbers(int64_t classes)
{
    uint8_t scale = 0;

    if (has_only(classes, CLASS_INTEGER | CLASS_BIG))
        return (Type){.id = TYPE_INT64};
    if ((classes & (CLASS_LONG | CLASS_BIG)) == 0)
        return (Type){.id = TYPE_FLOAT64};
    while ((classes / CLASS_SCALE) >> (scale + 1) != 0)
        scale++;
    if ((classes & (CLASS_EXPONENT | CLASS_NAN)) != 0 || scale > SCALE_LIMIT ||
        ((classes & CLASS_WIDE) != 0 && scale > 0))
        return (Type){.id = TYPE_VARCHAR};
    return (Type){TYPE_DECIMAL, DECIMAL_DIGITS, scale};
}

Type type_of_classes(int64_t classes, bool *is_ambiguous)
{
    static const struct {
        int64_t classes;
        TypeId type;
    } CHOICES[] = {
        {0, TYPE_NULL},
        {CLASS_NAN, TYPE_VARCHAR},
        {CLASS_BOOLEAN, TYPE_BOOLEAN},
        {CLASS_DATE, TYPE_DATE},
        {INSTANTS, TYPE_TIMESTAMP},
        {INSTANTS | CLASS_NANOS, TYPE_TIMESTAMP_NS},
        {CLASS_ZONED, TYPE_TIMESTAMPTZ},
    };

    for (size_t i = 0; i < COUNT_OF(CHOICES); i++) {
        if (has_only(classes, CHOICES[i].classes))
            return (Type){.id = CHOICES[i].type};
    }
    if (has_only(classes, NUMBERS))
        return type_of_numbers(classes);
    TypeId meant = has_only(classes, NUMBERS | CLASS_COMMA)         ? TYPE_FLOAT64
                   : has_only(classes, INSTANTS | CLASS_LOCAL_DATE) ? TYPE_TIMESTAMP
                                                                    : TYPE_VARCHAR;

    *is_ambiguous |= meant != TYPE_VARCHAR;
    return (Type){.id = meant};
}

int64_t classes_of_guess(int64_t classes)
{
    bool is_ambiguous = false;
    TypeId type = type_of_classes(classes, &is_ambiguous).id;

    if (type == TYPE_VARCHAR && classes != CLASS_NAN)
        return NONE;
    if (type == TYPE_FLOAT64)
        return (SCALES & INT64_MAX) | CLASS_INTEGER | CLASS_FLOAT | CLASS_EXPONENT | CLASS_NAN;
    return type == TYPE_TIMESTAMP ? INSTANTS : classes;
}

/* Zero for a type that is neither an integer nor a decimal. */
static int count_whole_digits(Type type)
{
    static const int DIGITS[] = {[TYPE_INT8] = 3,  [TYPE_INT16] = 5,  [TYPE_INT32] = 10,  [TYPE_INT64] = 19,
                                 [TYPE_UINT8] = 3, [TYPE_UINT16] = 5, [TYPE_UINT32] = 10, [TYPE_UINT64] = 20};

    return type.id == TYPE_DECIMAL      ? MAX_OF(type.precision - type.scale, 1)
           : type.id < COUNT_OF(DIGITS) ? DIGITS[type.id]
                                        : 0;
}

static Type number_of_both(Type a, Type b)
{
    int scale = MAX_OF(a.scale, b.scale);
    int whole = MAX_OF(count_whole_digits(a), count_whole_digits(b));

    if (type_is_float(a) || type_is_float(b))
        return (Type){.id = TYPE_FLOAT64};
    if (a.id != TYPE_DECIMAL && b.id != TYPE_DECIMAL) {
        if (type_can_promote(a, b) || type_can_promote(b, a))
            return type_can_promote(a, b) ? b : a;
        if (a.id != TYPE_UINT64 && b.id != TYPE_UINT64)
            return (Type){.id = TYPE_INT64};
    }
    return (Type){TYPE_DECIMAL, (uint8_t)MIN_OF(whole + scale, DECIMAL_DIGITS), (uint8_t)scale};
}

/* Zero for a type that is no date or timestamp. */
static int rank_instant(Type type)
{
    static const int RANKS[] = {[TYPE_DATE] = 1, [TYPE_TIMESTAMP] = 2, [TYPE_TIMESTAMP_NS] = 3, [TYPE_TIMESTAMPTZ] = 4};

    return type.id < COUNT_OF(RANKS) ? RANKS[type.id] : 0;
}

Type type_of_both(Type a, Type b)
{
    if (a.id == TYPE_NULL || b.id == TYPE_NULL || type_equal(a, b))
        return a.id == TYPE_NULL ? b : a;
    if ((count_whole_digits(a) > 0 || type_is_float(a)) && (count_whole_digits(b) > 0 || type_is_float(b)))
        return number_of_both(a, b);
    if (rank_instant(a) > 0 && rank_instant(b) > 0)
        return rank_instant(a) > rank_instant(b) ? a : b;
    return (Type){.id = TYPE_VARCHAR};
}

Type type_widest(Type type)
{
    if (type.id >= TYPE_INT8 && type.id < TYPE_INT64)
        return (Type){.id = TYPE_INT64};
    if (type.id >= TYPE_UINT8 && type.id < TYPE_UINT64)
        return (Type){.id = TYPE_UINT64};
    return type.id == TYPE_FLOAT32 ? (Type){.id = TYPE_FLOAT64} : type;
}
