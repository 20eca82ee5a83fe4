/* The names and values of options that are refused. options.c has those that DuckDB accepts. */
#include "unit/unit.h"

#include <string.h>

#include "tarn/lake/option_values.h"

static bool parse(const char *name, const char *text, const char **value, Error *error)
{
    const OptionType *option;

    return option_find(name, &option, error) && option_parse_value(arena, option, text, value, error);
}

START_TEST(a_value_of_the_wrong_kind_or_size_is_refused)
{
    static const char *const CASES[][2] = {
        {"auto_compact", "perhaps"},         {"auto_compact", NULL},
        {"data_inlining_row_limit", "-1"},   {"data_inlining_row_limit", "2147483648"},
        {"parquet_row_group_size", "0"},     {"parquet_compression", "lzo"},
        {"parquet_compression_level", "23"}, {"parquet_version", "3"},
        {"rewrite_delete_threshold", "1.5"}, {"target_file_size", "2 TiB"},
        {"target_file_size", "5 parsecs"},   {"expire_older_than", "soon"},
    };
    const char *value;
    Error error;

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ck_assert_msg(!parse(CASES[i][0], CASES[i][1], &value, &error), "case %zu", i);
        ck_assert_int_eq(error.code, ERROR_INVALID_REQUEST);
        ck_assert_ptr_nonnull(strstr(error.message, CASES[i][0]));
    }
}
END_TEST

START_TEST(names_match_in_any_case_and_a_misspelt_one_gets_a_hint)
{
    const OptionType *option;
    Error error;

    ck_assert(option_find("Target_File_Size", &option, &error));
    ck_assert_str_eq(option_name(option), "target_file_size");
    ck_assert(!option_find("target_filesize", &option, &error));
    ck_assert_ptr_nonnull(strstr(error.hint, "target_file_size"));
    ck_assert(!option_find("data_path", &option, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "cannot be set"));
}
END_TEST

UNIT_MAIN("option_values", a_value_of_the_wrong_kind_or_size_is_refused,
          names_match_in_any_case_and_a_misspelt_one_gets_a_hint)
