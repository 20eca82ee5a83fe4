/* changes_made: its text as DuckDB writes it, and what each entry means for a table. */
#include "tarn/lake/changes.h"
#include "unit/unit.h"

static TableEffects effects_of(const char *text, int64_t table_id)
{
    Changes changes = changes_parse(arena, text);

    return changes_effects_on_table(&changes, table_id);
}

static const char *rewritten(const char *text)
{
    Changes changes = changes_parse(arena, text);

    return changes_format(arena, &changes);
}

START_TEST(names_may_hold_commas_dots_colons_and_quotes)
{
    Changes changes = changes_parse(arena, "created_table:\"a,b\".\"c.\"\"d\"\":e\",inserted_into_table:7");

    ck_assert_uint_eq(changes.count, 2);
    ck_assert_int_eq(changes.items[0].kind, CHANGE_CREATED_TABLE);
    ck_assert_int_eq(changes.items[0].id, NONE);
    ck_assert_uint_eq(changes.items[0].name.count, 2);
    ck_assert_str_eq(changes.items[0].name.items[0], "a,b");
    ck_assert_str_eq(changes.items[0].name.items[1], "c.\"d\":e");
    ck_assert_int_eq(changes.items[1].kind, CHANGE_INSERTED_INTO_TABLE);
    ck_assert_int_eq(changes.items[1].id, 7);
}

START_TEST(every_kind_is_written_as_it_was_read)
{
    const char *text = "dropped_schema:1,dropped_table:2,dropped_view:3,dropped_scalar_macro:4,dropped_table_macro:5,"
                       "created_schema:\"s\",created_table:\"s\".\"t,\"\"\",created_view:\"s\".\"v\","
                       "created_scalar_macro:\"s\".\"f\",created_table_macro:\"s\".\"g\",inserted_into_table:6,"
                       "deleted_from_table:7,altered_table:8,altered_view:9,inlined_insert:10,inlined_delete:11,"
                       "inline_flush:12,merge_adjacent:13,rewrite_delete:14,compacted_table:15";

    ck_assert_uint_eq(changes_parse(arena, text).count, CHANGE_KIND_COUNT - 1);
    ck_assert_str_eq(rewritten(text), text);
}

START_TEST(writing_orders_the_kinds_and_drops_repeated_ids)
{
    ck_assert_str_eq(rewritten("inlined_insert:9,FLUSHED_INLINED:1,Inlined_Insert:2,dropped_table:4,inlined_insert:9"),
                     "dropped_table:4,inlined_insert:2,inlined_insert:9,inline_flush:1");
}

START_TEST(what_is_not_understood_may_have_done_anything_to_any_table)
{
    static const char *const TEXTS[] = {NULL,
                                        "",
                                        "shuffled:1",
                                        "unknown:1",
                                        "altered_table",
                                        "altered_table:",
                                        "altered_table:-1",
                                        "altered_table:1x",
                                        "altered_table:99999999999999999999",
                                        "created_table:\"open",
                                        "dropped_view:1,"};

    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        ck_assert_msg(effects_of(TEXTS[i], 5).possible == EFFECTS_ALL, "case %zu", i);
        ck_assert_msg(effects_of(TEXTS[i], 1).certain == 0, "case %zu", i);
    }
    ck_assert_str_eq(changes_parse(arena, "shuffled:1").items[0].name.items[0], "shuffled:1");
    ck_assert_uint_eq(effects_of("shuffled:1,altered_table:5", 5).certain, EFFECT_ALTERS);
}

START_TEST(only_writes_and_ddl_are_visible_to_queries)
{
    static const struct {
        const char *text;
        EffectSet visible;
    } CASES[] = {
        {"inserted_into_table:5", EFFECT_INSERTS},
        {"inlined_insert:5", EFFECT_INSERTS},
        {"deleted_from_table:5", EFFECT_DELETES},
        {"inlined_delete:5", EFFECT_DELETES},
        {"altered_table:5", EFFECT_ALTERS},
        {"dropped_table:5", EFFECT_DROPS},
        {"inline_flush:5", 0},
        {"merge_adjacent:5", 0},
        {"rewrite_delete:5", 0},
        {"compacted_table:5", 0},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        TableEffects effects = effects_of(CASES[i].text, 5);

        ck_assert_msg((effects.possible & EFFECTS_VISIBLE) == CASES[i].visible, "%s", CASES[i].text);
        ck_assert_msg(effects.certain == effects.possible && effects.certain != 0, "%s", CASES[i].text);
        ck_assert_msg(effects_of(CASES[i].text, 6).possible == 0, "%s", CASES[i].text);
    }
}

START_TEST(a_created_table_may_be_any_table_and_other_objects_are_none)
{
    ck_assert_uint_eq(effects_of("created_table:\"main\".\"t\"", 5).certain, EFFECT_NAMES);
    ck_assert_uint_eq(effects_of("created_view:\"main\".\"v\",created_schema:\"s\",altered_view:5", 5).possible, 0);
}

START_TEST(a_rewrite_narrows_bounds_unless_it_only_accompanies_a_delete)
{
    ck_assert(effects_of("rewrite_delete:5", 5).possible & EFFECT_NARROWS_BOUNDS);
    ck_assert(effects_of("compacted_table:5", 5).possible & EFFECT_NARROWS_BOUNDS);
    ck_assert(effects_of("deleted_from_table:6,rewrite_delete:5", 5).possible & EFFECT_NARROWS_BOUNDS);
    ck_assert(!(effects_of("deleted_from_table:5,rewrite_delete:5", 5).possible & EFFECT_NARROWS_BOUNDS));
    ck_assert(effects_of("deleted_from_table:5,shuffled:1", 5).possible & EFFECT_NARROWS_BOUNDS);
}

UNIT_MAIN("lake_changes", names_may_hold_commas_dots_colons_and_quotes, every_kind_is_written_as_it_was_read,
          writing_orders_the_kinds_and_drops_repeated_ids, what_is_not_understood_may_have_done_anything_to_any_table,
          only_writes_and_ddl_are_visible_to_queries, a_created_table_may_be_any_table_and_other_objects_are_none,
          a_rewrite_narrows_bounds_unless_it_only_accompanies_a_delete)
