/* What a snapshot shows to a caller who may read only the schema sales.eu, with its table orders. */
#include "catalog/browse/hiding.h"

#include "unit/unit.h"

enum {
    SALES = 1,
    EU = 2,
    ORDERS = 5
};
/* The snapshots that created the two schemas, created the table, and renamed it to `sold`. */
enum {
    SALES_CREATED = 1,
    EU_CREATED = 2,
    ORDERS_CREATED = 3,
    ORDERS_RENAMED = 7
};

static VisibleHistory visible_history(void)
{
    static const char *parts[] = {"sales", "eu"};
    static int64_t ids[] = {SALES, EU, ORDERS};
    static Schema schemas[] = {{.id = SALES, .name = {parts, 1, 1}}, {.id = EU, .name = {parts, 2, 2}}};
    static NameAssignment names[] = {{SALES_CREATED, SALES, NULL},
                                     {EU_CREATED, EU, NULL},
                                     {ORDERS_CREATED, EU, "orders"},
                                     {ORDERS_RENAMED, EU, "sold"}};

    return (VisibleHistory){.objects = {.ids = {ids, COUNT_OF(ids), 0}, .names = {names, COUNT_OF(names), 0}},
                            .schemas = {schemas, COUNT_OF(schemas), 0}};
}

static void expect(int64_t snapshot, const char *logged, const char *shown, bool shows_note)
{
    VisibleHistory visible = visible_history();
    Changes changes = changes_parse(arena, logged);

    ck_assert_msg(hide_changes(&visible, snapshot, &changes) == shows_note, "the note of %s", logged);
    ck_assert_uint_eq(changes.count, shown[0] == '\0' ? 0 : changes_parse(arena, shown).count);
    if (changes.count > 0)
        ck_assert_str_eq(changes_format(arena, &changes), shown);
}

static void expect_shown(int64_t snapshot, const char *logged)
{
    expect(snapshot, logged, logged, true);
}

static void expect_hidden(int64_t snapshot, const char *logged)
{
    expect(snapshot, logged, "", false);
}

START_TEST(a_change_is_shown_if_its_object_is_visible)
{
    expect_shown(9, "inserted_into_table:5,altered_table:5");
    expect_shown(9, "dropped_schema:2");
    expect_hidden(9, "inserted_into_table:6");
}

START_TEST(one_hidden_change_hides_the_note_but_not_the_other_changes)
{
    expect(9, "inserted_into_table:4,inserted_into_table:5,deleted_from_table:6", "inserted_into_table:5", false);
}

START_TEST(a_change_that_is_not_understood_is_hidden)
{
    expect(9, "inserted_into_table:5,future_change:5", "inserted_into_table:5", false);
    expect_hidden(ORDERS_CREATED, "orders");
}

START_TEST(a_snapshot_without_changes_hides_its_note)
{
    VisibleHistory visible = visible_history();

    ck_assert(!hide_changes(&visible, 9, &(Changes){0}));
}

START_TEST(a_creation_is_shown_in_the_snapshot_that_gave_a_visible_object_that_name)
{
    expect_shown(SALES_CREATED, "created_schema:\"sales\"");
    expect_shown(EU_CREATED, "created_schema:\"sales\".\"eu\"");
    expect_shown(ORDERS_CREATED, "created_table:\"sales\".\"eu\".\"orders\"");
    expect_shown(ORDERS_RENAMED, "created_table:\"sales\".\"eu\".\"sold\"");
}

START_TEST(another_object_of_a_visible_ones_name_stays_hidden)
{
    expect_hidden(ORDERS_RENAMED, "created_table:\"sales\".\"eu\".\"orders\"");
    expect_hidden(ORDERS_CREATED, "created_table:\"sales\".\"us\".\"orders\"");
    expect_hidden(ORDERS_CREATED, "created_table:\"sales\".\"orders\"");
    expect_hidden(ORDERS_CREATED, "created_table:\"sales.eu\".\"orders\"");
    expect_hidden(ORDERS_CREATED, "created_schema:\"sales\".\"eu\".\"orders\"");
    expect_hidden(EU_CREATED, "created_table:\"sales\".\"eu\"");
}

UNIT_MAIN("catalog_hiding", a_change_is_shown_if_its_object_is_visible,
          one_hidden_change_hides_the_note_but_not_the_other_changes, a_change_that_is_not_understood_is_hidden,
          a_snapshot_without_changes_hides_its_note,
          a_creation_is_shown_in_the_snapshot_that_gave_a_visible_object_that_name,
          another_object_of_a_visible_ones_name_stays_hidden)
