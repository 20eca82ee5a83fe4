/* A commit's result to and from the JSON that is both its reply and its stored form. */
#include "unit/unit.h"

#include "tarn/base/text.h"
#include "tarn/lake/commit/json.h"

static const char *write_result(const CommitResult *result)
{
    Buffer text = {0};

    commit_result_write_json(&(JsonWriter){.out = &text}, result);
    return buffer_finish(&text, arena);
}

static CommitResult read_result(const char *text)
{
    CommitResult result;
    Error error;

    ck_assert_msg(commit_result_read_json(arena, bytes_of(text), &result, &error), "%s", text);
    return result;
}

START_TEST(every_kind_of_result_that_the_first_release_stored_is_written_back_unchanged)
{
    static const char *const RESULTS[] = {
        "{}",
        "{\"schema_id\":1}",
        "{\"table_id\":2}",
        "{\"table_id\":2,\"created\":true}",
        "{\"table_id\":2,\"created\":false}",
        "{\"table_id\":2,\"column_id\":3}",
        "{\"table_id\":2,\"partition_id\":4}",
        "{\"value\":\"true\"}",
        "{\"value\":null}",
        "{\"schema_id\":1,\"value\":\"7 days\"}",
        "{\"table_id\":2,\"value\":\"\"}",
        "{\"view_id\":5}",
        "{\"view_id\":5,\"created\":true}",
        "{\"macro_id\":6}",
        "{\"macro_id\":6,\"created\":false}",
        "{\"table_id\":2,\"first_file_id\":0,\"files\":2,\"rows\":1099511627776}",
        "{\"table_id\":2,\"files\":0,\"rows\":0}",
        "{\"table_id\":2,\"rows\":3,\"first_row_id\":0}",
        "{\"table_id\":2,\"rows\":0}",
        "{\"table_id\":2,\"files\":1,\"inlined_rows\":7}",
        "{\"table_id\":2,\"files\":1}",
        ("{\"table_id\":2,\"to_snapshot\":3,\"files_added\":1,\"files_removed\":0,"
         "\"inlined_rows_added\":4,\"inlined_rows_removed\":5}"),
        ("{\"table_id\":2,\"to_snapshot\":3,\"files_added\":1,\"files_removed\":0,\"files_not_found\":1,"
         "\"inlined_rows_added\":4,\"inlined_rows_removed\":5}"),
    };
    static const char *const TIMES[] = {"2025-03-04 05:06:07+00", "2025-03-04 05:06:07.1+00",
                                        "2025-03-04 05:06:07.123456+00"};

    for (size_t i = 0; i < COUNT_OF(RESULTS); i++) {
        const char *stored = arena_printf(arena, "{\"snapshot\":{\"id\":%zu,\"time\":\"%s\"},\"results\":[%s,{}]}", i,
                                          TIMES[i % COUNT_OF(TIMES)], RESULTS[i]);
        CommitResult result = read_result(stored);

        ck_assert_str_eq(write_result(commit_result_copy(arena, &result)), stored);
    }
}
END_TEST

START_TEST(a_stored_result_gives_its_ids_and_leaves_the_others_absent)
{
    CommitResult result =
        read_result("{\"snapshot\":{\"id\":9,\"time\":\"1970-01-01 "
                    "00:00:01+00\"},\"results\":[{\"view_id\":0,\"created\":false,\"from_a_later_release\":1}]}");

    ck_assert_int_eq(result.snapshot_id, 9);
    ck_assert_int_eq(result.snapshot_time, 1000000);
    ck_assert_uint_eq(result.operations.count, 1);
    ck_assert_int_eq(result.operations.items[0].view_id, 0);
    ck_assert_int_eq(result.operations.items[0].table_id, NONE);
    ck_assert_int_eq(result.operations.items[0].created, TRUTH_FALSE);
}
END_TEST

START_TEST(a_damaged_result_is_the_servers_fault)
{
    static const char *const TEXTS[] = {"", "{", "7", "{\"results\":[]}", "{\"snapshot\":{\"id\":1,\"time\":\"x\"}}"};
    CommitResult result;
    Error error;

    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        ck_assert(!commit_result_read_json(arena, bytes_of(TEXTS[i]), &result, &error));
        ck_assert_int_eq(error.code, ERROR_INTERNAL);
    }
}
END_TEST

UNIT_MAIN("commit_json", every_kind_of_result_that_the_first_release_stored_is_written_back_unchanged,
          a_stored_result_gives_its_ids_and_leaves_the_others_absent, a_damaged_result_is_the_servers_fault)
