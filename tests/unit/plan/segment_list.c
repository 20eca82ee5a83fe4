/* Lists of segments share what has not changed, summarise their groups, and free everything in the end. */
#include "unit/unit.h"

#include "plan/index/segment_list.h"

static atomic_size_t bytes_used;

static FileSegment *segment_with_file(int64_t id, Lifetime life)
{
    static FileSegmentBuilder builder;

    file_builder_add(&builder, &(DataFile){.id = id, .life = life});
    FileSegment *segment = file_builder_finish(&builder, &bytes_used);

    buffer_free(&builder.records);
    return segment;
}

/* Segment `i` has file `i`, which was added in snapshot `i`. */
static SegmentList list_of(int64_t count)
{
    SegmentList list = {0};

    for (int64_t i = 0; i < count; i++)
        segment_list_push(arena, &list, segment_with_file(i, (Lifetime){i, FOREVER}));
    return list;
}

static const FileSegment *segment_at(const SegmentList *list, size_t position)
{
    return list->segments.items[position];
}

START_TEST(the_last_segment_stays_out_of_groups_so_that_it_can_be_replaced)
{
    SegmentList list = list_of(SEGMENT_GROUP_SIZE);

    ck_assert_uint_eq(list.groups.count, 0);
    refcount_release(segment_list_pop(&list));
    segment_list_push(arena, &list, segment_with_file(100, (Lifetime){100, FOREVER}));
    segment_list_push(arena, &list, segment_with_file(101, (Lifetime){101, FOREVER}));
    ck_assert_uint_eq(list.groups.count, 1);
    ck_assert_uint_eq(list.groups.items[0]->files.open_count, SEGMENT_GROUP_SIZE);
    ck_assert_int_eq(list.groups.items[0]->files.first_begin, 0);
    ck_assert_int_eq(list.groups.items[0]->files.stable_from, 100);
    segment_list_release(&list);
    ck_assert_uint_eq(bytes_used, 0);
}

START_TEST(a_copy_takes_no_segment_memory_and_outlives_its_original)
{
    SegmentList original = list_of(70);
    size_t before = bytes_used;
    SegmentList copy;

    segment_list_share(arena, &copy, &original);
    segment_list_release(&original);
    ck_assert_uint_eq(bytes_used, before);
    for (size_t i = 0; i < 70; i++)
        ck_assert_int_eq(segment_at(&copy, i)->ids[0], (int64_t)i);
    segment_list_release(&copy);
    ck_assert_uint_eq(bytes_used, 0);
}

START_TEST(replacing_a_segment_changes_only_the_copy_and_its_summary)
{
    SegmentList original = list_of(70);
    SegmentList copy;

    segment_list_share(arena, &copy, &original);
    segment_list_replace(&copy, 40, segment_with_file(40, (Lifetime){40, 90}));
    segment_list_replace(&copy, 69, segment_with_file(69, (Lifetime){69, 90}));
    ck_assert_ptr_eq(copy.groups.items[0], original.groups.items[0]);
    ck_assert_uint_eq(copy.groups.items[1]->files.open_count, SEGMENT_GROUP_SIZE - 1);
    ck_assert_int_eq(copy.groups.items[1]->files.stable_from, 90);
    ck_assert_uint_eq(original.groups.items[1]->files.open_count, SEGMENT_GROUP_SIZE);
    ck_assert_int_eq(segment_at(&original, 40)->ends[0], FOREVER);
    ck_assert_int_eq(segment_at(&original, 69)->ends[0], FOREVER);
    segment_list_release(&original);
    ck_assert_int_eq(segment_at(&copy, 40)->ends[0], 90);
    ck_assert_int_eq(segment_at(&copy, 41)->ids[0], 41);
    segment_list_release(&copy);
    ck_assert_uint_eq(bytes_used, 0);
}

START_TEST(a_group_of_bounds_covers_all_its_segments)
{
    Type type = {.id = TYPE_INT64};
    SegmentList list = {.holds_bounds = true};

    for (int i = 0; i <= SEGMENT_GROUP_SIZE; i++) {
        FileBounds file = {bounds_of_value(type, &(Value){.is_null = i == 7, .integer = 10 + i}), NONE};

        segment_list_push(arena, &list, bounds_segment_new(&bytes_used, type, &file, 1));
    }
    const Bounds *bounds = &list.groups.items[0]->bounds;

    ck_assert(bounds->may_have_null && bounds->has_min && bounds->has_max);
    ck_assert(bounds->min.integer == 10 && bounds->max.integer == 10 + SEGMENT_GROUP_SIZE - 1);
    segment_list_release(&list);
}

UNIT_MAIN("segment lists", the_last_segment_stays_out_of_groups_so_that_it_can_be_replaced,
          a_copy_takes_no_segment_memory_and_outlives_its_original,
          replacing_a_segment_changes_only_the_copy_and_its_summary, a_group_of_bounds_covers_all_its_segments)
