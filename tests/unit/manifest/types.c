/* DuckLake's values in Iceberg's types and in its binary form. */
#include "manifest/types.h"

#include "unit/unit.h"

START_TEST(bounds_have_the_specifications_form)
{
    /* Each begins with twice its length. */
    const struct {
        Type type;
        Value value;
        Bytes expected;
    } cases[] = {
        {{.id = TYPE_BOOLEAN}, {.integer = 1}, {"\2\1", 2}},
        {{.id = TYPE_DATE}, {.integer = -2}, {"\x08\xFE\xFF\xFF\xFF", 5}},
        {{.id = TYPE_TIMESTAMP}, {.integer = 258}, {"\x10\2\1\0\0\0\0\0\0", 9}},
        {{.id = TYPE_FLOAT32}, {.real = 1}, {"\x08\0\0\x80\x3F", 5}},
        {{TYPE_DECIMAL, 9, 2}, {.integer = 127}, {"\2\x7F", 2}},
        {{TYPE_DECIMAL, 9, 2}, {.integer = 128}, {"\4\0\x80", 3}},
        {{TYPE_DECIMAL, 9, 2}, {.integer = -128}, {"\2\x80", 2}},
        {{TYPE_DECIMAL, 9, 2}, {.integer = -129}, {"\4\xFF\x7F", 3}},
        {{.id = TYPE_VARCHAR}, {.bytes = {"hi", 2}}, {"\4hi", 3}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer out = {0};

        iceberg_write_bound(&out, cases[i].type, &cases[i].value);
        ck_assert_uint_eq(out.size, cases[i].expected.size);
        ck_assert_mem_eq(out.data, cases[i].expected.data, out.size);
        buffer_free(&out);
    }
}

START_TEST(seconds_become_microseconds_unless_they_overflow)
{
    const Column column = {.name = "at", .type.id = TYPE_TIMESTAMP_S};
    Value served;
    Error error;

    ck_assert(iceberg_serve_value(arena, &column, &(Value){.integer = -3}, &served, &error));
    ck_assert(served.integer == -3000000);
    ck_assert(iceberg_serve_value(arena, &column, &(Value){.integer = INT64_MAX}, &served, &error));
    ck_assert(served.integer == INT64_MAX);
    ck_assert(!iceberg_serve_value(arena, &column, &(Value){.integer = INT64_MAX / 1000}, &served, &error));
    ck_assert_int_eq(error.code, ERROR_UNSUPPORTED);
}

UNIT_MAIN("types", bounds_have_the_specifications_form, seconds_become_microseconds_unless_they_overflow)
