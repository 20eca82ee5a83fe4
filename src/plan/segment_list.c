#include "segment_list.h"

#include <string.h>

static size_t count_shelved(const SegmentList *list)
{
    return list->shelves.count * SHELF_SIZE;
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
    VECTOR_EACH (shelf, &original->shelves)
        *VECTOR_ADD(arena, &copy->shelves) = shared_hold(*shelf);
    for (size_t i = count_shelved(copy); i < count; i++)
        shared_hold(copy->segments.items[i]);
}

void list_release(SegmentList *list)
{
    for (size_t i = count_shelved(list); i < list->segments.count; i++)
        shared_release(list->segments.items[i]);
    VECTOR_EACH (shelf, &list->shelves)
        shared_release(*shelf);
}

static Shared *let_go_of_shelf(Shared *self)
{
    for (size_t i = 0; i < SHELF_SIZE; i++)
        shared_release(((Shelf *)self)->segments[i]);
    return NULL;
}

/* Takes over a reference to each of the shelf's segments. */
static Shelf *make_shelf(const SegmentList *list, size_t number)
{
    void *const *segments = &list->segments.items[number * SHELF_SIZE];
    Shelf *shelf = shared_new(((const Shared *)segments[0])->account, sizeof(Shelf));

    shelf->shared.let_go = let_go_of_shelf;
    shelf->files = EMPTY_FILE_SUMMARY;
    for (size_t i = 0; i < SHELF_SIZE; i++) {
        const BoundsSegment *bounds = shelf->segments[i] = segments[i];
        const FileSegment *files = segments[i];

        if (list->holds_bounds)
            bounds_widen(bounds->type, &shelf->bounds, &bounds->summary);
        else
            file_summary_widen(&shelf->files, &files->summary);
    }
    return shelf;
}

void list_push(Arena *arena, SegmentList *list, void *segment)
{
    *VECTOR_ADD(arena, &list->segments) = segment;
    if (list->segments.count > count_shelved(list) + SHELF_SIZE) {
        Shelf *shelf = make_shelf(list, list->shelves.count);

        *VECTOR_ADD(arena, &list->shelves) = shelf;
    }
}

void *list_pop(SegmentList *list)
{
    return list->segments.items[--list->segments.count];
}

void list_replace(SegmentList *list, size_t position, void *segment)
{
    size_t number = position / SHELF_SIZE;
    void *old = list->segments.items[position];

    list->segments.items[position] = segment;
    if (number < list->shelves.count) {
        for (size_t i = number * SHELF_SIZE; i < (number + 1) * SHELF_SIZE; i++)
            shared_hold(i == position ? NULL : list->segments.items[i]);
        old = list->shelves.items[number];
        list->shelves.items[number] = make_shelf(list, number);
    }
    shared_release(old);
}
