/* Parameters in PostgreSQL's text input syntax. The connection here is never opened. */
#include "db/pg/connection.h"
#include "unit/unit.h"

START_TEST(array_elements_are_quoted_so_that_any_text_survives)
{
    DbConnection *db = db_new(NULL);
    const char *texts[] = {"a,b", "", NULL, "NULL", "\"\\", "{ }"};

    ck_assert_str_eq(param_texts(db, &(TextList){texts, COUNT_OF(texts), 0}),
                     "{\"a,b\",\"\",NULL,\"NULL\",\"\\\"\\\\\",\"{ }\"}");
    ck_assert_str_eq(param_texts(db, &(TextList){0}), "{}");
    ck_assert_str_eq(param_ids(db, &(IdList){(int64_t[]){INT64_MIN, 0}, 2, 0}), "{-9223372036854775808,0}");
    ck_assert_str_eq(param_ids(db, &(IdList){0}), "{}");
    ck_assert_str_eq(sql_name(db, "a\"b"), "\"a\"\"b\"");
    db_free(db);
}

START_TEST(absent_numbers_are_null_and_times_stay_in_postgres_range)
{
    DbConnection *db = db_new(NULL);

    ck_assert_ptr_null(param_optional(db, NONE));
    ck_assert_ptr_null(param_optional(db, FOREVER));
    ck_assert_str_eq(param_optional(db, 0), "0");
    ck_assert_str_eq(param_time(db, 1000001), "1970-01-01 00:00:01.000001+00");
    ck_assert_str_eq(param_time(db, -INT64_MAX), "0001-01-01 00:00:00+00");
    db_free(db);
}

START_TEST(rows_of_a_bulk_statement_gather_by_column)
{
    static const char FIRST[] = "first";
    static const char SECOND[] = "second";
    DbConnection *db = db_new(NULL);
    BulkStatement *bulk = bulk_row_of(db, FIRST, 2);

    bulk_optional(bulk, 7);
    bulk_truth(bulk, TRUTH_UNKNOWN);
    bulk_text(bulk_row_of(db, SECOND, 1), "x");
    ck_assert_ptr_eq(bulk_row_of(db, FIRST, 2), bulk);
    bulk_optional(bulk, NONE);
    bulk_truth(bulk, TRUTH_FALSE);
    /* The closing brace comes when the statement is queued. */
    ck_assert_str_eq(buffer_text(&bulk->columns[0]), "{7,NULL");
    ck_assert_str_eq(buffer_text(&bulk->columns[1]), "{NULL,f");
    bulk_move_first(db, bulk->next);
    ck_assert_str_eq(db->bulks->sql, SECOND);
    ck_assert_ptr_eq(db->bulks->next, bulk);
    ck_assert_ptr_null(bulk->next);
    db_free(db);
}

UNIT_MAIN("db_params", array_elements_are_quoted_so_that_any_text_survives,
          absent_numbers_are_null_and_times_stay_in_postgres_range, rows_of_a_bulk_statement_gather_by_column)
