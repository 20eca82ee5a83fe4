#include "unit/unit.h"

#include "cli/remote/endpoint.h"
#include "cli/terminal/text.h"
#include "cli/usage/wording.h"
#include "tarn/base/text.h"

static ServerEndpoint endpoint_of(const char *url)
{
    Invocation invocation = {0};
    ServerEndpoint endpoint;
    Error error;

    unsetenv("TARN_URL");
    unsetenv("TARN_LAKE");
    unsetenv("TARN_TOKEN");
    if (url != NULL)
        *VECTOR_ADD(arena, &invocation.values[FLAG_URL]) = url;
    return endpoint_find(arena, &invocation, &endpoint, &error) ? endpoint : (ServerEndpoint){0};
}

START_TEST(the_default_is_the_server_of_make_run)
{
    ck_assert_str_eq(endpoint_of(NULL).url, "http://127.0.0.1:7474");
    ck_assert_str_eq(endpoint_of(NULL).lake, "default");
}
END_TEST

START_TEST(an_address_without_a_scheme_is_in_the_clear_only_on_loopback)
{
    ck_assert_str_eq(endpoint_of("tarn.example:7474").url, "https://tarn.example:7474");
    ck_assert_str_eq(endpoint_of("localhost:7474/").url, "http://localhost:7474");
    ck_assert_str_eq(endpoint_of("[::1]:7474").url, "http://[::1]:7474");
    ck_assert_str_eq(endpoint_of("http://tarn.example/a/b//").url, "http://tarn.example/a/b");
    ck_assert_str_eq(endpoint_of("https://tarn.example/a/v1/lakes/x%20y/").lake, "x y");
    ck_assert_ptr_null(endpoint_of("file:///etc").url);
    ck_assert_ptr_null(endpoint_of("postgresql://tarn.example/lake").url);
}
END_TEST

START_TEST(bytes_that_are_not_text_are_spelled_out)
{
    ck_assert_str_eq(terminal_escape(arena, (Bytes){"a\0\x9b\xE6\x97", 5}), "a\\x00\\x9b\\xe6\\x97");
    ck_assert_str_eq(terminal_escape(arena, bytes_of("\xC0\x9B é")), "\\xc0\\x9b é");
}
END_TEST

START_TEST(shortening_splits_no_wide_character)
{
    ck_assert_str_eq(terminal_shorten(arena, "日本語", 6), "日本語");
    ck_assert_str_eq(terminal_shorten(arena, "日本語", 5), "日本…");
    ck_assert_str_eq(terminal_shorten(arena, "日本語", 4), "日…");
}
END_TEST

START_TEST(options_become_flags_and_users_text_stays)
{
    static const char *const CASES[][2] = {
        {"set merge_schema or ignore_extra_columns", "set --merge-schema or --ignore-extra-columns"},
        {"with merge_schema=true, it is added", "with --merge-schema, it is added"},
        {"set encoding, for example to latin1", "set --encoding, for example to latin1"},
        {"set format to csv", "set --input-format to csv"},
        {"a.json was not loaded: delimiter is for CSV", "a.json was not loaded: --delimiter is for CSV"},
        {"column \"a\": \"format\" is not a date", "column \"a\": \"format\" is not a date"},
        {"set header to true or false", "set --header or --no-header"},
        {"the header has the column date_format twice", "the header has the column date_format twice"},
        {"\"set merge_schema\" in /in/skip_lines.csv", "\"set merge_schema\" in /in/skip_lines.csv"},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        ck_assert_str_eq(wording_name_flags(arena, CASES[i][0], READING_FLAGS), CASES[i][1]);
    ck_assert_str_eq(wording_name_flags(arena, "set merge_schema", 0), "set merge_schema");
}
END_TEST

UNIT_MAIN("cli_client", the_default_is_the_server_of_make_run,
          an_address_without_a_scheme_is_in_the_clear_only_on_loopback, bytes_that_are_not_text_are_spelled_out,
          shortening_splits_no_wide_character, options_become_flags_and_users_text_stays)
