/* Result rows in PostgreSQL's binary format, as its documentation of COPY gives it. */
#include "db/pg/pipeline.h"
#include "unit/unit.h"

#define CELL(literal)                                                                                                  \
    {                                                                                                                  \
        literal, sizeof(literal) - 1                                                                                   \
    }

static bool check_row(void *context, const Row *row, Error *error)
{
    (void)error;
    ck_assert_int_eq(row->count, 4);
    ck_assert_int_eq(row_int(row, 0), INT64_C(0x100000002));
    ck_assert_ptr_null(row_text(arena, row, 1));
    ck_assert_str_eq(row_text(arena, row, 2), "");
    ck_assert_str_eq(row_text(arena, row, 3), "hi");
    ++*(int *)context;
    return true;
}

START_TEST(a_copy_message_is_one_row_and_the_trailer_is_none)
{
    static const char ROW[] = "\0\4"                      /* cells */
                              "\0\0\0\10\0\0\0\1\0\0\0\2" /* a bigint */
                              "\377\377\377\377"          /* NULL */
                              "\0\0\0\0"                  /* an empty text */
                              "\0\0\0\2hi";
    int rows = 0;
    Error error;

    ck_assert(copy_handle_message(ROW, check_row, &rows, &error));
    ck_assert(copy_handle_message("\377\377", check_row, &rows, &error));
    ck_assert_int_eq(rows, 1);
}

START_TEST(integers_keep_their_sign_and_null_ends_never)
{
    const Bytes cells[] = {CELL("\377\377\377\376"), CELL("\377\377\377\377\377\377\377\375"), {0}, CELL("\0")};
    Row row = {cells, COUNT_OF(cells)};

    ck_assert_int_eq(row_int(&row, 0), -2);
    ck_assert_int_eq(row_int(&row, 1), -3);
    ck_assert_int_eq(row_int(&row, 2), NONE);
    ck_assert_int_eq(row_lifetime(&row, 1).end, FOREVER);
    ck_assert_int_eq(row_truth(&row, 2), TRUTH_UNKNOWN);
    ck_assert_int_eq(row_truth(&row, 3), TRUTH_FALSE);
}

START_TEST(times_count_from_2000_and_infinities_do_not_overflow)
{
    const Bytes cells[] = {CELL("\0\0\0\0\0\0\0\1"), CELL("\177\377\377\377\377\377\377\377"),
                           CELL("\200\0\0\0\0\0\0\0")};
    Row row = {cells, COUNT_OF(cells)};

    ck_assert_int_eq(row_time(&row, 0), INT64_C(10957) * 86400 * 1000000 + 1);
    ck_assert_int_eq(row_time(&row, 1), INT64_MAX);
    ck_assert_int_eq(row_time(&row, 2), -INT64_MAX);
}

START_TEST(an_absolute_step_of_a_path_replaces_those_before_it)
{
    Bytes cells[] = {CELL("main/"), CELL("\1"), {0}, {0}, CELL("t/"), CELL("\1"), CELL("a.parquet"), CELL("\1")};
    Row row = {cells, COUNT_OF(cells)};

    ck_assert_str_eq(row_path(arena, "/lake/", &row, 0), "/lake/main/t/a.parquet");
    cells[4] = (Bytes)CELL("s3://b/");
    cells[5] = (Bytes)CELL("\0");
    ck_assert_str_eq(row_path(arena, "/lake/", &row, 0), "s3://b/a.parquet");
}

UNIT_MAIN("db_rows", a_copy_message_is_one_row_and_the_trailer_is_none, integers_keep_their_sign_and_null_ends_never,
          times_count_from_2000_and_infinities_do_not_overflow, an_absolute_step_of_a_path_replaces_those_before_it)
