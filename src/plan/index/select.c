/* The first pass of pruning: branch-free loops over a segment's keys. It may keep too much, never too little. */
#include <string.h>

#include "plan/index/segment.h"

/* Past this many values, IN is tested as the range from its least to its greatest. */
#define SEPARATE_VALUES_LIMIT 8

/* The loader picks the widest clone that the processor runs. ThreadSanitizer cannot run such a resolver. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default"), optimize("O3")))
#else
#define VECTORISED
#endif

VECTORISED static void match_overlaps(const int64_t *restrict mins, const int64_t *restrict maxes, size_t count,
                                      int64_t low, int64_t high, uint8_t *restrict matches)
{
    for (size_t i = 0; i < count; i++)
        matches[i] |= (uint8_t)((maxes[i] >= low) & (mins[i] <= high));
}

VECTORISED static bool any_overlaps(const int16_t *mins, const int16_t *maxes, size_t count, int16_t low, int16_t high)
{
    uint16_t found = 0;

    for (size_t i = 0; i < count; i++)
        found |= (uint16_t)((maxes[i] >= low) & (mins[i] <= high));
    return found != 0;
}

VECTORISED static void match_flags(const uint8_t *restrict flags, size_t count, uint8_t wanted,
                                   uint8_t *restrict matches)
{
    for (size_t i = 0; i < count; i++)
        matches[i] |= (uint8_t)((flags[i] & wanted) != 0);
}

VECTORISED static size_t keep_matches(uint8_t *restrict keep, const uint8_t *restrict matches, size_t count)
{
    uint16_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        keep[i] &= matches[i];
        kept += keep[i];
    }
    return kept;
}

VECTORISED static void match_kept(uint8_t *restrict matches, const uint8_t *restrict kept, size_t count)
{
    for (size_t i = 0; i < count; i++)
        matches[i] |= kept[i];
}

static void match_range(const BoundsSegment *bounds, size_t count, const Value *lower, const Value *upper,
                        uint8_t *matches)
{
    int64_t low = lower == NULL ? INT64_MIN : bounds_segment_key(bounds, lower);
    int64_t high = upper == NULL ? INT64_MAX : bounds_segment_key(bounds, upper);

    /* These loops wait for memory, and in most segments the small keys show that nothing matches. */
    if (any_overlaps(bounds->coarse_mins, bounds->coarse_maxes, count, bounds_segment_coarsen(bounds, low),
                     bounds_segment_coarsen(bounds, high)))
        match_overlaps(bounds->min_keys, bounds->max_keys, count, low, high, matches);
    if (bounds->summary.may_have_nan && (upper == NULL || value_is_nan(bounds->type, upper)))
        match_flags(bounds->flags, count, MAY_HAVE_NAN, matches);
}

static void match_leaf(const FilterNode *leaf, const BoundsSegment *bounds, size_t count, uint8_t *matches)
{
    if (leaf->kind == FILTER_RANGE) {
        match_range(bounds, count, leaf->lower, leaf->upper, matches);
    } else if (leaf->kind != FILTER_IN) {
        match_flags(bounds->flags, count, leaf->kind == FILTER_IS_NULL ? MAY_HAVE_NULL : MAY_HAVE_VALUE | MAY_HAVE_NAN,
                    matches);
    } else if (leaf->value_count > SEPARATE_VALUES_LIMIT) {
        match_range(bounds, count, &leaf->values[0], &leaf->values[leaf->value_count - 1], matches);
    } else {
        for (size_t i = 0; i < leaf->value_count; i++)
            match_range(bounds, count, &leaf->values[i], &leaf->values[i], matches);
    }
}

/* Clears the files that `node` rules out, and returns how many are left of the `kept`. */
static size_t narrow(const FilterNode *node, const BoundsSegment *const *bounds, size_t count, uint8_t *keep,
                     size_t kept)
{
    if (node->kind == FILTER_ANY)
        return kept;
    if (node->kind == FILTER_AND) {
        for (size_t i = 0; i < node->child_count && kept > 0; i++)
            kept = narrow(&node->children[i], bounds, count, keep, kept);
        return kept;
    }
    uint8_t matches[SEGMENT_CAPACITY] = {0};

    if (node->kind == FILTER_OR) {
        for (size_t i = 0; i < node->child_count; i++) {
            uint8_t branch[SEGMENT_CAPACITY];

            memcpy(branch, keep, count);
            if (narrow(&node->children[i], bounds, count, branch, kept) > 0)
                match_kept(matches, branch, count);
        }
    } else if (node->kind != FILTER_NOTHING) {
        match_leaf(node, bounds[node->slot], count, matches);
    }
    return keep_matches(keep, matches, count);
}

bool segment_select(const FileSegment *files, const BoundsSegment *const *bounds, const FilterNode *filter,
                    int64_t since, int64_t snapshot, uint8_t keep[SEGMENT_CAPACITY])
{
    memset(keep, 1, files->count);
    if (narrow(filter, bounds, files->count, keep, files->count) == 0)
        return false;
    if (files->summary.open_count == files->count && snapshot >= files->summary.stable_from)
        return true;
    uint8_t live[SEGMENT_CAPACITY] = {0};

    match_overlaps(files->begins, files->ends, files->count, since + 1, snapshot, live);
    return keep_matches(keep, live, files->count) > 0;
}
