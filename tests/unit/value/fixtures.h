/* Short ways to make types and values in the tests of the value module. */
#ifndef TARN_TESTS_VALUE_FIXTURES_H
#define TARN_TESTS_VALUE_FIXTURES_H

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/value.h"
#include "tarn/value/json.h"
#include "unit/unit.h"

#define EACH(item, array)                                                                                              \
    __typeof__(&(array)[0]) item = (array);                                                                            \
    item < (array) + COUNT_OF(array);                                                                                  \
    item++
#define ASSERT_HOLDS(text, part) ck_assert_msg(strstr(text, part) != NULL, "'%s' lacks '%s'", text, part)

static inline Column *column_of(const char *type)
{
    Column *column = ARENA_NEW(arena, Column);
    Error error;

    column->name = "x";
    ck_assert_msg(type_parse(arena, type, column, &error), "%s", error.message);
    return column;
}

static inline Type type_of(const char *name)
{
    return column_of(name)->type;
}

static inline Value *value_of(Type type, const char *text)
{
    Value *value = ARENA_NEW(arena, Value);
    Error error;

    ck_assert_msg(value_parse(arena, type, TEXT_API, bytes_of(text), value, &error), "%s", error.message);
    return value;
}

static inline const char *text_of(Type type, TextForm form, const Value *value)
{
    Buffer text = {0};

    value_format(&text, type, form, value);
    return buffer_finish(&text, arena);
}

static inline const char *json_of(const Column *column, const Value *value)
{
    Buffer text = {0};

    value_write_json(&(JsonWriter){.out = &text}, column, value);
    return buffer_finish(&text, arena);
}

static inline bool read_json(const Column *column, const char *text, Value *value, Error *error)
{
    json_t *json = NULL;

    ck_assert_msg(json_parse(arena, bytes_of(text), MEBIBYTE, &json, error), "%s", error->message);
    return value_from_json(arena, column, json, value, error);
}

/* Bounds as "null nan min..max", leaving out what is ruled out; "?" is an open end. */
static inline const char *describe(Type type, Bounds bounds)
{
    const char *range = !bounds.may_have_value
                            ? ""
                            : arena_printf(arena, "%s..%s", bounds.has_min ? text_of(type, TEXT_API, &bounds.min) : "?",
                                           bounds.has_max ? text_of(type, TEXT_API, &bounds.max) : "?");

    return arena_printf(arena, "%s%s%s", bounds.may_have_null ? "null " : "", bounds.may_have_nan ? "nan " : "", range);
}

/* SplitMix64, so that every run sees the same numbers. */
static inline uint64_t random_next(void)
{
    static uint64_t state = 1;
    uint64_t bits = state += 0x9E3779B97F4A7C15U;

    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* Of any magnitude below 2^bits. */
static inline int64_t random_signed(unsigned bits)
{
    int64_t magnitude = (int64_t)(random_next() >> (64 - bits) >> random_next() % bits);

    return random_next() % 2 == 0 ? magnitude : -magnitude;
}

#endif
