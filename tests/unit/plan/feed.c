/* Which files and inlined rows belong to a page of the change feed. */
#include "unit/unit.h"

#include "tarn/plan/feed.h"

/* After snapshot 10, through 15: snapshot 12 inserts and 14 deletes. Files from id 100 on are newer than the page. */
static int64_t inserting = 12, deleting = 14;
static const FeedPage PAGE = {.after = 10,
                              .through = 15,
                              .inserting = {.items = &inserting, .count = 1},
                              .deleting = {.items = &deleting, .count = 1},
                              .first_new_file_id = 100};

static bool needs_file(Lifetime life, int64_t partial_max)
{
    return feed_needs_file(&PAGE, &(PlannedFile){.file = {.life = life, .partial_max = partial_max}});
}

static bool needs_old_file_with(const DeleteFile *delete_file, const InlinedDelete *inlined)
{
    return feed_needs_file(&PAGE, &(PlannedFile){.file = {.life = {1, FOREVER}, .partial_max = NONE},
                                                 .delete_files = delete_file,
                                                 .delete_file_count = delete_file != NULL,
                                                 .deletes = inlined,
                                                 .delete_count = inlined != NULL});
}

START_TEST(a_file_is_needed_if_an_insert_added_it_or_a_delete_ended_it)
{
    ck_assert(needs_file((Lifetime){12, FOREVER}, NONE));
    ck_assert(needs_file((Lifetime){1, 14}, NONE));
    ck_assert(!needs_file((Lifetime){1, FOREVER}, NONE));
    ck_assert(!needs_file((Lifetime){12, 12}, NONE));
}

START_TEST(a_compaction_is_no_change_but_a_merged_file_keeps_its_inserts)
{
    ck_assert(!needs_file((Lifetime){13, FOREVER}, NONE));
    ck_assert(!needs_file((Lifetime){1, 13}, NONE));
    ck_assert(needs_file((Lifetime){1, FOREVER}, 12));
    ck_assert(!needs_file((Lifetime){1, FOREVER}, 11));
}

START_TEST(a_backdated_delete_file_is_told_from_an_old_one_by_its_id)
{
    ck_assert(needs_old_file_with(&(DeleteFile){.id = 100, .life = {3, FOREVER}}, NULL));
    ck_assert(!needs_old_file_with(&(DeleteFile){.id = 99, .life = {3, FOREVER}}, NULL));
    ck_assert(!needs_old_file_with(&(DeleteFile){.id = 100, .life = {15, FOREVER}}, NULL));
}

START_TEST(inlined_changes_count_only_in_the_snapshots_of_the_page)
{
    ck_assert(needs_old_file_with(NULL, &(InlinedDelete){.snapshot = 14}));
    ck_assert(!needs_old_file_with(NULL, &(InlinedDelete){.snapshot = 9}));
    ck_assert(feed_needs_row(&PAGE, &(InlinedRow){.life = {12, FOREVER}}));
    ck_assert(feed_needs_row(&PAGE, &(InlinedRow){.life = {2, 14}}));
    ck_assert(!feed_needs_row(&PAGE, &(InlinedRow){.life = {2, 16}}));
    ck_assert(!feed_needs_row(&PAGE, &(InlinedRow){.life = {12, 12}}));
}

UNIT_MAIN("change feed", a_file_is_needed_if_an_insert_added_it_or_a_delete_ended_it,
          a_compaction_is_no_change_but_a_merged_file_keeps_its_inserts,
          a_backdated_delete_file_is_told_from_an_old_one_by_its_id,
          inlined_changes_count_only_in_the_snapshots_of_the_page)
