/* Page cursors to and from the tokens that clients hold. */
#include "tarn/dispatch/page_token.h"

#include <string.h>

#include "unit/unit.h"

#define LIST "/v1/lakes/{lake}/tables /data/ main"

static bool is_accepted(const char *token)
{
    PageCursor cursor;

    return page_token_parse(arena, LIST, token, &cursor);
}

START_TEST(a_token_gives_back_its_cursor)
{
    const PageCursor cursors[] = {{0, 0, 0}, {7, 12, 1767225600000000}, {INT64_MAX, INT64_MAX, INT64_MAX}};

    for (size_t i = 0; i < COUNT_OF(cursors); i++) {
        PageCursor parsed;

        ck_assert(page_token_parse(arena, LIST, page_token_format(arena, LIST, &cursors[i]), &parsed));
        ck_assert_int_eq(parsed.start, cursors[i].start);
        ck_assert_int_eq(parsed.snapshot, cursors[i].snapshot);
        ck_assert_int_eq(parsed.snapshot_time, cursors[i].snapshot_time);
    }
}

/* During an upgrade, replicas of two versions continue each other's lists. The checksum is FNV-1a, made in Python. */
START_TEST(the_spelling_of_a_token_is_fixed)
{
    ck_assert_str_eq(page_token_format(arena, LIST, &(PageCursor){.start = 7, .snapshot = 12, .snapshot_time = 345}),
                     "12-345-7-aeee233fdd0460cd");
}

START_TEST(a_token_of_another_list_is_refused)
{
    const PageCursor cursor = {7, 12, 345};

    ck_assert(!is_accepted(page_token_format(arena, "/v1/lakes/{lake}/views /data/ main", &cursor)));
    ck_assert(!is_accepted(page_token_format(arena, "/v1/lakes/{lake}/tables /other/ main", &cursor)));
    ck_assert(!is_accepted(page_token_format(arena, "/v1/lakes/{lake}/tables /data/ ", &cursor)));
}

START_TEST(a_token_that_is_cut_short_extended_or_changed_anywhere_is_refused)
{
    const char *token = page_token_format(arena, LIST, &(PageCursor){7, 12, 345});

    for (size_t at = 0; at < strlen(token); at++) {
        char *changed = arena_copy_text(arena, token);

        changed[at] = changed[at] == '1' ? '2' : '1';
        ck_assert_msg(!is_accepted(changed), "%s", changed);
        ck_assert(!is_accepted(arena_copy_bytes(arena, (Bytes){token, at})));
    }
    ck_assert(!is_accepted(arena_printf(arena, "%s0", token)));
    ck_assert(!is_accepted(arena_printf(arena, "0%s", token)));
    ck_assert(!is_accepted(arena_printf(arena, " %s", token)));
}

START_TEST(a_negative_number_is_refused_even_with_the_right_checksum)
{
    ck_assert(!is_accepted(page_token_format(arena, LIST, &(PageCursor){-1, 12, 345})));
    ck_assert(!is_accepted(page_token_format(arena, LIST, &(PageCursor){7, -1, 345})));
    ck_assert(!is_accepted(page_token_format(arena, LIST, &(PageCursor){7, 12, -1})));
}

UNIT_MAIN("api_page_token", a_token_gives_back_its_cursor, the_spelling_of_a_token_is_fixed,
          a_token_of_another_list_is_refused, a_token_that_is_cut_short_extended_or_changed_anywhere_is_refused,
          a_negative_number_is_refused_even_with_the_right_checksum)
