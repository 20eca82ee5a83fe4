/* Literals against columns of other types. The rows to keep are those that DuckDB 1.5 returns. */
#include "cases.h"

START_TEST(integers_compare_exactly_with_fractions_and_numbers_out_of_range)
{
    CHECK_ROWS({"int32", "x > 2.5", "3", "2|NULL"}, {"int32", "x <= -2.5", "-3", "-2"}, {"int32", "x = 2.5", "", "2|3"},
               {"int32", "x <> 2.5", "2|3", "NULL"}, {"int32", "x = 2.0", "2", "3"},
               {"int32", "x < 1e30", "2147483647", "NULL"}, {"int32", "x > 1e30", "", "2147483647"},
               {"int32", "x > 1e1", "11", "10"}, {"int32", "x < 'nan'::DOUBLE", "2147483647", ""},
               {"smallint", "x >= -40000", "-32768", ""}, {"smallint", "x = 65536", "", "0|32767"},
               {"uint8", "x > -0.5", "0", ""}, {"uint8", "x <= -1", "", "0|255"},
               {"int64", "x = -9223372036854775808", "-9223372036854775808", "-9223372036854775807"},
               {"uint128", "x = 340282366920938463463374607431768211455", "340282366920938463463374607431768211455",
                "340282366920938463463374607431768211454"});
}
END_TEST

START_TEST(decimals_of_another_scale_compare_exactly)
{
    CHECK_ROWS({"decimal(9,2)", "x = 1.5", "1.50", "1.51"}, {"decimal(9,2)", "x >= 1.505", "1.51", "1.50"},
               {"decimal(9,2)", "x < 7", "6.99", "7.00"}, {"decimal(9,2)", "x = 1.005::DECIMAL(9,2)", "1.01", "1.00"},
               {"decimal(38,37)", "x < 100000", "9.9", ""}, {"int32", "x = CAST(-2.5 AS INT)", "-3", "-2"});
}
END_TEST

START_TEST(floats_compare_in_the_type_that_duckdb_picks)
{
    CHECK_ROWS({"float32", "x = 0.1", "0.1", "0.10000001"}, {"float32", "x > 0.1", "0.10000001", "0.1"},
               {"float32", "x > 1e-1", "0.1", "0.099999994"}, {"float32", "x = 1e-1", "", "0.1"},
               {"float32", "x = 0.1::FLOAT", "0.1", "0.2"}, {"float32", "x = 16777217", "16777216", "16777218"},
               {"float32", "x NOT IN (0.1, 1e0)", "0.1", "1"}, {"float32", "x < 1e300", "3e38", "inf"},
               {"float64", "x = 0.1::FLOAT", "0.10000000149011612", "0.1"}, {"float64", "x = 0.1", "0.1", "0.2"},
               {"float64", "x = 'NaN'", "nan", "inf"}, {"float64", "x < 'nan'", "inf", "nan"},
               {"float64", "x > 'inf'", "nan", "inf"}, {"float64", "x NOT IN ('nan', 1)", "2", "nan|1"});
}
END_TEST

START_TEST(a_column_cast_to_floating_point_keeps_all_that_rounds_to_the_literal)
{
    CHECK_ROWS({"int64", "x = 9007199254740992e0", "9007199254740992|9007199254740993", "9007199254741992"},
               {"int64", "x IN (9007199254740993, 0e0)", "9007199254740992|0", "1"},
               {"int64", "x IN (9007199254740993, NULL::DOUBLE)", "9007199254740992", ""},
               {"int32", "x <= 16777216::FLOAT", "16777217", "16777316"},
               {"decimal(38,30)", "x = 1e-1", "0.1|0.100000000000000000000000000001", "0.1001"});
}
END_TEST

