#include <math.h>

#include "builder.h"

static ColumnStats stats_as(const char *type, const ParquetFile *file)
{
    return must_fit(file, "", arena_printf(arena, "x %s", type)).stats.items[0];
}

#define X(...) .nodes = {{.name = "x", __VA_ARGS__}}
#define BETWEEN(low, high) .stats = {{.min = low, .max = high}}
#define LEGACY(low, high) .stats = {{.legacy_min = low, .legacy_max = high}}
#define ASSERT_RANGE(expected, type, ...) ck_assert_str_eq(range_of(stats_as(type, FILE_OF(__VA_ARGS__))), expected)

START_TEST(bounds_are_written_in_the_tables_type)
{
    ASSERT_RANGE("0..1", "boolean", X(BOOLEAN, BETWEEN(RAW("\0"), RAW("\1"))));
    ASSERT_RANGE("-5..7", "int64", X(INT32, BETWEEN(I32(-5), I32(7))));
    ASSERT_RANGE("1..4294967295", "int64", X(INT32, UINT_32, BETWEEN(I32(1), I32(-1))));
    ASSERT_RANGE("0.1..2.0", "float32", X(FLOAT, BETWEEN(NUMBER(float, 0.1F), NUMBER(float, 2))));
    ASSERT_RANGE("-2.0..65504.0", "float32",
                 X(FIXED, .length = 2, .logical = LOGICAL_FLOAT16, BETWEEN(RAW("\x00\xC0"), RAW("\xFF\x7B"))));
    ASSERT_RANGE("-2.56..0.05", "decimal(9,2)",
                 X(BYTE_ARRAY, DECIMAL, .precision = 4, .scale = 2, BETWEEN(RAW("\xFF\x00"), RAW("\x05"))));
    ASSERT_RANGE("1969-12-31..1970-02-01", "date", X(INT32, DATE, BETWEEN(I32(-1), I32(31))));
    for (size_t i = 0; i < 3; i++)
        ASSERT_RANGE("1969-12-31 23:59:59.999..1970-01-01 00:00:01.5",
                     ((const char *[]){"timestamp_ms", "timestamp", "timestamp_ns"}[i]),
                     X(INT64, TIMESTAMP_MILLIS, BETWEEN(I64(-1), I64(1500))));
    ASSERT_RANGE("00..FF01", "blob", X(BYTE_ARRAY, BETWEEN(RAW("\0"), RAW("\xFF\x01"))));
    ASSERT_RANGE(
        "30303030-3030-3030-3030-303030303031..ff303030-3030-3030-3030-303030303030", "uuid",
        X(FIXED, .length = 16, .logical = LOGICAL_UUID, BETWEEN(RAW("0000000000000001"), RAW("\377000000000000000"))));
}
END_TEST

START_TEST(bounds_in_a_doubtful_order_are_dropped)
{
    ASSERT_RANGE("-1..2", "int32", X(INT32, LEGACY(I32(-1), I32(2))), .no_orders = true);
    ASSERT_RANGE("?..?", "uint32", X(INT32, UINT_32, LEGACY(I32(1), I32(2))));
    ASSERT_RANGE("?..?", "varchar", X(BYTE_ARRAY, UTF8, LEGACY(RAW("a"), RAW("b"))));
    ASSERT_RANGE("?..?", "varchar", X(BYTE_ARRAY, UTF8, BETWEEN(RAW("a"), RAW("b"))), .no_orders = true);
    ASSERT_RANGE("?..?", "int32", X(INT32, BETWEEN(I32(1), I32(2))), .unknown_orders = true);
    ASSERT_RANGE("?..?", "blob", X(BYTE_ARRAY, .logical = LOGICAL_FROM_THE_FUTURE, BETWEEN(RAW("a"), RAW("b"))));
    ASSERT_RANGE("?..?", "timestamp", X(INT96, BETWEEN(RAW("000000000000"), RAW("000000000001"))));
    ASSERT_RANGE("?..?", "decimal(2,0)", X(FIXED, DECIMAL, .length = 1, .precision = 2, BETWEEN(RAW("\1"), RAW("\2"))),
                 .created_by = "parquet-cpp version 1.5.1-SNAPSHOT");
}
END_TEST

START_TEST(impossible_bounds_are_dropped)
{
    ASSERT_RANGE("?..?", "int32", X(INT32, BETWEEN(I32(3), I32(2))));
    ASSERT_RANGE("?..?", "int32", X(INT32, BETWEEN(I32(1), I64(2))));
    ASSERT_RANGE("?..?", "int8", X(INT32, INT_8, BETWEEN(I32(1), I32(128))));
    ASSERT_RANGE("?..?", "float64", X(DOUBLE, BETWEEN(F64(1), F64(NAN))));
    ASSERT_RANGE("?..?", "timestamp", X(INT64, TIMESTAMP_MILLIS, BETWEEN(I64(1), I64(INT64_MAX / 2))));
    ASSERT_RANGE("?..?", "decimal(38,0)",
                 X(BYTE_ARRAY, DECIMAL, .precision = 38, BETWEEN(RAW("\1"), RAW("twenty bytes of data"))));
}
END_TEST

