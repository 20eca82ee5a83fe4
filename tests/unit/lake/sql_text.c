/* Checking stored SQL by its tokens, and renaming a column in it. */
#include "unit/unit.h"

#include <string.h>

#include "tarn/lake/commit/sql_text.h"

START_TEST(valid_sql_passes_whatever_its_quotes_and_comments_hold)
{
    static const char *const QUERIES[] = {
        "SELECT ';', ')' FROM t",
        "select $a$ ; $b$ ( $a$",
        "SELECT 1 /* ( /* nested ; */ */ -- )",
        "SELECT E'\\'(', 'it''s', \"a\"\"(\"",
        "FROM t",
        "(SELECT 1) UNION (SELECT 2)",
        "SELECT t.from, 1 AS select, 1., l[:-:-1] FROM t",
        "SELECT * FROM t",
    };
    const char *clean;
    Error error;

    for (size_t i = 0; i < COUNT_OF(QUERIES); i++) {
        ck_assert_msg(sql_check(arena, QUERIES[i], SQL_QUERY, &clean, &error), "%s: %s", QUERIES[i], error.message);
        ck_assert_str_eq(clean, QUERIES[i]);
    }
}
END_TEST

START_TEST(final_semicolons_are_removed)
{
    const char *clean;
    Error error;

    ck_assert(sql_check(arena, "SELECT 1 ; ; -- done", SQL_QUERY, &clean, &error));
    ck_assert_str_eq(clean, "SELECT 1");
}
END_TEST

START_TEST(broken_sql_is_refused_with_its_cause)
{
    static const struct {
        SqlKind kind;
        const char *sql, *cause;
    } CASES[] = {
        {SQL_QUERY, " -- nothing", "empty"},
        {SQL_QUERY, "DROP TABLE t", "not a query"},
        {SQL_QUERY, "SELECT 1; SELECT 2", "several statements"},
        {SQL_QUERY, "SELECT 'a", "not closed"},
        {SQL_QUERY, "SELECT 1 /* /* */", "not closed"},
        {SQL_QUERY, "SELECT $a$ $b$", "not closed"},
        {SQL_QUERY, "SELECT (1", "bracket is not closed"},
        {SQL_QUERY, "SELECT (1]", "do not match"},
        {SQL_QUERY, "SELECT \"\"", "name is empty"},
        {SQL_QUERY, "SELECT 1 FROM", "breaks off"},
        {SQL_EXPRESSION, "(a +)", "breaks off"},
        {SQL_EXPRESSION, "a *", "breaks off"},
        {SQL_EXPRESSION, "a, b", "several expressions"},
        {SQL_EXPRESSION, "SELECT 1", "parentheses"},
    };
    const char *clean;
    Error error;

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ck_assert_msg(!sql_check(arena, CASES[i].sql, CASES[i].kind, &clean, &error), "%s", CASES[i].sql);
        ck_assert_int_eq(error.code, ERROR_INVALID_REQUEST);
        ck_assert_msg(strstr(error.message, CASES[i].cause) != NULL, "%s: %s", CASES[i].sql, error.message);
    }
}
END_TEST

START_TEST(a_rename_changes_the_column_and_nothing_else_of_that_name)
{
    ck_assert_str_eq(sql_rename_column(arena, "A + \"a\" + ab", "a", "b c"), "\"b c\" + \"b c\" + ab");
    ck_assert_str_eq(sql_rename_column(arena, "date(date)::date", "date", "d"), "date(d)::date");
    ck_assert_ptr_null(sql_rename_column(arena, "s.a || 'a' || CAST(x AS a) /* a */", "a", "b"));
}
END_TEST

UNIT_MAIN("sql_text", valid_sql_passes_whatever_its_quotes_and_comments_hold, final_semicolons_are_removed,
          broken_sql_is_refused_with_its_cause, a_rename_changes_the_column_and_nothing_else_of_that_name)