START_TEST(dates_and_timestamps_meet_in_the_finer_unit)
{
    CHECK_ROWS({"date", "x > TIMESTAMP '2024-01-01 10:00:00'", "2024-01-02|infinity", "2024-01-01"},
               {"date", "x = TIMESTAMP '2024-01-01 00:00:00'", "2024-01-01", "2024-01-02"},
               {"date", "x < TIMESTAMP 'infinity'", "9999-12-31", "infinity"},
               {"timestamp", "x <= DATE '2024-01-01'", "2024-01-01 00:00:00", "2024-01-01 00:00:00.000001"},
               {"timestamp_s", "x < TIMESTAMP '1969-12-31 23:59:59.5'", "1969-12-31 23:59:59", "1970-01-01 00:00:00"},
               {"timestamp_ns", "x > TIMESTAMP '2024-01-01'", "2024-01-01 00:00:00.000000001", "2024-01-01 00:00:00"},
               {"timestamp_ns", "x > DATE '9999-01-01'", "infinity", "2262-01-01 00:00:00"},
               {"timestamptz", "x = TIMESTAMP WITH TIME ZONE '2024-01-01 10:00:00+02'", "2024-01-01 08:00:00+00",
                "2024-01-01 10:00:00+00"},
               {"timestamptz", "x = '2024-01-01T10:00:00Z'", "2024-01-01 10:00:00+00", "2024-01-01 10:00:01+00"},
               {"time", "x < TIME '10:00'", "09:59:59.999999", "10:00:00"});
}
END_TEST

START_TEST(strings_keep_both_what_they_say_and_what_duckdb_rounds_them_to)
{
    CHECK_ROWS(
        {"int32", "x = '1.5'", "2", "0|3"}, {"int32", "x = ' 1_000 '", "1000", "1"}, {"int32", "x = '0x10'", "16", ""},
        {"decimal(9,2)", "x <= '1.005'", "1.01", "1.02"},
        {"date", "x = '2024-01-01 10:00'", "2024-01-01", "2024-01-02"},
        {"date", "x >= '2024-01-01 23:00:00-05'", "2024-01-01", "2023-12-31"},
        {"date", "x = '2024-01-01 24:00:00'", "2024-01-01", "2023-12-31"},
        {"date", "x = 'epoch'", "1970-01-01", "1970-01-02"},
        {"timestamp", "x = '2024-01-01 10:00:00+02'", "2024-01-01 10:00:00|2024-01-01 08:00:00", "2024-01-01 10:00:01"},
        {"timestamp", "x = '2024-01-01 10:00:00.0000006'", "2024-01-01 10:00:00", "2024-01-01 10:00:00.000001"},
        {"timestamp_s", "x = '2024-01-01 10:00:00.6'", "2024-01-01 10:00:01", "2024-01-01 10:00:02"},
        {"timestamptz", "x > '2024-01-01 10:00:00 Asia/Tokyo'", "2024-01-01 02:00:00+00", ""},
        {"boolean", "x = 'Yes'", "true", "false"}, {"blob", "x = '\\x00A'", "\\x00A", "00A"},
        {"uuid", "x > '7FFFFFFF-ffff-ffff-ffff-ffffffffffff'", "80000000-0000-0000-0000-000000000000",
         "00000000-0000-0000-0000-000000000000"});
}
END_TEST

START_TEST(times_of_two_units_keep_what_duckdb_rounds_together)
{
    CHECK_ROWS({"time", "x = TIME_NS '23:59:59.9999999'", "24:00:00", ""},
               {"time_ns", "TIME '10:00:00.000001' = x", "10:00:00.0000006", ""});
}
END_TEST

START_TEST(a_string_column_against_a_number_prunes_nothing)
{
    CHECK_ROWS({"varchar", "x = 1", "01|1.0", ""}, {"varchar", "x IN ('1', 2)", "01", ""},
               {"varchar", "x = DATE '2024-01-01'", "2024-1-1", ""});
}
END_TEST

