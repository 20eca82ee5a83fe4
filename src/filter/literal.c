/* The types that DuckDB gives to constants, and its casts between them. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "literal.h"

#define DECIMAL_DIGIT_LIMIT 38

Bytes literal_trim(Bytes text)
{
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = (Bytes){text.data + 1, text.size - 1};
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

bool literal_is_word(Bytes text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

Literal literal_of_boolean(bool value)
{
    return (Literal){.kind = LITERAL_EXACT, .type = TYPE_BOOLEAN, .exact = {.digits = value}};
}

Literal literal_of_number(Arena *arena, Bytes text)
{
    Literal literal = {.kind = LITERAL_EXACT, .type = TYPE_INT128};
    size_t digit_count = 0;
    bool has_exponent = false;
    double real = 0;

    for (size_t i = 0; i < text.size; i++) {
        digit_count += isdigit((unsigned char)text.data[i]) != 0;
        has_exponent |= isalpha((unsigned char)text.data[i]) != 0;
        literal.type = text.data[i] == '.' ? TYPE_DECIMAL : literal.type;
    }
    if (!has_exponent && (literal.type != TYPE_DECIMAL || digit_count <= DECIMAL_DIGIT_LIMIT) &&
        exact_parse(text, &literal.exact) == OUTCOME_DONE) {
        literal.type = literal.exact.digits >> 127 != 0 ? TYPE_UINT128 : literal.type;
        return literal;
    }
    (void)real_parse(arena, text, TYPE_FLOAT64, &real);
    return (Literal){.kind = LITERAL_REAL, .type = TYPE_FLOAT64, .real = {real, real}};
}

bool literal_negate(Literal *literal)
{
    bool is_signed = literal->type == TYPE_DECIMAL || (literal->type >= TYPE_INT8 && literal->type <= TYPE_INT128);

    if (literal->kind == LITERAL_REAL)
        literal->real = (RealSpan){-literal->real.high, -literal->real.low};
    else if (literal->kind == LITERAL_EXACT && is_signed) /* Unsigned numbers wrap around. */
        literal->exact.negative = !literal->exact.negative;
    else
        return false;
    return true;
}

static CastOutcome cast_to_boolean(Literal *literal)
{
    static const char *const WORDS[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};

    if (literal->kind == LITERAL_EXACT && literal->exact.scale == 0) {
        *literal = literal_of_boolean(literal->exact.digits != 0);
        return OUTCOME_DONE;
    }
    if (literal->kind != LITERAL_STRING)
        return OUTCOME_UNSURE;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (literal_is_word(literal_trim(literal->text), WORDS[i])) {
            *literal = literal_of_boolean(i % 2 == 1);
            return OUTCOME_DONE;
        }
    }
    return OUTCOME_INVALID;
}

static CastOutcome cast_to_exact(Literal *literal, Type type)
{
    ExactNumber number = {0};
    UInt128 limit = 0;
    bool inexact = false;

    if (literal->kind == LITERAL_STRING) {
        CastOutcome outcome = exact_parse(literal_trim(literal->text), &number);

        if (outcome != OUTCOME_DONE)
            return outcome;
    } else if (literal->kind == LITERAL_EXACT) {
        number = literal->exact;
        /* Halves round away from zero. */
        if (number.scale > type.scale && exact_rescale(&number, type.scale + 1, &inexact))
            number = (ExactNumber){(number.digits + 5) / 10, type.scale, number.negative};
    } else {
        return OUTCOME_UNSURE;
    }
    if (!exact_rescale(&number, type.scale, &inexact) || !exact_limit(type, number.negative, &limit) ||
        number.digits > limit)
        return OUTCOME_INVALID;
    if (inexact)
        return OUTCOME_UNSURE;
    *literal = (Literal){.kind = LITERAL_EXACT, .type = type.id, .exact = number};
    return OUTCOME_DONE;
}

static CastOutcome cast_to_real(Arena *arena, Literal *literal, TypeId type)
{
    RealSpan span = {0};

    if (literal->kind == LITERAL_STRING) {
        if (!real_parse(arena, literal_trim(literal->text), type, &span.low))
            return OUTCOME_INVALID;
        span.high = span.low;
    } else if (literal->kind == LITERAL_EXACT) {
        span = exact_to_real(literal->exact, type);
    } else if (literal->kind == LITERAL_REAL) {
        span = type == TYPE_FLOAT32 ? (RealSpan){(float)literal->real.low, (float)literal->real.high} : literal->real;
    } else {
        return OUTCOME_UNSURE;
    }
    *literal = (Literal){.kind = LITERAL_REAL, .type = type, .real = span};
    return OUTCOME_DONE;
}

static CastOutcome cast_to_datetime(Arena *arena, Literal *literal, TypeId type)
{
    NanoSpan span = {0};

    if (literal->kind == LITERAL_STRING) {
        CastOutcome outcome = datetime_parse(arena, literal_trim(literal->text), type, &span);

        if (outcome != OUTCOME_DONE)
            return outcome;
    } else if (literal->kind == LITERAL_NANOS &&
               datetime_is_time_of_day(literal->type) == datetime_is_time_of_day(type) &&
               datetime_unit_nanos(literal->type) >= datetime_unit_nanos(type)) {
        span = literal->nanos;
    } else {
        return OUTCOME_UNSURE;
    }
    *literal = (Literal){.kind = LITERAL_NANOS, .type = type, .nanos = span};
    return OUTCOME_DONE;
}

static CastOutcome cast_to_value(Arena *arena, Literal *literal, Type type)
{
    Value value = {.bytes = literal->text};
    Error ignored;

    if (literal->kind != LITERAL_STRING)
        return literal->type == type.id ? OUTCOME_DONE : OUTCOME_UNSURE;
    if (type.id != TYPE_VARCHAR &&
        !value_parse(arena, type, type.id == TYPE_BLOB ? TEXT_DUCKDB : TEXT_API, literal->text, &value, &ignored))
        return OUTCOME_INVALID;
    *literal = (Literal){.kind = LITERAL_VALUE, .type = type.id, .value = value};
    return OUTCOME_DONE;
}

CastOutcome literal_cast(Arena *arena, Literal *literal, Type type)
{
    UInt128 limit = 0;

    if (type.id == TYPE_UNKNOWN)
        return OUTCOME_UNSURE;
    if (literal->kind == LITERAL_NULL) {
        literal->type = type.id;
        return OUTCOME_DONE;
    }
    if (type.id == TYPE_BOOLEAN)
        return cast_to_boolean(literal);
    if (exact_limit(type, false, &limit))
        return cast_to_exact(literal, type);
    if (type_is_float(type))
        return cast_to_real(arena, literal, type.id);
    if (datetime_unit_nanos(type.id) != 0)
        return cast_to_datetime(arena, literal, type.id);
    if (type.id == TYPE_VARCHAR || type.id == TYPE_BLOB || type.id == TYPE_UUID)
        return cast_to_value(arena, literal, type);
    return OUTCOME_UNSURE;
}

void literal_hint_spelling(Type type, Error *error)
{
    if (datetime_is_time_of_day(type.id))
        error_fill_hint(error, "write a time as '23:59:59'");
    else if (datetime_unit_nanos(type.id) != 0)
        error_fill_hint(error, "write the year first (YYYY-MM-DD), as in '2024-12-31' or '2024-12-31 23:59:59'");
    else if (type.id == TYPE_BLOB)
        error_fill_hint(error, "write a backslash, or a byte outside ASCII, as in '\\x5C'");
}
