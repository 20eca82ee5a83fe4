/* Names as DuckDB's SQL spells them, and catalog paths. */
#include "tarn/lake/names.h"
#include "unit/unit.h"

static ErrorCode refusal_of(const char *text)
{
    ObjectName name;
    Error error;

    return object_name_parse(arena, text, &name, &error) ? ERROR_NONE : error.code;
}

START_TEST(a_name_is_qualified_and_quoted_only_where_needed)
{
    static const char *const CASES[][3] = {
        {"trips", "trips", "main.trips"},
        {"\"sales\".\"Trips\"", "Trips", "sales.Trips"},
        {"a.b.c", "c", "a.b.c"},
        {"\"a.b\"", "a.b", "main.\"a.b\""},
        {"\"say \"\"hi\"\"\"", "say \"hi\"", "main.\"say \"\"hi\"\"\""},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ObjectName name;
        Error error;

        ck_assert_msg(object_name_parse(arena, CASES[i][0], &name, &error), "%s", error.message);
        ck_assert_str_eq(name.name, CASES[i][1]);
        ck_assert_str_eq(name.text, CASES[i][2]);
    }
}

START_TEST(empty_unclosed_and_oversized_names_are_refused)
{
    static const char *const MALFORMED[] = {"", "a.", ".a", "a..b", "\"\"", "\"open", "\"\xff\""};

    for (size_t i = 0; i < COUNT_OF(MALFORMED); i++)
        ck_assert_msg(refusal_of(MALFORMED[i]) == ERROR_INVALID_REQUEST, "case %zu", i);
    ck_assert_int_eq(refusal_of(arena_printf(arena, "%01024d", 0)), ERROR_NONE);
    ck_assert_int_eq(refusal_of(arena_printf(arena, "%01025d", 0)), ERROR_TOO_LARGE);
    ck_assert_int_eq(refusal_of("a.b.c.d.e.f.g.h.i.j.k.l.m.n.o.p"), ERROR_NONE);
    ck_assert_int_eq(refusal_of("a.b.c.d.e.f.g.h.i.j.k.l.m.n.o.p.q"), ERROR_TOO_LARGE);
}

START_TEST(a_column_named_like_a_keyword_is_quoted_in_an_expression)
{
    ck_assert_str_eq(name_as_expression(arena, "Order"), "\"Order\"");
    ck_assert_str_eq(name_as_expression(arena, "orders"), "orders");
    ck_assert_str_eq(name_as_expression(arena, "two words"), "\"two words\"");
}

START_TEST(only_a_relative_path_is_joined_to_its_folder)
{
    ck_assert_str_eq(path_resolve(arena, "/lake/t/", "a.parquet", true), "/lake/t/a.parquet");
    ck_assert_str_eq(path_resolve(arena, "/lake/t/", "s3://b/a.parquet", false), "s3://b/a.parquet");
    ck_assert_str_eq(path_resolve(arena, "/lake/t/", NULL, true), "/lake/t/");
}

UNIT_MAIN("lake_names", a_name_is_qualified_and_quoted_only_where_needed,
          empty_unclosed_and_oversized_names_are_refused, a_column_named_like_a_keyword_is_quoted_in_an_expression,
          only_a_relative_path_is_joined_to_its_folder)
