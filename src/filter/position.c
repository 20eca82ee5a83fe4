/*
 * Where a literal falls among the values of a column. DuckDB casts both to a common type; this works the other way
 * round, so that a filter can be held against bounds of the column's own type.
 */
#include <float.h>
#include <math.h>

#include "literal.h"

/* Covers the error of DuckDB's cast of a column to floating point, in units of the type's epsilon. */
#define CAST_SLACK 4

ComparisonDomain domain_of_column(Type column)
{
    return (ComparisonDomain){.column = column, .real = type_is_float(column) ? column.id : TYPE_UNKNOWN};
}

void domain_admit(ComparisonDomain *domain, const Literal *literal)
{
    if (literal->kind == LITERAL_REAL && domain->real != TYPE_FLOAT64)
        domain->real = literal->type;
    if (literal->kind == LITERAL_EXACT && (literal->type == TYPE_UINT128) != (domain->column.id == TYPE_UINT128))
        domain->maybe_real = true;
}

int cut_compare(Type type, const Cut *a, const Cut *b)
{
    int order = value_compare(type, &a->value, &b->value);

    return order != 0 ? order : a->side - b->side;
}

LiteralPosition position_at(Value value)
{
    return (LiteralPosition){{value, 0}, {value, 0}};
}

void position_widen(Type type, LiteralPosition *position, LiteralPosition other)
{
    if (cut_compare(type, &other.least, &position->least) < 0)
        position->least = other.least;
    if (cut_compare(type, &other.greatest, &position->greatest) > 0)
        position->greatest = other.greatest;
}

/* `magnitude` is unscaled; `beyond` says that the number is further from zero than that. */
static Cut cut_magnitude(Type type, bool negative, UInt128 magnitude, bool beyond)
{
    UInt128 limit = 0;
    Cut cut = {0};

    (void)exact_limit(type, negative, &limit);
    if (beyond || magnitude > limit)
        cut.side = negative ? -1 : 1;
    magnitude = MIN_OF(magnitude, limit);
    cut.value.natural = negative ? 0 - magnitude : magnitude;
    return cut;
}

/* With `rounded`, the number may also stand for the column's value on either side of it. */
static LiteralPosition position_of_exact(Type type, ExactNumber number, bool rounded)
{
    bool inexact = false;
    Cut cut = exact_rescale(&number, type.scale, &inexact)
                  ? cut_magnitude(type, number.negative, number.digits, inexact && !rounded)
                  : cut_magnitude(type, number.negative, ~(UInt128)0, true);
    Cut outer = inexact && rounded ? cut_magnitude(type, number.negative, number.digits + 1, false) : cut;

    return number.negative ? (LiteralPosition){outer, cut} : (LiteralPosition){cut, outer};
}

/* One end, by `direction`, of the exact column's values that may equal `real` once they are cast to `real_type`. */
static Cut cut_cast_column(Type type, TypeId real_type, double real, int direction)
{
    bool single = real_type == TYPE_FLOAT32;
    long double epsilon = single ? FLT_EPSILON : DBL_EPSILON;
    /* The largest uint128 values overflow a float. */
    long double magnitude = isnan(real) ? DBL_MAX : fmin(fabs(real), single ? FLT_MAX : DBL_MAX);
    bool negative = real < 0;

    if (type.scale > 0 || magnitude * epsilon >= 1)
        magnitude *= powl(10, type.scale) * (1 + CAST_SLACK * epsilon * (negative ? -direction : direction));
    if (magnitude >= 0x1p128L)
        return cut_magnitude(type, negative, ~(UInt128)0, true);
    return cut_magnitude(type, negative, (UInt128)magnitude, floorl(magnitude) != magnitude);
}

static Cut cut_real(Type type, double real)
{
    double nearest = type.id == TYPE_FLOAT32 ? (float)real : real;

    return (Cut){{.real = nearest}, (real > nearest) - (real < nearest)};
}

