/* Sets of deleted positions, held to a plain array. */
#include "unit/unit.h"

#include "commit/delete/file_deletes.h"

START_TEST(a_set_has_just_the_positions_that_were_added_and_counts_each_once)
{
    bool model[101] = {false};
    PositionSet set = {.record_count = COUNT_OF(model)};
    int64_t count = 0;
    Error error;

    for (int64_t i = 0; i < 150; i++) {
        int64_t position = i * i % set.record_count;

        count += !model[position];
        model[position] = true;
        ck_assert(position_set_add(&set, position, &error));
    }
    ck_assert_int_eq(set.count, count);
    for (int64_t position = -1; position <= set.record_count; position++)
        ck_assert(position_set_has(&set, position) ==
                  (position >= 0 && position < set.record_count && model[position]));
    position_set_free(&set);
}
END_TEST

START_TEST(a_position_outside_the_file_or_past_the_limit_is_refused)
{
    PositionSet set = {.record_count = POSITION_SET_LIMIT + 1};
    Error error;

    ck_assert(!position_set_add(&set, -1, &error) && error.code == ERROR_INVALID_FILE);
    ck_assert(!position_set_add(&set, set.record_count, &error) && error.code == ERROR_INVALID_FILE);
    ck_assert(!position_set_add(&set, POSITION_SET_LIMIT, &error) && error.code == ERROR_TOO_LARGE);
    ck_assert_int_eq(set.count, 0);
}
END_TEST

START_TEST(a_files_deletes_count_its_live_delete_file_and_its_inlined_positions)
{
    DeleteFile files[] = {{.data_file_id = 1, .life = {1, FOREVER}, .delete_count = 100},
                          {.data_file_id = 2, .life = {1, 3}, .delete_count = 2},
                          {.data_file_id = 2, .life = {3, FOREVER}, .delete_count = 5}};
    InlinedDelete inlined[] = {{2, 7, 4}, {3, 0, 4}};
    FileDeletes deletes = file_deletes_find(&(DeleteFiles){.items = files, .count = COUNT_OF(files)},
                                            &(InlinedDeletes){.items = inlined, .count = COUNT_OF(inlined)}, 2, 10);

    ck_assert_int_eq(file_deletes_count(&deletes), 6);
}
END_TEST

UNIT_MAIN("position_set", a_set_has_just_the_positions_that_were_added_and_counts_each_once,
          a_position_outside_the_file_or_past_the_limit_is_refused,
          a_files_deletes_count_its_live_delete_file_and_its_inlined_positions)
