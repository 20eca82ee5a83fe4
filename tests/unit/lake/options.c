/* The text in which options are stored, held to DuckDB's, and the defaults of the options for writing. */
#include "unit/vectors.h"

#include "tarn/lake/option_defaults.h"
#include "tarn/lake/option_values.h"

START_TEST(values_take_the_form_that_duckdb_stores)
{
    JSON_EACH (vector, vectors_load("option_values")) {
        const OptionType *option;
        const char *stored;
        Error error;

        ck_assert_msg(option_find(vector_text(vector, "name"), &option, &error), "%s", error.message);
        ck_assert_msg(option_parse_value(arena, option, vector_text(vector, "text"), &stored, &error), "\"%s\": %s",
                      vector_text(vector, "text"), error.message);
        ck_assert_str_eq(stored, vector_text(vector, "stored"));
    }
}
END_TEST

START_TEST(each_default_is_a_value_that_could_be_set)
{
    ListedOptions defaults = options_with_defaults(arena, &(ListedOptions){0});

    ck_assert_uint_gt(defaults.count, 0);
    VECTOR_EACH (listed, &defaults) {
        const OptionType *option;
        const char *stored;
        Error error;

        ck_assert_msg(option_find(listed->key, &option, &error), "%s", error.message);
        ck_assert_msg(option_parse_value(arena, option, listed->value, &stored, &error), "%s", error.message);
        ck_assert_str_eq(stored, listed->value);
    }
}
END_TEST

UNIT_MAIN("lake options", values_take_the_form_that_duckdb_stores, each_default_is_a_value_that_could_be_set)
