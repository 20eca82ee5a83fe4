#include "segment_list.h"

#include <string.h>

static size_t count_grouped(const SegmentList *list)
{
    return list->groups.count * SEGMENT_GROUP_SIZE;
}

void list_share(Arena *arena, SegmentList *copy, const SegmentList *original)
{
    size_t count = original->segments.count;

    *copy = (SegmentList){.holds_bounds = original->holds_bounds};
    if (count == 0)
        return;
    copy->segments.count = count;
    copy->segments.capacity = count + 1;
    copy->segments.items =
        memcpy(ARENA_ARRAY(arena, void *, count + 1), original->segments.items, count * sizeof(void *));
    VECTOR_EACH (group, &original->groups)
        *VECTOR_ADD(arena, &copy->groups) = shared_hold(*group);
    for (size_t i = count_grouped(copy); i < count; i++)
        shared_hold(copy->segments.items[i]);
}

void list_release(SegmentList *list)
{
    for (size_t i = count_grouped(list); i < list->segments.count; i++)
        shared_release(list->segments.items[i]);
    VECTOR_EACH (group, &list->groups)
        shared_release(*group);
}

static Shared *release_group(Shared *self)
{
    for (size_t i = 0; i < SEGMENT_GROUP_SIZE; i++)
        shared_release(((SegmentGroup *)self)->segments[i]);
    return NULL;
}

/* Takes over a reference to each of the group's segments. */
static SegmentGroup *make_group(const SegmentList *list, size_t number)
{
    void *const *segments = &list->segments.items[number * SEGMENT_GROUP_SIZE];
    SegmentGroup *group = shared_new(((const Shared *)segments[0])->account, sizeof(SegmentGroup));

    group->shared.let_go = release_group;
    group->files = EMPTY_FILE_SUMMARY;
    for (size_t i = 0; i < SEGMENT_GROUP_SIZE; i++) {
        const BoundsSegment *bounds = group->segments[i] = segments[i];
        const FileSegment *files = segments[i];

        if (list->holds_bounds)
            bounds_widen(bounds->type, &group->bounds, &bounds->summary);
        else
            file_summary_widen(&group->files, &files->summary);
    }
    return group;
}

void list_push(Arena *arena, SegmentList *list, void *segment)
{
    *VECTOR_ADD(arena, &list->segments) = segment;
    if (list->segments.count > count_grouped(list) + SEGMENT_GROUP_SIZE) {
        SegmentGroup *group = make_group(list, list->groups.count);

        *VECTOR_ADD(arena, &list->groups) = group;
    }
}

void *list_pop(SegmentList *list)
{
    return list->segments.items[--list->segments.count];
}

void list_replace(SegmentList *list, size_t position, void *segment)
{
    size_t number = position / SEGMENT_GROUP_SIZE;
    void *old = list->segments.items[position];

    list->segments.items[position] = segment;
    if (number < list->groups.count) {
        for (size_t i = number * SEGMENT_GROUP_SIZE; i < (number + 1) * SEGMENT_GROUP_SIZE; i++)
            shared_hold(i == position ? NULL : list->segments.items[i]);
        old = list->groups.items[number];
        list->groups.items[number] = make_group(list, number);
    }
    shared_release(old);
}
