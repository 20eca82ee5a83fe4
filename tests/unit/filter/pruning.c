/* Files as the catalog describes them, in cases that other systems have got wrong. */
#include "cases.h"

#define RECORD_COUNT 10

static Column column;

static void use_type(const char *type)
{
    column = make_column("x", type);
}

static ColumnFacts file_of(ColumnStats stats)
{
    return (ColumnFacts){.bounds = bounds_from_stats(arena, column.type, &stats, RECORD_COUNT, false)};
}

static ColumnFacts file_between(const char *min, const char *max, Truth contains_nan)
{
    return file_of((ColumnStats){.value_count = RECORD_COUNT, .min = min, .max = max, .contains_nan = contains_nan});
}

static ColumnFacts partitioned(ColumnFacts file, const PartitionPart *parts, size_t count)
{
    partition_narrow_bounds(arena, column.type, parts, count, &file.bounds);
    return (ColumnFacts){file.bounds, arena_copy(arena, parts, count * sizeof *parts), count};
}

/* The letters of the files that the filter keeps. */
static const char *kept(const char *text, const ColumnFacts *files, size_t count)
{
    Filter filter = make_filter(text, &column, 1);
    char *letters = arena_alloc(arena, count + 1);

    for (size_t i = 0; i < count; i++) {
        if (filter_may_match(&filter, &files[i]))
            letters[strlen(letters)] = (char)('A' + i);
    }
    return letters;
}

#define ASSERT_KEEPS(text, letters) ck_assert_str_eq(kept(text, files, COUNT_OF(files)), letters)

START_TEST(nan_lies_above_a_files_maximum)
{
    use_type("float64");
    const ColumnFacts files[] = {file_between("5", "5", TRUTH_TRUE), file_between("5", "5", TRUTH_UNKNOWN),
                                 file_between("5", "5", TRUTH_FALSE)};

    ASSERT_KEEPS("x <> 5", "AB");
    ASSERT_KEEPS("x > 100", "AB");
    ASSERT_KEEPS("NOT (x <= 100)", "AB");
    ASSERT_KEEPS("x < 1", "");
    ASSERT_KEEPS("x BETWEEN 100 AND 200", "");
}
END_TEST

START_TEST(both_zeros_are_equal)
{
    use_type("float64");
    const ColumnFacts files[] = {file_between("0.0", "-0.0", TRUTH_FALSE), file_between("-0.0", "-0.0", TRUTH_FALSE)};

    ASSERT_KEEPS("x = 0.0", "AB");
    ASSERT_KEEPS("x >= 0.0", "AB");
}
END_TEST

START_TEST(strings_are_ordered_bytewise)
{
    use_type("varchar");
    const ColumnFacts files[] = {file_between("Zebra", "apple", TRUTH_UNKNOWN),
                                 file_between("/api/users", "/api/users", TRUTH_UNKNOWN)};

    ASSERT_KEEPS("x = 'apple'", "A");
    ASSERT_KEEPS("x >= '/api/' AND x < '/api0'", "B");
}
END_TEST

START_TEST(a_minimum_above_the_maximum_proves_nothing)
{
    use_type("decimal(38,0)");
    const ColumnFacts files[] = {file_between("126619", "19308", TRUTH_UNKNOWN),
                                 file_between("9", "100", TRUTH_UNKNOWN)};

    ASSERT_KEEPS("x = 19308", "A");
}
END_TEST

START_TEST(calendar_partitions_may_follow_the_writers_time_zone)
{
    use_type("timestamptz");
    const PartitionPart december[] = {{{TRANSFORM_YEAR, 0}, "2022"}, {{TRANSFORM_MONTH, 0}, "12"}};
    const ColumnFacts files[] = {partitioned((ColumnFacts){.bounds = bounds_unknown(column.type)}, december, 2)};

    ASSERT_KEEPS("x >= '2023-01-01 00:00:00+00'", "A");
    ASSERT_KEEPS("x = '2023-01-01 00:30:00+00'", "A");
    ASSERT_KEEPS("x >= '2023-01-03 00:00:00+00'", "");
}
END_TEST

START_TEST(unknown_counts_may_hide_nulls)
{
    use_type("int32");
    const ColumnFacts files[] = {
        file_of((ColumnStats){.value_count = NONE, .null_count = NONE, .min = "1", .max = "1"}),
        file_of((ColumnStats){.null_count = RECORD_COUNT}), file_between("7", "7", TRUTH_UNKNOWN)};

    ASSERT_KEEPS("x IS NULL", "AB");
    ASSERT_KEEPS("x IS NOT NULL", "AC");
    ASSERT_KEEPS("x IS NULL OR x = 7", "ABC");
}
END_TEST

START_TEST(a_file_older_than_a_column_holds_its_initial_default)
{
    use_type("int32");
    const ColumnFacts files[] = {row_facts(column.type, "42"), file_between("200", "200", TRUTH_UNKNOWN)};

    ASSERT_KEEPS("x = 42", "A");
}
END_TEST

START_TEST(each_file_is_judged_by_its_own_bucket_count)
{
    use_type("int32");
    const ColumnFacts unknown = {.bounds = bounds_unknown(column.type)};
    const ColumnFacts files[] = {
        unknown,
        partitioned(unknown, &(PartitionPart){{TRANSFORM_BUCKET, 4}, "3"}, 1),
        partitioned(file_between("1", "99", TRUTH_UNKNOWN), &(PartitionPart){{TRANSFORM_BUCKET, 4}, "0"}, 1),
        partitioned(unknown, &(PartitionPart){{TRANSFORM_BUCKET, 5}, "4"}, 1),
    };

    ASSERT_KEEPS("x = 34", "ABD");
    ASSERT_KEEPS("x BETWEEN 34 AND 34", "ABD");
    ASSERT_KEEPS("x <> 34", "ABCD");
}
END_TEST

UNIT_MAIN("filter_pruning", nan_lies_above_a_files_maximum, both_zeros_are_equal, strings_are_ordered_bytewise,
          a_minimum_above_the_maximum_proves_nothing, calendar_partitions_may_follow_the_writers_time_zone,
          unknown_counts_may_hide_nulls, a_file_older_than_a_column_holds_its_initial_default,
          each_file_is_judged_by_its_own_bucket_count)
