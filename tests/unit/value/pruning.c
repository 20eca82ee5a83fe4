/* What statistics and partition values prove. */
#include "fixtures.h"

#include <time.h>

START_TEST(statistics_prove_no_more_than_they_can)
{
    static const struct {
        const char *type;
        int64_t values, nulls;
        const char *min, *max;
        Truth nan;
        const char *expected;
    } CASES[] = {
        {"int32", 10, 0, "1", "9", TRUTH_UNKNOWN, "1..9"},
        {"int32", NONE, NONE, "1", "1", TRUTH_UNKNOWN, "null 1..1"},
        {"int32", 10, NONE, "1", NULL, TRUTH_UNKNOWN, "null 1..?"},
        {"int32", 0, 10, NULL, NULL, TRUTH_UNKNOWN, "null "},
        {"int32", 10, 10, NULL, NULL, TRUTH_UNKNOWN, "null "},
        {"int32", 0, 10, "1", "2", TRUTH_UNKNOWN, "null 1..2"},
        {"int32", 7, 0, "1", "2", TRUTH_UNKNOWN, "null 1..2"},
        {"int32", 10, 0, "1.5", "x", TRUTH_UNKNOWN, "?..?"},
        {"interval", 0, 0, NULL, NULL, TRUTH_UNKNOWN, "null ?..?"},
        {"timetz", 10, 0, "01:00:00+00", "02:00:00+00", TRUTH_UNKNOWN, "?..?"},
        {"float64", 10, 0, "5.0", "5.0", TRUTH_UNKNOWN, "nan 5.0..5.0"},
        {"float64", 10, 0, NULL, NULL, TRUTH_TRUE, "nan ?..?"},
        {"float64", 10, 0, "1.0", "nan", TRUTH_FALSE, "nan ?..?"},
        {"float64", 10, 0, "0.0", "-0.0", TRUTH_FALSE, "0.0..-0.0"},
        {"float64", 10, 0, "4.835703278458517e+24", NULL, TRUTH_FALSE, "2.4178516392292583e+24..?"},
        {"decimal(38,0)", 10, 0, "126619", "19308", TRUTH_UNKNOWN, "?..?"},
        {"int128", 10, 0, "1", "9007199254740995", TRUTH_UNKNOWN, "1..?"},
        {"varchar", 10, 0, "", "a", TRUTH_UNKNOWN, "..a"},
        {"json", 10, 0, "10", "200", TRUTH_UNKNOWN, "?..?"},
        {"timestamp", 10, 0, "2020-01-01", "2020-01-01 00:00:00.0000001", TRUTH_UNKNOWN, "2020-01-01 00:00:00..?"},
        {"timestamptz", 10, 0, "1960-01-02 00:00:00+00", "2020-01-02 00:00:00", TRUTH_UNKNOWN,
         "1960-01-02 00:00:00+00..2020-01-03 00:00:00+00"},
    };

    for (EACH(row, CASES)) {
        Type type = type_of(row->type);
        ColumnStats stats = {.value_count = row->values,
                             .null_count = row->nulls,
                             .min = row->min,
                             .max = row->max,
                             .contains_nan = row->nan};

        ck_assert_str_eq(describe(type, bounds_from_stats(arena, type, &stats, 10, false)), row->expected);
    }
}
END_TEST

START_TEST(bounds_of_a_promoted_float_cover_both_readings)
{
    Type type = type_of("float64");
    ColumnStats stats = {.value_count = 1, .min = "0.1", .max = "0.1", .contains_nan = TRUTH_FALSE};

    ck_assert_str_eq(describe(type, bounds_from_stats(arena, type, &stats, 1, true)), "0.1..0.10000000149011612");
}
END_TEST

START_TEST(widening_covers_every_value)
{
    static const char *const VALUES[] = {"nan", "3", "-1", "2"};
    Type type = type_of("float64");
    Bounds bounds = bounds_of_value(type, &(Value){.is_null = true});
    Bounds unknown = bounds_unknown(type);

    for (EACH(text, VALUES)) {
        Bounds one = bounds_of_value(type, value_of(type, *text));

        bounds_widen(type, &bounds, &one);
    }
    ck_assert_str_eq(describe(type, bounds), "null nan -1.0..3.0");
    bounds_widen(type, &bounds, &unknown);
    ck_assert_str_eq(describe(type, bounds), "null nan ?..?");
}
END_TEST

