/* Table-level statistics, whose bounds must be exact or absent because DuckDB answers min() and max() with them. */
#include "tables.h"

#include "commit/data/stats.h"

static WriterCache cache;
static CachedTable table;

/* A table with one int32 column. If `min` is given, it has rows with these bounds and no NULL. */
static void begin(const char *min, const char *max)
{
    TableHistory *history = new_history();

    add_column(history, 1, "x", "int32", (Lifetime){1, FOREVER});
    cache = (WriterCache){.arena = arena};
    table =
        (CachedTable){.table = *table_at(history, 1), .stats = {.exists = min != NULL, .record_count = min != NULL}};
    if (min != NULL)
        *VECTOR_ADD(arena, &table.stats.columns) =
            (TableColumnStats){.column_id = 1, .contains_null = TRUTH_FALSE, .min = min, .max = max};
}

static void add_file(const char *min, const char *max, bool exact)
{
    ColumnStats stats = {
        .column_id = 1, .size_bytes = NONE, .value_count = 10, .null_count = 0, .min = min, .max = max, .exact = exact};

    stats_cover_file(&cache, &table, &(DataFile){.record_count = 10}, &stats, min != NULL);
}

/* The one change to the column's row, as text. */
static const char *end(void)
{
    static const char *const VERBS[] = {[ROW_INSERT] = "insert", [ROW_UPDATE] = "update", [ROW_DELETE] = "delete"};
    StatsChanges changes = stats_end_edit(&cache, &table);
    const StatsChange *change = changes.items;
    const char *text = changes.count == 0 ? "nothing" : VERBS[change->kind];

    ck_assert_uint_le(changes.count, 1);
    if (changes.count > 0 && change->kind != ROW_DELETE)
        text = arena_printf(arena, "%s %s..%s%s", text, change->row.min, change->row.max,
                            change->row.contains_null == TRUTH_TRUE ? " with NULL" : "");
    arena_free(table.stats_arena);
    return text;
}

START_TEST(the_first_rows_give_a_table_its_bounds)
{
    begin(NULL, NULL);
    stats_cover_row(&cache, &table, &(Value){.integer = 10});
    stats_cover_row(&cache, &table, &(Value){.is_null = true});
    stats_cover_row(&cache, &table, &(Value){.integer = 9});
    ck_assert_str_eq(end(), "insert 9..10 with NULL");
}
END_TEST

START_TEST(exact_bounds_widen_the_tables)
{
    begin("1", "5");
    add_file("3", "20", true);
    ck_assert_str_eq(end(), "update 1..20");
}
END_TEST

START_TEST(a_file_within_the_bounds_changes_nothing_even_if_its_own_are_inexact)
{
    begin("1", "5");
    add_file("2", "5", false);
    ck_assert_str_eq(end(), "nothing");
}
END_TEST

START_TEST(bounds_that_can_no_longer_be_exact_are_removed)
{
    begin("1", "5");
    add_file("3", "20", false);
    ck_assert_str_eq(end(), "delete");
    begin("1", "5");
    add_file(NULL, NULL, false);
    ck_assert_str_eq(end(), "delete");
    begin("1", "five");
    add_file("2", "3", true);
    ck_assert_str_eq(end(), "delete");
}
END_TEST

START_TEST(removed_bounds_do_not_start_again_from_later_rows)
{
    begin("1", "5");
    table.stats.columns.count = 0;
    stats_cover_row(&cache, &table, &(Value){.integer = 3});
    ck_assert_str_eq(end(), "nothing");
}
END_TEST

START_TEST(rows_get_consecutive_ids)
{
    begin(NULL, NULL);
    ck_assert_int_eq(stats_add_rows(&cache, &table, 10, 700), 0);
    ck_assert_int_eq(stats_add_rows(&cache, &table, 1, 0), 10);
    ck_assert_int_eq(table.stats.record_count, 11);
}
END_TEST

UNIT_MAIN("table_stats", the_first_rows_give_a_table_its_bounds, exact_bounds_widen_the_tables,
          a_file_within_the_bounds_changes_nothing_even_if_its_own_are_inexact,
          bounds_that_can_no_longer_be_exact_are_removed, removed_bounds_do_not_start_again_from_later_rows,
          rows_get_consecutive_ids)
