/* The Parquet type of a 128-bit integer: a double has 53 significant bits, and DECIMAL(38,0) ends below 10^38. */
#include "maintain/rewrite/wide_integers.h"

#include "unit/unit.h"

#define TWO_TO(power) ((UInt128)1 << (power))
#define TEN_TO_38 ((UInt128)UINT64_C(10000000000000000000) * UINT64_C(10000000000000000000))

static const Column SIGNED = {.type.id = TYPE_INT128};
static const Column UNSIGNED = {.type.id = TYPE_UINT128};

static const char *fitting_types(const ExpectedLeaf *leaf)
{
    if (wide_integers_are_mixed(leaf, 1))
        return "neither";
    return leaf->has_doubles ? "double" : leaf->needs_decimal ? "decimal" : "both";
}

static const char *types_for(const Column *column, UInt128 bits)
{
    ExpectedLeaf leaf = {0};

    wide_integer_note_value(column, &(Value){.natural = bits}, &leaf);
    return fitting_types(&leaf);
}

START_TEST(a_value_with_more_than_53_significant_bits_needs_a_decimal)
{
    ck_assert_str_eq(types_for(&SIGNED, 0), "both");
    ck_assert_str_eq(types_for(&SIGNED, TWO_TO(53) - 1), "both");
    ck_assert_str_eq(types_for(&SIGNED, TWO_TO(53) + 1), "decimal");
    ck_assert_str_eq(types_for(&SIGNED, TWO_TO(53) + 2), "both");
    ck_assert_str_eq(types_for(&SIGNED, TWO_TO(100)), "both");
}

START_TEST(a_value_of_39_digits_fits_a_double_or_nothing)
{
    ck_assert_str_eq(types_for(&UNSIGNED, TEN_TO_38 - 1), "decimal");
    ck_assert_str_eq(types_for(&UNSIGNED, TEN_TO_38), "neither");
    ck_assert_str_eq(types_for(&UNSIGNED, TWO_TO(127)), "double");
}

START_TEST(a_negative_value_goes_by_its_magnitude)
{
    ck_assert_str_eq(types_for(&SIGNED, -(UInt128)1), "both");
    ck_assert_str_eq(types_for(&UNSIGNED, -(UInt128)1), "neither");
    ck_assert_str_eq(types_for(&SIGNED, -(TEN_TO_38 - 1)), "decimal");
}

START_TEST(other_types_need_nothing)
{
    ck_assert_str_eq(types_for(&(Column){.type.id = TYPE_INT64}, TWO_TO(53) + 1), "both");
}

START_TEST(a_file_of_doubles_and_a_file_of_exact_integers_are_mixed)
{
    ExpectedLeaf leaf = {0};

    ck_assert(wide_integer_note_origin(&SIGNED, &(FieldOrigin){.field = &(Column){.type.id = TYPE_INT32}}, &leaf));
    ck_assert_str_eq(fitting_types(&leaf), "both");
    ck_assert(wide_integer_note_origin(&SIGNED, &(FieldOrigin){.field = &(Column){.type.id = TYPE_INT64}}, &leaf));
    ck_assert_str_eq(fitting_types(&leaf), "decimal");
    ck_assert(wide_integer_note_origin(&SIGNED, &(FieldOrigin){.field = &(Column){.type.id = TYPE_FLOAT64}}, &leaf));
    ck_assert_str_eq(fitting_types(&leaf), "neither");
}

START_TEST(a_default_is_refused_only_if_it_fits_neither_type_by_itself)
{
    ck_assert(wide_integer_note_origin(&UNSIGNED, &(FieldOrigin){.constant.natural = TEN_TO_38 - 1},
                                       &(ExpectedLeaf){.has_doubles = true}));
    ck_assert(!wide_integer_note_origin(&UNSIGNED, &(FieldOrigin){.constant.natural = TEN_TO_38}, &(ExpectedLeaf){0}));
}

START_TEST(only_the_leaves_that_need_it_become_decimals)
{
    Column fields[] = {SIGNED, SIGNED};
    Column columns[] = {{.type.id = TYPE_STRUCT, .children = fields, .child_count = 2}, UNSIGNED};
    ExpectedLeaf leaves[] = {{0}, {.needs_decimal = true}, {0}};
    Task task = {.arena = arena, .columns = columns, .column_count = 2, .leaves = {.items = leaves, .count = 3}};
    const Column *stored = wide_integers_stored_columns(&task);

    ck_assert_int_eq(stored[0].children[0].type.id, TYPE_INT128);
    ck_assert_int_eq(stored[0].children[1].type.id, TYPE_DECIMAL);
    ck_assert_int_eq(stored[0].children[1].type.precision, 38);
    ck_assert_int_eq(stored[1].type.id, TYPE_UINT128);
    ck_assert_int_eq(fields[1].type.id, TYPE_INT128);
}

UNIT_MAIN("wide integers", a_value_with_more_than_53_significant_bits_needs_a_decimal,
          a_value_of_39_digits_fits_a_double_or_nothing, a_negative_value_goes_by_its_magnitude,
          other_types_need_nothing, a_file_of_doubles_and_a_file_of_exact_integers_are_mixed,
          a_default_is_refused_only_if_it_fits_neither_type_by_itself, only_the_leaves_that_need_it_become_decimals)