START_TEST(long_bounds_are_cut_outwards)
{
    static const char *const PIECES[] = {"a", "\x7F", "ÿ", "é", "\xED\x9F\xBF", "\xF4\x8F\xBF\xBF"};
    Type type = type_of("varchar");

    for (int i = 0; i < 300; i++) {
        Buffer buffer = {0};
        bool exact = true;

        while (buffer.size <= 256)
            buffer_add_text(&buffer, PIECES[random_next() % COUNT_OF(PIECES)]);
        const char *text = buffer_finish(&buffer, arena);
        const char *min = bounds_format(arena, type, value_of(type, text), false, &exact);
        const char *max = bounds_format(arena, type, value_of(type, text), true, &exact);

        ck_assert(!exact && strlen(min) <= 256 && strlen(max) <= 256);
        ck_assert(strcmp(min, text) < 0 && strcmp(max, text) > 0 && text_is_utf8(bytes_of(max)));
    }
}
END_TEST

START_TEST(bounds_that_cannot_be_stored_are_left_out)
{
    char highest[300];
    bool exact = true;

    memset(highest, 0xFF, sizeof highest);
    ck_assert_ptr_null(
        bounds_format(arena, type_of("blob"), &(Value){.bytes = {highest, sizeof highest}}, true, &exact));
    ck_assert_ptr_null(bounds_format(arena, type_of("varchar"), &(Value){.bytes = {"a\0b", 3}}, true, &exact));
    ck_assert_ptr_null(bounds_format(arena, type_of("varchar"), &(Value){.bytes = {highest, 1}}, false, &exact));
    ck_assert_ptr_null(bounds_format(arena, type_of("float64"), value_of(type_of("float64"), "nan"), true, &exact));
    ck_assert_ptr_null(bounds_format(arena, type_of("timestamp_ms"), &(Value){.integer = INT64_MAX / 2}, true, &exact));
}
END_TEST

/* The first six are Iceberg's published vectors; the others are from DuckDB, where it differs. */
START_TEST(buckets_follow_murmur3)
{
    static const struct {
        const char *type, *text;
        int32_t hash;
    } CASES[] = {
        {"int32", "34", 2017239379},           {"varchar", "iceberg", 1210000089},
        {"date", "2017-11-16", -653330422},    {"timestamp", "2017-11-16T22:31:08", -2047944441},
        {"blob", "00010203", -188683207},      {"float32", "1.0", -142385009},
        {"decimal(4,2)", "14.20", -622427183}, {"uint8", "5", 1394226660},
        {"decimal(38,0)", "5", 1394226660},
    };

    for (EACH(row, CASES)) {
        Type type = type_of(row->type);
        Value bucket;

        ck_assert(
            transform_apply(transform_from_catalog("bucket(2147483647)"), type, value_of(type, row->text), &bucket));
        ck_assert_int_eq((int64_t)bucket.integer, row->hash & INT32_MAX);
    }
}
END_TEST

START_TEST(impossible_partition_values_are_refused)
{
    Error error;

    ck_assert(transform_check_value(transform_from_catalog("bucket(4)"), &(Value){.integer = 3}, &error));
    ck_assert(!transform_check_value(transform_from_catalog("bucket(4)"), &(Value){.integer = 4}, &error));
    ck_assert(!transform_check_value(transform_from_catalog("month"), &(Value){.integer = 13}, &error));
    ck_assert_int_eq(transform_from_catalog("bucket(0)").kind, TRANSFORM_UNKNOWN);
}
END_TEST

static PartitionPart part_of(const char *transform, const char *value)
{
    return (PartitionPart){transform_from_catalog(transform), value};
}

