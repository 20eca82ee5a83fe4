/* Durations and relative times. */
#include "tarn/lake/duration.h"
#include "unit/unit.h"

#define SECOND INT64_C(1000000)
#define DAY (86400 * SECOND)
#define MARCH_31_2024 (1711843200 * SECOND)

START_TEST(durations_are_read_in_the_units_that_people_write)
{
    static const struct {
        const char *text;
        int64_t micros;
    } CASES[] = {{"90s", 90 * SECOND}, {"5m", 300 * SECOND},   {"12h", DAY / 2},
                 {"7 days", 7 * DAY},  {"2 months", 60 * DAY}, {"0s", 0}};

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        int64_t micros;
        Error error;

        ck_assert_msg(duration_parse(arena, CASES[i].text, &micros, &error), "%s: %s", CASES[i].text, error.message);
        ck_assert_int_eq(micros, CASES[i].micros);
    }
}

START_TEST(a_duration_that_could_be_mistaken_is_refused)
{
    static const char *const TEXTS[] = {"", "30", "6M", "1y6m", "-1d", "1 day -1 hour", "1100 years", "soon"};

    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        int64_t micros;
        Error error;

        ck_assert_msg(!duration_parse(arena, TEXTS[i], &micros, &error), "%s", TEXTS[i]);
        ck_assert_int_eq(error.code, ERROR_INVALID_REQUEST);
    }
}

static int64_t relative(const char *text, int direction)
{
    int64_t time;

    return time_parse_relative(arena, text, MARCH_31_2024, direction, &time, &(Error){0}) ? time : NONE;
}

START_TEST(a_relative_time_follows_the_calendar)
{
    ck_assert_int_eq(relative("1 month", -1), MARCH_31_2024 - 31 * DAY); /* February 29 */
    ck_assert_int_eq(relative("1 month", 1), MARCH_31_2024 + 30 * DAY);  /* April 30 */
    ck_assert_int_eq(relative("36h", -1), MARCH_31_2024 - 3 * DAY / 2);
    ck_assert_int_eq(relative("1970-01-02T00:00:00Z", -1), DAY);
    ck_assert_int_eq(relative("1969-12-31T00:00:00Z", -1), NONE);
    ck_assert_int_eq(relative("6M", -1), NONE);
}

UNIT_MAIN("lake_duration", durations_are_read_in_the_units_that_people_write,
          a_duration_that_could_be_mistaken_is_refused, a_relative_time_follows_the_calendar)
