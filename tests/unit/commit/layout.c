/* Which changes to a table make parsed values useless, and what a writer saw at its base snapshot. */
#include "tables.h"

#include "commit/prepare/layout.h"

static TableHistory *with_column(Column **column)
{
    TableHistory *history = new_history();

    *column = add_column(history, 1, "x", "int32", (Lifetime){1, FOREVER});
    return history;
}

static void add_partitioning(TableHistory *history, int64_t id, Lifetime life, Transform transform)
{
    PartitionSpec *spec = VECTOR_ADD(arena, &history->partitionings);

    *spec = (PartitionSpec){.id = id, .life = life};
    *VECTOR_ADD(arena, &spec->keys) = (PartitionKey){1, transform};
}

static bool parse_alike(const TableHistory *a, const TableHistory *b)
{
    TableLayout first = layout_of(table_at(a, 9), NONE, 9);
    TableLayout second = layout_of(table_at(b, 9), NONE, 9);

    ck_assert(layouts_equal(&first, &second) == layouts_equal(&second, &first));
    return layouts_equal(&first, &second);
}

START_TEST(a_table_that_is_made_again_or_commented_has_the_same_layout)
{
    Column *column;
    TableHistory *first = with_column(&column);
    TableHistory *second = with_column(&column);

    second->id++;
    *VECTOR_ADD(arena, &second->comments) = (Comment){{2, FOREVER}, 1, "a comment"};
    ck_assert(parse_alike(first, second));
}
END_TEST

START_TEST(whatever_changes_the_meaning_of_a_value_changes_the_layout)
{
    Column *column;
    const TableHistory *original = with_column(&column);
    TableHistory *changed[8];

    changed[0] = with_column(&column);
    column->name = "y";
    changed[1] = with_column(&column);
    column->type.id = TYPE_INT64;
    changed[2] = with_column(&column);
    column->nullable = false;
    changed[3] = with_column(&column);
    column->default_value = "1";
    changed[4] = with_column(&column);
    column->id = 2;
    changed[5] = with_column(&column);
    add_column(changed[5], 2, "y", "int32", (Lifetime){2, FOREVER});
    changed[6] = with_column(&column);
    add_partitioning(changed[6], 3, (Lifetime){2, FOREVER}, (Transform){TRANSFORM_IDENTITY, 0});
    changed[7] = with_column(&column);
    add_partitioning(changed[7], 3, (Lifetime){2, 3}, (Transform){TRANSFORM_IDENTITY, 0});
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        ck_assert_msg(!parse_alike(original, changed[i]), "change %zu", i);
}
END_TEST

START_TEST(a_short_row_is_allowed_only_for_columns_added_after_the_base)
{
    Column *column;
    TableHistory *history = with_column(&column);

    add_column(history, 2, "y", "int32", (Lifetime){4, FOREVER});
    ck_assert_uint_eq(layout_of(table_at(history, 9), 3, 9).base_column_count, 1);
    ck_assert_uint_eq(layout_of(table_at(history, 9), 4, 9).base_column_count, 2);
    ck_assert_uint_eq(layout_of(table_at(history, 9), NONE, 9).base_column_count, 2);
    ck_assert_uint_eq(layout_of(table_at(history, 9), 0, 9).base_column_count, 2);
}
END_TEST

START_TEST(a_file_has_the_partitioning_of_its_base_unless_its_own_commit_sets_one)
{
    Column *column;
    TableHistory *history = with_column(&column);

    add_partitioning(history, 10, (Lifetime){2, 5}, (Transform){TRANSFORM_BUCKET, 4});
    add_partitioning(history, 11, (Lifetime){5, FOREVER}, (Transform){TRANSFORM_BUCKET, 8});
    const Table *table = table_at(history, 5);

    ck_assert_int_eq(layout_of(table, 3, 5).partitioning->id, 10);
    ck_assert_ptr_null(layout_of(table, 1, 5).partitioning);
    ck_assert_int_eq(layout_of(table, NONE, 5).partitioning->id, 11);
    ck_assert_int_eq(layout_of(table, 3, 4).partitioning->id, 11);
}
END_TEST

UNIT_MAIN("layout", a_table_that_is_made_again_or_commented_has_the_same_layout,
          whatever_changes_the_meaning_of_a_value_changes_the_layout,
          a_short_row_is_allowed_only_for_columns_added_after_the_base,
          a_file_has_the_partitioning_of_its_base_unless_its_own_commit_sets_one)