START_TEST(null_literals_follow_three_valued_logic)
{
    CHECK_ROWS({"int32", "x = NULL", "", "1|NULL"}, {"int32", "NOT x = NULL", "", "1|NULL"},
               {"int32", "x IN (1, NULL)", "1", "2|NULL"}, {"int32", "x NOT IN (1, NULL)", "", "1|2|NULL"},
               {"int32", "(x IN (1, NULL)) IS NOT TRUE", "2|NULL", "1"},
               {"int32", "x NOT BETWEEN 5 AND NULL", "4", "5|NULL"}, {"int32", "x IS DISTINCT FROM NULL", "1", "NULL"},
               {"int32", "x IS DISTINCT FROM 1", "2|NULL", "1"}, {"int32", "NULL OR x = 1", "1", "2"});
}
END_TEST

START_TEST(patterns_prune_by_their_fixed_start)
{
    CHECK_ROWS({"varchar", "x LIKE 'ab%'", "ab|abé", "aa|ac|Ab|NULL"},
               {"varchar", "x NOT LIKE 'ab%'", "a|ac", "ab|abz"}, {"varchar", "x LIKE 'a_c'", "abc", "b"},
               {"varchar", "x NOT LIKE 'a%c'", "ab|b", ""}, {"varchar", "x NOT LIKE 'ab'", "abc", "ab"},
               {"varchar", "x LIKE 'a\\%'", "a\\b", "a%"}, {"varchar", "x LIKE '5!%%' ESCAPE '!'", "5%|5%a", "5!|50"},
               {"varchar", "x LIKE '%'", "a", "NULL"}, {"varchar", "starts_with(x, '¿%')", "¿%a", "¿a"},
               {"varchar", "NOT prefix(x, 'a')", "b", "ab"}, {"varchar", "starts_with('abc', x)", "a", ""},
               {"int32", "x LIKE '1%'", "100", ""});
}
END_TEST

START_TEST(a_literal_that_cannot_be_the_columns_type_is_refused)
{
    static const char *const CASES[][3] = {
        {"int64", "x = 'abc'", "'abc' at position 5 of the filter is not a valid int64, the type of column \"x\""},
        {"int64", "x IN (1, '')", "'' at position 10 of the filter is not a valid int64"},
        {"int64", "x > DATE '2024-01-01'", "is not a valid int64"},
        {"float64", "x = '1,5'", "'1,5' at position 5 of the filter is not a valid float64"},
        {"date", "x = '01/02/2024'", "'01/02/2024' at position 5 of the filter is not a valid date"},
        {"date", "x = 20240102", "20240102 at position 5 of the filter is not a valid date"},
        {"date", "x = DATE '2023-02-29'", "DATE '2023-02-29' at position 5 of the filter is not a valid date"},
        {"timestamp", "x > '2024-01-01 25:00:00'", "is not a valid timestamp"},
        {"uuid", "x = '123'", "is not a valid uuid"},
        {"boolean", "x = 'maybe'", "is not a valid boolean"},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Column column = make_column("x", CASES[i][0]);
        Filter filter;
        Error error;

        ck_assert_msg(!try_filter(CASES[i][1], &column, 1, &filter, &error), "%s", CASES[i][1]);
        ck_assert_int_eq(error.code, ERROR_INVALID_FILTER);
        ck_assert_msg(strstr(error.message, CASES[i][2]) != NULL, "%s", error.message);
    }
}
END_TEST

UNIT_MAIN("filter_literals", integers_compare_exactly_with_fractions_and_numbers_out_of_range,
          decimals_of_another_scale_compare_exactly, floats_compare_in_the_type_that_duckdb_picks,
          a_column_cast_to_floating_point_keeps_all_that_rounds_to_the_literal,
          dates_and_timestamps_meet_in_the_finer_unit, strings_keep_both_what_they_say_and_what_duckdb_rounds_them_to,
          times_of_two_units_keep_what_duckdb_rounds_together, a_string_column_against_a_number_prunes_nothing,
          null_literals_follow_three_valued_logic, patterns_prune_by_their_fixed_start,
          a_literal_that_cannot_be_the_columns_type_is_refused)
