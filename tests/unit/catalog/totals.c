/* The arithmetic of a table's counts, at the snapshots 10, 20 and 30. */
#include "catalog/browse/totals.h"

#include "unit/unit.h"

#define SPAN_COUNT 3

static const IdList ENDS = {(int64_t[]){10, 20, 30}, SPAN_COUNT, SPAN_COUNT};

static TableHistory table_living(const Lifetime *lives, size_t count)
{
    TableHistory table = {0};

    for (size_t i = 0; i < count; i++)
        VECTOR_ADD(arena, &table.versions)->life = lives[i];
    return table;
}

static void sum_for_live_table(TableCounts *counts)
{
    TableHistory table = table_living(&(Lifetime){1, FOREVER}, 1);

    totals_sum_deltas(&ENDS, &table, counts);
}

START_TEST(totals_are_the_sums_of_the_deltas_so_far)
{
    TableCounts counts[SPAN_COUNT] = {
        {.delta = {.rows_added = 100, .files_added = 2, .size_bytes = 900, .inlined_rows = 4}, .is_exact = true},
        {.delta = {.rows_removed = 3, .inlined_deletes = 3}},
        {.delta = {.rows_added = 7, .rows_removed = 50, .files_removed = 1, .size_bytes = -400, .inlined_deletes = -3},
         .is_exact = true},
    };

    sum_for_live_table(counts);
    ck_assert(counts[0].rows == 100 && counts[1].rows == 97 && counts[2].rows == 54);
    ck_assert(counts[0].files == 2 && counts[1].files == 2 && counts[2].files == 1);
    ck_assert(counts[1].size_bytes == 900 && counts[2].size_bytes == 500);
    ck_assert(counts[2].inlined_rows == 4 && counts[1].inlined_deletes == 3 && counts[2].inlined_deletes == 0);
    ck_assert(counts[0].is_exact && !counts[1].is_exact && counts[2].is_exact);
}

START_TEST(sums_stop_at_the_ends_of_the_range)
{
    TableCounts counts[SPAN_COUNT] = {{.delta.rows_added = INT64_MAX}, {.delta.rows_added = INT64_MAX}};

    sum_for_live_table(counts);
    ck_assert_int_eq(counts[2].rows, INT64_MAX);
    ck_assert_int_eq(counts_add(-INT64_MAX, -1), -INT64_MAX);
    ck_assert_int_eq(counts_add(-INT64_MAX, -INT64_MAX), -INT64_MAX);
}

START_TEST(a_drop_removes_all_rows_and_a_restore_adds_them_even_if_they_are_inlined)
{
    TableHistory table = table_living((Lifetime[]){{1, 15}, {25, FOREVER}}, 2);
    TableCounts counts[SPAN_COUNT] = {{.delta = {.rows_added = 6, .inlined_rows = 6}}};

    totals_sum_deltas(&ENDS, &table, counts);
    ck_assert(counts[1].rows == 0 && counts[1].inlined_rows == 0 && counts[1].is_exact);
    ck_assert(counts[1].delta.rows_removed == 6 && counts[1].delta.rows_added == 0);
    ck_assert(counts[2].rows == 6 && counts[2].delta.rows_added == 6 && counts[2].delta.rows_removed == 0);
}

START_TEST(a_row_belongs_to_the_first_span_that_reaches_its_snapshot_within_the_files_own_range)
{
    MultiSnapshotFile unbounded = {.begin = 5, .partial_max = NONE};
    MultiSnapshotFile bounded = {.begin = 15, .partial_max = 25};

    ck_assert_uint_eq(totals_span_of_row(&ENDS, &unbounded, 10), 0);
    ck_assert_uint_eq(totals_span_of_row(&ENDS, &unbounded, 11), 1);
    ck_assert_uint_eq(totals_span_of_row(&ENDS, &unbounded, 31), SPAN_COUNT);
    ck_assert_uint_eq(totals_span_of_row(&ENDS, &bounded, 2), 1);
    ck_assert_uint_eq(totals_span_of_row(&ENDS, &bounded, 99), 2);
}

START_TEST(the_rows_of_a_merged_file_count_from_their_own_snapshots)
{
    TableCounts counts[SPAN_COUNT] = {{.delta.rows_added = 15}};

    totals_spread_rows(&ENDS, &(MultiSnapshotFile){.begin = 5, .partial_max = 35}, (int64_t[]){1, 2, 4, 8}, counts);
    sum_for_live_table(counts);
    ck_assert(counts[0].rows == 1 && counts[1].rows == 3 && counts[2].rows == 7);
}

START_TEST(the_positions_of_a_delete_file_count_from_their_own_snapshots)
{
    MultiSnapshotFile file = {.is_delete_file = true, .begin = 12, .partial_max = 30};
    TableCounts counts[SPAN_COUNT] = {{.delta.rows_added = 100}, {.delta.rows_removed = 30}};

    totals_spread_rows(&ENDS, &file, (int64_t[]){0, 10, 20, 0}, counts);
    sum_for_live_table(counts);
    ck_assert(counts[0].rows == 100 && counts[1].rows == 90 && counts[2].rows == 70);
}

START_TEST(a_file_that_was_not_read_makes_only_its_own_spans_inexact)
{
    TableCounts bounded[SPAN_COUNT] = {{.is_exact = true}, {.is_exact = true}, {.is_exact = true}};
    TableCounts unbounded[SPAN_COUNT] = {{.is_exact = true}, {.is_exact = true}, {.is_exact = true}};

    totals_mark_inexact(&ENDS, &(MultiSnapshotFile){.begin = 5, .partial_max = 20}, bounded);
    totals_mark_inexact(&ENDS, &(MultiSnapshotFile){.begin = 11, .partial_max = NONE}, unbounded);
    ck_assert(!bounded[0].is_exact && !bounded[1].is_exact && bounded[2].is_exact);
    ck_assert(unbounded[0].is_exact && !unbounded[1].is_exact && !unbounded[2].is_exact);
}

UNIT_MAIN("catalog_totals", totals_are_the_sums_of_the_deltas_so_far, sums_stop_at_the_ends_of_the_range,
          a_drop_removes_all_rows_and_a_restore_adds_them_even_if_they_are_inlined,
          a_row_belongs_to_the_first_span_that_reaches_its_snapshot_within_the_files_own_range,
          the_rows_of_a_merged_file_count_from_their_own_snapshots,
          the_positions_of_a_delete_file_count_from_their_own_snapshots,
          a_file_that_was_not_read_makes_only_its_own_spans_inexact)