START_TEST(one_part_narrows_bounds_and_rules_out_values)
{
    /* type, transform, partition value, bounds, a value that may be there, one that cannot */
    static const char *const CASES[][6] = {
        {"int32", "identity", "7", "7..7", "7", "8"},
        {"int32", "identity", NULL, "null ", NULL, "7"},
        {"int32", "identity", "x", "null ?..?", "7", NULL},
        {"varchar", "identity", "", "..", "", "a"},
        {"blob", "identity", "\\x00a", "0061..0061", "0061", "00"},
        {"float64", "identity", "nan", "nan ", "nan", "1"},
        {"float64", "identity", "-0.0", "-0.0..-0.0", "0", "nan"},
        {"float64", "identity", "0.1", "0.1..0.10000000149011612", "0.10000000149011612", "0.2"},
        {"int32", "bucket(4)", "3", "?..?", "34", NULL},
        {"int32", "bucket(4)", "0", "?..?", NULL, "34"},
        {"int32", "bucket(4)", "999", "null ?..?", "34", NULL},
        {"float64", "bucket(1000)", "1", "nan ?..?", "nan", "1"},
        {"float64", "bucket(1000)", "1", "nan ?..?", "-0.0", NULL},
        {"int32", "truncate(10)", "0", "null ?..?", "34", NULL},
        {"date", "year", "-43", "0044-01-01 (BC)..0044-12-31 (BC)", "0044-03-15 (BC)", "0044-03-15"},
        {"date", "year", NULL, "null ?..?", "infinity", "2020-01-01"},
        {"date", "month", "2", "?..?", "1999-02-28", "1999-03-01"},
        {"date", "month", "13", "null ?..?", "1999-03-01", NULL},
        {"date", "epoch_month", "-1", "1969-12-01..1969-12-31", "1969-12-31", "infinity"},
        {"timestamp_ns", "hour", "0", "?..?", "1960-12-31 23:59:59.9999996", "2000-12-31 23:59:59.9999996"},
        {"timestamptz", "year", "44", "0045-12-31 (BC) 00:00:00+00..0045-01-01 23:59:59.999999+00", "0044-03-15 (BC)",
         "0043-06-01"},
    };

    for (EACH(row, CASES)) {
        Type type = type_of((*row)[0]);
        PartitionPart part = part_of((*row)[1], (*row)[2]);
        Bounds bounds = bounds_unknown(type);

        partition_narrow_bounds(arena, type, &part, 1, &bounds);
        ck_assert_str_eq(describe(type, bounds), (*row)[3]);
        ck_assert_msg((*row)[4] == NULL || partition_may_hold(type, &part, 1, value_of(type, (*row)[4])), "%s",
                      (*row)[4]);
        ck_assert_msg((*row)[5] == NULL || !partition_may_hold(type, &part, 1, value_of(type, (*row)[5])), "%s",
                      (*row)[5]);
    }
}
END_TEST

/* The parts come from the C library's calendar. */
START_TEST(calendar_parts_from_any_zone_keep_their_instant_and_exclude_distant_ones)
{
    for (int i = 0; i < 4000; i++) {
        bool zoned = i % 2 == 0;
        Type type = {.id = zoned ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP};
        int64_t seconds = random_signed(38);
        time_t local = seconds + (zoned ? (int64_t)(random_next() % 121) * 900 - 54000 : 0);
        struct tm clock;

        gmtime_r(&local, &clock);
        int year = clock.tm_year + 1900;
        PartitionPart parts[] = {
            part_of("year", arena_printf(arena, "%d", zoned && year <= 0 ? 1 - year : year)),
            part_of("month", arena_printf(arena, "%d", clock.tm_mon + 1)),
            part_of("day", arena_printf(arena, "%d", clock.tm_mday)),
            part_of("hour", arena_printf(arena, "%d", clock.tm_hour)),
        };
        size_t count = 1 + random_next() % 4;
        Value value = {.integer = seconds * 1000000};
        Value distant = {.integer = (seconds + 370 * 86400) * 1000000};
        Bounds bounds = bounds_unknown(type);

        partition_narrow_bounds(arena, type, parts, count, &bounds);
        ck_assert(bounds.has_min && bounds.has_max && bounds.min.integer <= value.integer &&
                  value.integer <= bounds.max.integer);
        ck_assert(partition_may_hold(type, parts, count, &value));
        ck_assert(partition_may_hold(type, parts + count - 1, 5 - count, &value));
        if (year > 1)
            ck_assert(bounds.max.integer < distant.integer && !partition_may_hold(type, parts, count, &distant));
    }
}
END_TEST

UNIT_MAIN("value_pruning", statistics_prove_no_more_than_they_can, bounds_of_a_promoted_float_cover_both_readings,
          widening_covers_every_value, long_bounds_are_cut_outwards, bounds_that_cannot_be_stored_are_left_out,
          buckets_follow_murmur3, impossible_partition_values_are_refused, one_part_narrows_bounds_and_rules_out_values,
          calendar_parts_from_any_zone_keep_their_instant_and_exclude_distant_ones)
