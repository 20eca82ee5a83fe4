/* Text, errors and the log. */
#include "unit/unit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tarn/base/error.h"
#include "tarn/base/log.h"
#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

/* The edges of the Unicode standard's table of well-formed byte sequences. */
START_TEST(utf8_is_checked_strictly)
{
    static const char *const GOOD[] = {
        "", "\x7F", "\xC2\x80", "\xE0\xA0\x80", "\xED\x9F\xBF", "\xEE\x80\x80", "\xF0\x90\x80\x80", "\xF4\x8F\xBF\xBF"};
    static const char *const BAD[] = {"\x80",
                                      "\xC1\xBF",
                                      "\xE0\x9F\xBF",
                                      "\xED\xA0\x80",
                                      "\xF0\x8F\xBF\xBF",
                                      "\xF4\x90\x80\x80",
                                      "\xF8\x88\x80\x80",
                                      "a\xE2\x82",
                                      "\xC2z"};

    for (size_t i = 0; i < COUNT_OF(GOOD); i++)
        ck_assert(text_is_utf8(bytes_of(GOOD[i])));
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        ck_assert(!text_is_utf8(bytes_of(BAD[i])));
}

START_TEST(a_count_is_digits_and_nothing_else)
{
    static const char *const BAD[] = {"", "-1", "+1", " 1", "1 ", "1.0", "0x1", "9223372036854775808"};
    int64_t count;

    ck_assert(text_to_count("9223372036854775807", &count) && count == INT64_MAX);
    ck_assert(text_to_count("010", &count) && count == 10);
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        ck_assert(!text_to_count(BAD[i], &count));
}

START_TEST(percent_decoding_keeps_what_is_no_escape)
{
    ck_assert_str_eq(text_percent_decode(arena, bytes_of("%41%2f%zz+%2541%4")).data, "A/%zz+%41%4");
    ck_assert_str_eq(text_percent_decode(arena, (Bytes){"%41", 2}).data, "%4");
    ck_assert_uint_eq(text_percent_decode(arena, bytes_of("a%00")).size, 2);
}

START_TEST(bytes_order_as_unsigned_and_names_ignore_only_ascii_case)
{
    ck_assert_int_lt(bytes_compare(bytes_of("z"), bytes_of("\xC3\xA9")), 0);
    ck_assert_int_gt(bytes_compare((Bytes){"a\0", 2}, bytes_of("a")), 0);
    ck_assert_int_eq(bytes_compare((Bytes){0}, bytes_of("")), 0);
    ck_assert(text_same_name("Trips", "tRIPS"));
    ck_assert(!text_same_name("\xC3\xA9", "\xC3\x89"));
    ck_assert_str_eq(text_lower(arena, "A\xC3\x89"), "a\xC3\x89");
}

static const char *suggest(const char *typed)
{
    Suggestion suggestion = {.typed = typed};

    suggestion_offer(&suggestion, "fares");
    suggestion_offer(&suggestion, "fare");
    suggestion_offer(&suggestion, "filter");
    return suggestion.best;
}

START_TEST(only_a_close_name_is_suggested)
{
    ck_assert_pstr_eq(suggest("fitler"), "filter");
    ck_assert_pstr_eq(suggest("FARE"), "fare");
    ck_assert_pstr_eq(suggest("zone"), NULL);
    ck_assert_pstr_eq(suggest(arena_printf(arena, "%0500d", 0)), NULL);
}

START_TEST(an_error_gathers_context_and_an_escaped_pointer)
{
    Error error;

    error_fill(&error, ERROR_CONFLICT, "inner");
    error_fill(&error, ERROR_SNAPSHOT_EXPIRED, "<%s>", error.message);
    error_prefix_message(&error, "table %d", 7);
    error_prefix_key(&error, "a/b~c");
    ck_assert(!error_under_item(&error, "rows", 3));
    ck_assert_str_eq(error.message, "table 7: <inner>");
    ck_assert_str_eq(error.pointer, "/rows/3/a~1b~0c");
    ck_assert_str_eq(error_code_name(error.code), "snapshot_expired");
    error_prefix_message(&error, "%05000d", 0);
    ck_assert_ptr_nonnull(strstr(error.message, "<inner>"));
}

START_TEST(a_log_entry_is_one_line)
{
    int ends[2];
    int original = dup(STDERR_FILENO);
    char line[200] = "";

    ck_assert(original >= 0 && pipe(ends) == 0);
    dup2(ends[1], STDERR_FILENO);
    log_set_level(LOG_WARNING);
    log_write(LOG_INFO, "left out");
    log_write(LOG_WARNING, "a%sb", "\r\n");
    dup2(original, STDERR_FILENO);
    ck_assert_int_gt(read(ends[0], line, sizeof line - 1), 0);
    ck_assert_pstr_eq(strchr(line, ' '), " warning a\\x0d\\x0ab\n");
}

UNIT_MAIN("base_text", utf8_is_checked_strictly, a_count_is_digits_and_nothing_else,
          percent_decoding_keeps_what_is_no_escape, bytes_order_as_unsigned_and_names_ignore_only_ascii_case,
          only_a_close_name_is_suggested, an_error_gathers_context_and_an_escaped_pointer, a_log_entry_is_one_line)
