/* Constants in a filter, and where each falls among the values of a column. */
#ifndef TARN_FILTER_LITERAL_H
#define TARN_FILTER_LITERAL_H

#include "tarn/filter.h"
#include "tarn/json.h"

#define NANOS_PER_SECOND ((int64_t)1000000000)
#define NANOS_PER_DAY (86400 * NANOS_PER_SECOND)
/* Beyond every finite date. */
#define NANOS_INFINITE ((Int128)1 << 120)

typedef enum {
    OUTCOME_DONE,
    OUTCOME_UNSURE, /* DuckDB may accept it, with a meaning that Tarn cannot vouch for */
    OUTCOME_INVALID,
} CastOutcome;

/* digits / 10^scale */
typedef struct {
    UInt128 digits;
    int scale;
    bool negative;
} ExactNumber;

/* DuckDB's casts are not always correctly rounded, so a converted number is known only to lie in a span. */
typedef struct {
    double low, high;
} RealSpan;

/* Nanoseconds from 1970 or from midnight. A span, because text may be rounded or shifted in more than one way. */
typedef struct {
    Int128 low, high;
} NanoSpan;

typedef enum {
    LITERAL_NULL,
    LITERAL_STRING, /* has no type until it meets a column or a cast */
    LITERAL_EXACT,  /* booleans too */
    LITERAL_REAL,
    LITERAL_NANOS,
    LITERAL_VALUE, /* varchar, blob, uuid */
    LITERAL_JSON,  /* from the JSON form; read once the column's type is known */
} LiteralKind;

typedef struct {
    LiteralKind kind;
    TypeId type; /* TYPE_UNKNOWN where there is none */
    union {
        Bytes text;
        ExactNumber exact;
        RealSpan real;
        NanoSpan nanos;
        Value value;
        json_t *json;
    };
} Literal;

/* ---- literal.c ---- */

Literal literal_of_boolean(bool value);
/* `text` is a number token. */
Literal literal_of_number(Arena *arena, Bytes text);
/* These leave the literal alone unless they succeed. */
bool literal_negate(Literal *literal);
CastOutcome literal_cast(Arena *arena, Literal *literal, Type type);
/* Adds a hint to an error about a literal that is not of this type. */
void literal_hint_spelling(Type type, Error *error);
Bytes literal_trim(Bytes text);
/* Whether `text` is `word`, without regard to ASCII case. */
bool literal_is_word(Bytes text, const char *word);

/* ---- number.c ---- */

/* False unless the type is boolean, an integer or a decimal. The limit is that of the unscaled magnitude. */
bool exact_limit(Type type, bool negative, UInt128 *limit);
CastOutcome exact_parse(Bytes text, ExactNumber *number);
/* Cuts towards zero and says whether that lost anything. False if the digits overflow. */
bool exact_rescale(ExactNumber *number, int scale, bool *inexact);
RealSpan exact_to_real(ExactNumber number, TypeId real_type);
bool real_parse(Arena *arena, Bytes text, TypeId real_type, double *real);

/* ---- datetime.c ---- */

/* Zero unless the type is a date, a time without zone or a timestamp. */
int64_t datetime_unit_nanos(TypeId type);
bool datetime_is_time_of_day(TypeId type);
Int128 datetime_floor(Int128 nanos, int64_t unit);
/* Spans what DuckDB's cast of `text` to the type gives and what the text says. */
CastOutcome datetime_parse(Arena *arena, Bytes text, TypeId type, NanoSpan *span);

/* ---- position.c ---- */

/* A point on the line of a column's values: at `value`, or between it and its neighbour below (-1) or above (1). */
typedef struct {
    Value value;
    int side;
} Cut;

/* Every row compares with the literal as it does with some point from `least` to `greatest`. */
typedef struct {
    Cut least, greatest;
} LiteralPosition;

/* DuckDB compares a column and all the literals of one IN or BETWEEN in a single type. */
typedef struct {
    Type column;
    TypeId real;     /* the floating-point type that they are cast to, or TYPE_UNKNOWN */
    bool maybe_real; /* uint128 meets another integer type, which may or may not end in float64 */
} ComparisonDomain;

ComparisonDomain domain_of_column(Type column);
void domain_admit(ComparisonDomain *domain, const Literal *literal);
int cut_compare(Type type, const Cut *a, const Cut *b);
LiteralPosition position_at(Value value);
void position_widen(Type type, LiteralPosition *position, LiteralPosition other);
/* Takes any literal but NULL and JSON. */
CastOutcome position_of_literal(Arena *arena, const ComparisonDomain *domain, const Literal *literal,
                                LiteralPosition *position);

#endif