static CastOutcome position_as_real(Arena *arena, Type type, TypeId real_type, Literal literal,
                                    LiteralPosition *position)
{
    CastOutcome outcome = literal_cast(arena, &literal, (Type){.id = real_type});

    if (outcome != OUTCOME_DONE)
        return outcome;
    if (type_is_float(type))
        *position = (LiteralPosition){cut_real(type, literal.real.low), cut_real(type, literal.real.high)};
    else
        *position = (LiteralPosition){cut_cast_column(type, real_type, literal.real.low, -1),
                                      cut_cast_column(type, real_type, literal.real.high, 1)};
    return OUTCOME_DONE;
}

static CastOutcome position_as_exact(Arena *arena, Type type, Literal literal, LiteralPosition *position)
{
    CastOutcome outcome = OUTCOME_DONE;
    ExactNumber number = literal.exact;

    if (literal.kind == LITERAL_STRING && type.id == TYPE_BOOLEAN) {
        outcome = literal_cast(arena, &literal, type);
        number = literal.exact;
    } else if (literal.kind == LITERAL_STRING) {
        outcome = exact_parse(literal_trim(literal.text), &number);
    }
    if (outcome == OUTCOME_DONE)
        *position = position_of_exact(type, number, literal.kind == LITERAL_STRING);
    return outcome;
}

static CastOutcome position_of_number(Arena *arena, const ComparisonDomain *domain, const Literal *literal,
                                      LiteralPosition *position)
{
    if (literal->kind == LITERAL_NANOS || literal->kind == LITERAL_VALUE)
        return literal->kind == LITERAL_NANOS ? OUTCOME_INVALID : OUTCOME_UNSURE;
    CastOutcome outcome = domain->real == TYPE_UNKNOWN
                              ? position_as_exact(arena, domain->column, *literal, position)
                              : position_as_real(arena, domain->column, domain->real, *literal, position);
    LiteralPosition other;

    if (outcome == OUTCOME_DONE && domain->maybe_real &&
        position_as_real(arena, domain->column, TYPE_FLOAT64, *literal, &other) == OUTCOME_DONE)
        position_widen(domain->column, position, other);
    return outcome;
}

static Cut cut_nanos(TypeId type, Int128 nanos)
{
    int64_t unit = datetime_unit_nanos(type);
    Int128 infinity = type == TYPE_DATE ? INT32_MAX : INT64_MAX;
    Int128 whole = datetime_floor(nanos, unit);

    if (whole / unit >= infinity)
        return (Cut){{.integer = infinity}, nanos == NANOS_INFINITE ? 0 : -1};
    if (whole / unit <= -infinity)
        return (Cut){{.integer = -infinity}, nanos == -NANOS_INFINITE ? 0 : 1};
    return (Cut){{.integer = whole / unit}, whole != nanos};
}

static CastOutcome position_of_datetime(Arena *arena, Type type, Literal literal, LiteralPosition *position)
{
    if (literal.kind == LITERAL_EXACT || literal.kind == LITERAL_REAL)
        return OUTCOME_INVALID;
    if (literal.kind == LITERAL_STRING) {
        CastOutcome outcome = literal_cast(arena, &literal, type);

        if (outcome != OUTCOME_DONE)
            return outcome;
    }
    if (literal.kind != LITERAL_NANOS)
        return OUTCOME_UNSURE;
    /* Between time and time_ns DuckDB picks the type of the left side, even if that means rounding the right. */
    if (literal.type != type.id && (datetime_is_time_of_day(literal.type) || datetime_is_time_of_day(type.id)))
        return OUTCOME_UNSURE;
    *position = (LiteralPosition){cut_nanos(type.id, literal.nanos.low), cut_nanos(type.id, literal.nanos.high)};
    return OUTCOME_DONE;
}

CastOutcome position_of_literal(Arena *arena, const ComparisonDomain *domain, const Literal *literal,
                                LiteralPosition *position)
{
    UInt128 limit = 0;

    if (type_is_float(domain->column) || exact_limit(domain->column, false, &limit))
        return position_of_number(arena, domain, literal, position);
    if (datetime_unit_nanos(domain->column.id) != 0)
        return position_of_datetime(arena, domain->column, *literal, position);
    /* Against another type DuckDB casts the column, so that '01' equals 1. */
    Literal cast = *literal;
    CastOutcome outcome = literal_cast(arena, &cast, domain->column);

    if (outcome == OUTCOME_DONE)
        *position = position_at(cast.value);
    return outcome;
}
