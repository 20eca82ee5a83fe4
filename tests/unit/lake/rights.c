/* What a caller's grants allow, and what its errors may reveal. */
#include "tarn/lake/rights.h"
#include "unit/unit.h"

/* Schema 2 lies in schema 1, and schema 3 beside it. */
static const IdList NESTED = {(int64_t[]){1, 2}, 2, 2};
static const IdList OTHER = {(int64_t[]){3}, 1, 1};
static const Rights RIGHTS = {.objects = {(ObjectRight[]){{1, LEVEL_READ}, {7, LEVEL_WRITE}, {7, LEVEL_READ}}, 3, 3}};

START_TEST(the_highest_grant_on_the_lake_a_schema_or_the_object_counts)
{
    Rights with_lake = RIGHTS;

    ck_assert_int_eq(rights_level(&RIGHTS, &NESTED, 8), LEVEL_READ);
    ck_assert_int_eq(rights_level(&RIGHTS, &NESTED, NONE), LEVEL_READ);
    ck_assert_int_eq(rights_level(&RIGHTS, &NESTED, 7), LEVEL_WRITE);
    ck_assert_int_eq(rights_level(&RIGHTS, &OTHER, 8), LEVEL_NONE);
    ck_assert_int_eq(rights_highest(&RIGHTS), LEVEL_WRITE);
    ck_assert(!rights_cover_lake(&RIGHTS, LEVEL_READ));
    with_lake.lake = LEVEL_ADMIN;
    ck_assert_int_eq(rights_level(&with_lake, &NESTED, 7), LEVEL_ADMIN);
}

START_TEST(without_authentication_everything_is_allowed)
{
    ck_assert_int_eq(rights_level(NULL, &OTHER, 8), LEVEL_ADMIN);
    ck_assert_int_eq(rights_highest(NULL), LEVEL_ADMIN);
    ck_assert(rights_cover_lake(NULL, LEVEL_ADMIN));
}

START_TEST(a_hidden_table_and_a_missing_one_get_the_same_error)
{
    Error hidden;
    Error missing;

    ck_assert(!rights_check_table(&RIGHTS, LEVEL_WRITE, &OTHER, 8, "s.t", &hidden));
    error_fill(&missing, ERROR_SCHEMA_NOT_FOUND, "there is no schema s");
    error_fill_hint(&missing, "did you mean secret?");
    (void)rights_mask_not_found(&RIGHTS, "s.t", &missing);
    ck_assert_int_eq(hidden.code, ERROR_TABLE_NOT_FOUND);
    ck_assert_int_eq(missing.code, hidden.code);
    ck_assert_str_eq(missing.message, hidden.message);
    ck_assert_str_eq(missing.hint, hidden.hint);
}

START_TEST(a_readable_table_refuses_a_write_as_forbidden)
{
    Error error;

    ck_assert(rights_check_table(&RIGHTS, LEVEL_READ, &NESTED, 8, "t", &error));
    ck_assert(!rights_check_table(&RIGHTS, LEVEL_WRITE, &NESTED, 8, "t", &error));
    ck_assert_int_eq(error.code, ERROR_FORBIDDEN);
}

START_TEST(none_is_no_level_that_can_be_granted)
{
    Level level;

    ck_assert(level_parse("Write", &level, &(Error){0}));
    ck_assert_int_eq(level, LEVEL_WRITE);
    ck_assert(!level_parse("none", &level, &(Error){0}));
}

UNIT_MAIN("lake_rights", the_highest_grant_on_the_lake_a_schema_or_the_object_counts,
          without_authentication_everything_is_allowed, a_hidden_table_and_a_missing_one_get_the_same_error,
          a_readable_table_refuses_a_write_as_forbidden, none_is_no_level_that_can_be_granted)