START_TEST(every_row_group_with_values_counts)
{
    TestStats first = {.min = I32(5), .max = I32(9), .nulls = COUNT(1)};
    TestStats lower = {.min = I32(-1), .max = I32(6), .nulls = COUNT(2)};
    ColumnStats stats = stats_as("int32", FILE_OF(X(INT32, .stats = {first, lower}), .two_groups = true));

    ck_assert_str_eq(range_of(stats), "-1..9");
    ck_assert(stats.null_count == 3 && stats.value_count == 17 && stats.size_bytes == 2000 && stats.exact);
    ASSERT_RANGE("5..9", "int32", X(INT32, .stats = {first, {.nulls = COUNT(10)}}), .two_groups = true);
    ASSERT_RANGE("?..?", "int32", X(INT32, .stats = {{.nulls = COUNT(9)}, first}), .two_groups = true);
    ASSERT_RANGE("2..?", "int32", X(INT32, .stats = {first, {.min = I32(2)}}), .two_groups = true);
}
END_TEST

START_TEST(absent_counts_are_unknown)
{
    ColumnStats stats = stats_as("int32", FILE_OF(X(INT32, .stats = {{.nulls = COUNT(0)}}), .two_groups = true));

    ck_assert(stats.null_count == NONE && stats.value_count == NONE);
    ck_assert_int_eq(stats_as("int32", FILE_OF(X(INT32, .stats = {{.nulls = COUNT(11)}}))).null_count, NONE);
    stats = stats_as("int32", FILE_OF(X(INT32, .repetition = REQUIRED)));
    ck_assert(stats.null_count == 0 && stats.value_count == 10);
}
END_TEST

START_TEST(nested_null_counts_of_old_writers_are_unknown)
{
    TestFile file = {.nodes = {{.name = "x", .children = 1}, {.name = "a", INT32, .stats = {{.nulls = COUNT(0)}}}}};

    file.created_by = "parquet-cpp-arrow version 5.0.0";
    ck_assert_int_eq(stats_as("STRUCT(a INT)", decode_bytes(build_footer(&file))).null_count, NONE);
    file.created_by = "parquet-cpp-arrow version 15.0.0";
    ck_assert_int_eq(stats_as("STRUCT(a INT)", decode_bytes(build_footer(&file))).null_count, 0);
}
END_TEST

START_TEST(all_null_column_is_proven_without_a_zero_value_count)
{
    ColumnStats stats = stats_as("date", FILE_OF(X(INT32, .logical = LOGICAL_NULL)));

    ck_assert(stats.null_count == 10 && stats.value_count == NONE);
    ck_assert(!bounds_from_stats(arena, (Type){.id = TYPE_DATE}, &stats, 10, false).may_have_value);
}
END_TEST

START_TEST(floats_may_hide_nan_and_the_other_zero)
{
    ColumnStats stats = stats_as("float64", FILE_OF(X(DOUBLE, BETWEEN(F64(0.0), F64(1)))));

    ck_assert_str_eq(range_of(stats), "-0.0..1.0");
    ck_assert(stats.contains_nan == TRUTH_UNKNOWN && !stats.exact);
    ASSERT_RANGE("-1.0..0.0", "float64", X(DOUBLE, BETWEEN(F64(-1), F64(-0.0))));
    ck_assert_int_eq(stats_as("float64", FILE_OF(X(DOUBLE, .stats = {{.nans = COUNT(0)}}))).contains_nan, TRUTH_FALSE);
    ck_assert_int_eq(stats_as("float64", FILE_OF(X(DOUBLE, .stats = {{.nans = COUNT(2)}}))).contains_nan, TRUTH_TRUE);
}
END_TEST

START_TEST(strings_may_be_shortened)
{
    ColumnStats stats = stats_as("varchar", FILE_OF(X(BYTE_ARRAY, UTF8, BETWEEN(RAW(""), RAW("é")))));

    ck_assert_str_eq(range_of(stats), "..é");
    ck_assert(!stats.exact);
    ASSERT_RANGE("a..?", "varchar", X(BYTE_ARRAY, UTF8, BETWEEN(RAW("a"), RAW("b\xC3"))));
}
END_TEST

UNIT_MAIN("parquet_bounds", bounds_are_written_in_the_tables_type, bounds_in_a_doubtful_order_are_dropped,
          impossible_bounds_are_dropped, every_row_group_with_values_counts, absent_counts_are_unknown,
          nested_null_counts_of_old_writers_are_unknown, all_null_column_is_proven_without_a_zero_value_count,
          floats_may_hide_nan_and_the_other_zero, strings_may_be_shortened)
