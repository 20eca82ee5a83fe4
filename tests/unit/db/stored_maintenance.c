/* Job results and task plans in the form in which the released Tarn stored them, and as they are stored now. */
#include "db/tarn/job_results.h"
#include "db/tarn/task_plans.h"
#include "unit/unit.h"

/* It has three numbers for each leaf, where there are now four. */
static const char RELEASED_PLAN[] =
    "{\"kind\":\"merge\",\"snapshot\":9,\"layout\":2,\"inlined_table\":null,\"deletes\":-1,\"files\":[4,6],"
    "\"floors\":[[1,20,1]],\"outputs\":[{\"name\":\"k=a/tarn-0f-0.parquet\",\"deletes\":0,\"rows\":21,"
    "\"digest\":-9223372036854775807,\"first\":3,\"last\":8,\"data_file\":-1,\"partition\":5,\"values\":[\"a\",null]}]"
    "}";

static void assert_is_released_plan(const TaskRecord *task)
{
    const Rewrite *rewrite = &task->rewrite;
    const RewriteOutput *output = rewrite->outputs.items;
    const ExpectedLeaf *leaf = task->leaves.items;

    ck_assert(rewrite->kind == REWRITE_MERGE && rewrite->snapshot == 9 && task->layout_snapshot == 2);
    ck_assert(rewrite->inlined_table == NULL && rewrite->deletes_digest == UINT64_MAX);
    ck_assert(rewrite->file_ids.count == 2 && rewrite->file_ids.items[1] == 6);
    ck_assert(task->leaves.count == 1 && leaf->column_id == 1 && leaf->min_values == 20 && leaf->may_have_nan);
    ck_assert(rewrite->outputs.count == 1 && !output->is_delete_file && output->row_count == 21);
    ck_assert_str_eq(output->name, "k=a/tarn-0f-0.parquet");
    ck_assert_uint_eq(output->digest, UINT64_C(0x8000000000000001));
    ck_assert(output->snapshots.first == 3 && output->snapshots.last == 8);
    ck_assert(output->data_file_id == NONE && output->partition_id == 5 && output->partition_values.count == 2);
    ck_assert_str_eq(output->partition_values.items[0], "a");
    ck_assert_ptr_null(output->partition_values.items[1]);
}

START_TEST(a_released_plan_is_read_and_survives_being_stored_again)
{
    TaskRecord task = {0};
    TaskRecord again = {0};

    stored_plan_read(arena, RELEASED_PLAN, &task);
    assert_is_released_plan(&task);
    ck_assert(!task.leaves.items[0].needs_decimal);
    task.leaves.items[0].needs_decimal = true;
    stored_plan_read(arena, stored_plan_write(arena, &task), &again);
    assert_is_released_plan(&again);
    ck_assert(again.leaves.items[0].needs_decimal);
}

START_TEST(a_plan_that_is_not_understood_has_no_kind)
{
    static const char *const TEXTS[] = {"{\"kind\":\"recluster\"}", "{}", "{"};

    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        TaskRecord task = {0};

        stored_plan_read(arena, TEXTS[i], &task);
        ck_assert_int_eq(task.rewrite.kind, REWRITE_KIND_COUNT);
    }
}

START_TEST(a_released_result_is_read_despite_its_extra_and_missing_members)
{
    const JobResult *result =
        stored_result_read(arena, "{\"files_removed\":1,\"keys_expired\":4,\"failure_count\":1,"
                                  "\"failures\":[{\"reason\":\"denied\"}],\"files\":[{\"path\":\"/a\"}]}");

    ck_assert_int_eq(result->counts[COUNT_FILES_REMOVED], 1);
    ck_assert_int_eq(result->counts[COUNT_SKIPPED], 0);
    ck_assert_uint_eq(result->skipped.count, 0);
    ck_assert_ptr_null(result->failures.items[0].table);
    ck_assert_str_eq(result->failures.items[0].reason, "denied");
    ck_assert_str_eq(result->removed_paths.items[0], "/a");
}

START_TEST(a_finding_is_stored_whole_and_in_utf8)
{
    JobResult result = {.counts[COUNT_FINDINGS] = 1};

    *VECTOR_ADD(arena, &result.findings) =
        (CheckFinding){.kind = "missing_file", .table = "t", .path = "/\xFF", .message = "\"m\"", .advice = "a"};
    const JobResult *read = stored_result_read(arena, stored_result_write(arena, JOB_CHECK, &result));
    const CheckFinding *finding = read->findings.items;

    ck_assert_int_eq(read->counts[COUNT_FINDINGS], 1);
    ck_assert_str_eq(arena_printf(arena, "%s %s %s %s %s", finding->kind, finding->table, finding->path,
                                  finding->message, finding->advice),
                     "missing_file t /\xEF\xBF\xBD \"m\" a");
}

START_TEST(progress_without_a_total_has_none_and_damaged_text_is_absent)
{
    ck_assert_int_eq(stored_progress_read(arena, "{\"phase\":\"files\",\"done\":3}")->total, NONE);
    ck_assert_int_eq(stored_progress_read(arena, "{\"phase\":\"files\",\"done\":0,\"total\":0}")->total, 0);
    ck_assert_ptr_null(stored_progress_read(arena, NULL));
    ck_assert_ptr_null(stored_result_read(arena, "{"));
}

UNIT_MAIN("stored maintenance", a_released_plan_is_read_and_survives_being_stored_again,
          a_plan_that_is_not_understood_has_no_kind, a_released_result_is_read_despite_its_extra_and_missing_members,
          a_finding_is_stored_whole_and_in_utf8, progress_without_a_total_has_none_and_damaged_text_is_absent)
