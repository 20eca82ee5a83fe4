/* A table's definition at each snapshot of its history. */
#include "tarn/lake/files.h"
#include "unit/unit.h"

static TableHistory history;

static void add_column(int64_t id, int64_t parent, const char *name, TypeId type, Lifetime life)
{
    *VECTOR_ADD(arena, &history.columns) = (ColumnVersion){
        .life = life, .parent = parent, .order = id, .column = {.id = id, .name = name, .type.id = type}};
}

/* Created as `old` at snapshot 2, renamed at 5, and dropped at 9. */
static void begin_history(void)
{
    history = (TableHistory){.id = 1};
    *VECTOR_ADD(arena, &history.versions) = (TableVersion){.life = {2, 5}, .name = "old"};
    *VECTOR_ADD(arena, &history.versions) = (TableVersion){.life = {5, 9}, .name = "new"};
}

static Table table_at(int64_t snapshot)
{
    Table table;

    ck_assert(history_table_at(arena, &history, snapshot, &table));
    return table;
}

static void partition_by(int64_t column_id, Lifetime life)
{
    PartitionSpec *spec = VECTOR_ADD(arena, &history.partitionings);

    spec->life = life;
    if (column_id != NONE)
        VECTOR_ADD(arena, &spec->keys)->column_id = column_id;
}

START_TEST(a_row_holds_from_its_begin_until_just_before_its_end)
{
    begin_history();
    *VECTOR_ADD(arena, &history.comments) = (Comment){{3, 4}, NONE, "for a while"};
    ck_assert_ptr_null(history_version_at(&history, 1));
    ck_assert_str_eq(table_at(2).version->name, "old");
    ck_assert_str_eq(table_at(4).version->name, "old");
    ck_assert_str_eq(table_at(5).version->name, "new");
    ck_assert_ptr_null(history_version_at(&history, 9));
    ck_assert_str_eq(table_at(3).comment, "for a while");
    ck_assert_ptr_null(table_at(4).comment);
}

START_TEST(fields_come_and_go_inside_their_column)
{
    begin_history();
    add_column(1, NONE, "address", TYPE_STRUCT, (Lifetime){2, FOREVER});
    add_column(2, 1, "city", TYPE_VARCHAR, (Lifetime){2, 6});
    add_column(3, 1, "zip", TYPE_INT32, (Lifetime){4, FOREVER});
    Table before = table_at(2);
    Table after = table_at(6);

    ck_assert_str_eq(before.columns[0].children[0].name, "city");
    ck_assert_uint_eq(table_at(4).columns[0].child_count, 2);
    ck_assert_str_eq(after.columns[0].children[0].name, "zip");
    ck_assert(columns_same_layout(before.columns, 1, table_at(3).columns, 1));
    ck_assert(!columns_same_layout(before.columns, 1, after.columns, 1));
    ck_assert(columns_hold_per_row(after.columns, 1, after.columns[0].children));
}

START_TEST(a_list_or_map_of_the_wrong_shape_has_an_unknown_type)
{
    begin_history();
    add_column(1, NONE, "empty", TYPE_LIST, (Lifetime){2, FOREVER});
    add_column(2, NONE, "half", TYPE_MAP, (Lifetime){2, FOREVER});
    add_column(3, NONE, "sound", TYPE_LIST, (Lifetime){2, FOREVER});
    add_column(4, 2, "key", TYPE_INT32, (Lifetime){2, FOREVER});
    add_column(5, 3, "element", TYPE_INT32, (Lifetime){2, FOREVER});
    Table table = table_at(2);

    ck_assert_int_eq(table.columns[0].type.id, TYPE_UNKNOWN);
    ck_assert_int_eq(table.columns[1].type.id, TYPE_UNKNOWN);
    ck_assert_int_eq(table.columns[2].type.id, TYPE_LIST);
    ck_assert(!columns_hold_per_row(table.columns, 3, table.columns[2].children));
}

START_TEST(a_range_of_snapshots_is_read_in_the_widest_type_that_it_had)
{
    begin_history();
    add_column(1, NONE, "x", TYPE_INT64, (Lifetime){2, 4});
    add_column(1, NONE, "x", TYPE_INT32, (Lifetime){4, FOREVER});
    Table table = table_at(6);

    table_widen_types(&table, 4, 6);
    ck_assert_int_eq(table.columns[0].type.id, TYPE_INT32);
    table_widen_types(&table, 3, 6);
    ck_assert_int_eq(table.columns[0].type.id, TYPE_INT64);
}

START_TEST(partition_values_are_trusted_across_a_change_between_signed_integers_only)
{
    begin_history();
    add_column(1, NONE, "i", TYPE_INT32, (Lifetime){2, 4});
    add_column(1, NONE, "i", TYPE_INT64, (Lifetime){4, FOREVER});
    add_column(2, NONE, "f", TYPE_FLOAT32, (Lifetime){2, 4});
    add_column(2, NONE, "f", TYPE_FLOAT64, (Lifetime){4, FOREVER});
    add_column(3, NONE, "no_key", TYPE_INT32, (Lifetime){2, FOREVER});
    partition_by(1, (Lifetime){2, 3});
    partition_by(2, (Lifetime){3, 6});
    partition_by(NONE, (Lifetime){6, FOREVER});
    ck_assert(history_can_prune_partitions(&history, 1));
    ck_assert(!history_can_prune_partitions(&history, 2));
    ck_assert(!history_can_prune_partitions(&history, 3));
    ck_assert(history_is_widened_float(&history, &history.columns.items[2]));
    ck_assert_int_eq(table_at(5).partitioning->keys.items[0].column_id, 2);
    ck_assert_ptr_null(table_at(6).partitioning);
}

START_TEST(an_inlined_table_without_a_snapshot_has_the_first_columns)
{
    size_t count;

    begin_history();
    add_column(1, NONE, "x", TYPE_INT32, (Lifetime){2, FOREVER});
    add_column(2, NONE, "y", TYPE_INT32, (Lifetime){4, FOREVER});
    (void)history_inlined_columns(arena, &history, &(InlinedTable){.snapshot = NONE}, &count);
    ck_assert_uint_eq(count, 1);
    (void)history_inlined_columns(arena, &history, &(InlinedTable){.snapshot = 4}, &count);
    ck_assert_uint_eq(count, 2);
}

UNIT_MAIN("lake_table", a_row_holds_from_its_begin_until_just_before_its_end, fields_come_and_go_inside_their_column,
          a_list_or_map_of_the_wrong_shape_has_an_unknown_type,
          a_range_of_snapshots_is_read_in_the_widest_type_that_it_had,
          partition_values_are_trusted_across_a_change_between_signed_integers_only,
          an_inlined_table_without_a_snapshot_has_the_first_columns)
