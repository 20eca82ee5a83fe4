/*
 * The segments of an index, of files or of one column's bounds. Runs of them stand on groups, which are shared and
 * summarised as a whole. So neither copying a list nor skipping most of it costs a step for every segment.
 */
#ifndef TARN_PLAN_INDEX_SEGMENT_LIST_H
#define TARN_PLAN_INDEX_SEGMENT_LIST_H

#include "segment.h"

#define SEGMENT_GROUP_SIZE 32

typedef struct {
    Shared shared;
    void *segments[SEGMENT_GROUP_SIZE];
    FileSummary files; /* in a list of files */
    Bounds bounds;     /* in a list of bounds */
} SegmentGroup;

/* Zeroed is an empty list of files. The last segment is never on a group. */
typedef struct {
    bool holds_bounds;
    VECTOR(void *) segments;
    VECTOR(SegmentGroup *) groups;
} SegmentList;

void list_share(Arena *arena, SegmentList *copy, const SegmentList *original);
void list_release(SegmentList *list);
/* These two take over the caller's reference. */
void list_push(Arena *arena, SegmentList *list, void *segment);
void list_replace(SegmentList *list, size_t position, void *segment);
/* Hands the last segment's reference to the caller, who must push another. */
void *list_pop(SegmentList *list);

#endif
