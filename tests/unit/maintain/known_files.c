/* Which files the jobs that remove files take for the catalog's. */
#include "maintain/remove/known_files.h"

#include "unit/unit.h"

static KnownFiles with_row(const char *identity, const char *stored_path)
{
    KnownFiles known = {.arena = arena, .root = "/lake/"};

    known_files_add_row(&known, identity, stored_path);
    known_files_sort(&known);
    return known;
}

START_TEST(a_file_in_the_data_path_is_known_by_its_whole_path)
{
    KnownFiles known = with_row("/lake/t/a.parquet", "a.parquet");

    ck_assert(known_files_have(&known, "/lake/t/a.parquet"));
    ck_assert(!known_files_have(&known, "/lake/u/a.parquet"));
    ck_assert(!known_files_have(&known, "/lake/t/b.parquet"));
}

START_TEST(a_path_that_may_be_another_mount_protects_every_file_of_its_name)
{
    static const char *const IDENTITIES[] = {"/mnt/t/a.parquet", "/lakeside/a.parquet", ""};

    for (size_t i = 0; i < COUNT_OF(IDENTITIES); i++) {
        KnownFiles known = with_row(IDENTITIES[i], "somewhere/a.parquet");

        ck_assert(known_files_have(&known, "/lake/u/a.parquet"));
        ck_assert(!known_files_have(&known, "/lake/u/b.parquet"));
    }
}

START_TEST(a_row_without_a_path_protects_nothing)
{
    KnownFiles known = with_row("", NULL);

    ck_assert(!known_files_have(&known, "/lake/t/a.parquet"));
}

START_TEST(the_outputs_of_a_leased_task_are_known_before_their_commit)
{
    KnownFiles known = with_row("", NULL);

    *VECTOR_ADD(arena, &known.task_ids) = "00ff";
    ck_assert(known_files_have(&known, "/lake/t/day=1/tarn-00ff-0.parquet"));
    ck_assert(known_files_have(&known, "/lake/t/tarn-00ff-1-delete.parquet"));
    ck_assert(!known_files_have(&known, "/lake/t/tarn-11ff-0.parquet"));
    ck_assert(!known_files_have(&known, "/lake/tarn-00ff/a.parquet"));
}

START_TEST(a_later_reading_adds_to_the_first)
{
    KnownFiles known = {.arena = arena, .root = "/lake/"};

    for (int i = 0; i < 200; i++) {
        known_files_add(&known, arena_printf(arena, "/lake/%d.parquet", i));
        if (i % 50 == 49) {
            known_files_sort(&known);
            known.next_file_id = i + 1;
        }
    }
    for (int i = 0; i < 300; i++)
        ck_assert_int_eq(known_files_have(&known, arena_printf(arena, "/lake/%d.parquet", i)), i < 200);
}

UNIT_MAIN("known files", a_file_in_the_data_path_is_known_by_its_whole_path,
          a_path_that_may_be_another_mount_protects_every_file_of_its_name, a_row_without_a_path_protects_nothing,
          the_outputs_of_a_leased_task_are_known_before_their_commit, a_later_reading_adds_to_the_first)
