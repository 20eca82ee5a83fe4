/* Holds a bound filter against what is known of some rows. Runs once for each file, so it never allocates. */
#include "tarn/filter.h"

/* Trying more of an IN list against one file's partition costs more than keeping the file. */
#define PARTITION_TRY_LIMIT 4096

static bool may_have_nan(Type type, const Bounds *bounds)
{
    return bounds->may_have_nan && type_is_float(type);
}

static bool precedes(Type type, const Value *a, const Value *b, bool or_equals)
{
    int order = value_compare(type, a, b);

    return order < 0 || (order == 0 && or_equals);
}

static bool range_may_match(Type type, const FilterNode *range, const Bounds *bounds)
{
    if (type_is_float(type)) {
        bool from_nan = range->lower != NULL && value_is_nan(type, range->lower);
        bool reaches_nan = range->upper == NULL || (range->upper_inclusive && value_is_nan(type, range->upper));

        if (from_nan)
            return bounds->may_have_nan && range->lower_inclusive && reaches_nan;
        if (bounds->may_have_nan && reaches_nan)
            return true;
    }
    if (!bounds->may_have_value)
        return false;
    if (range->lower != NULL && bounds->has_max && !precedes(type, range->lower, &bounds->max, range->lower_inclusive))
        return false;
    return range->upper == NULL || !bounds->has_min ||
           precedes(type, &bounds->min, range->upper, range->upper_inclusive);
}

/* The position of the first value that is at least `least`. */
static size_t lower_bound(Type type, const FilterNode *set, const Value *least)
{
    size_t low = 0;
    size_t high = set->value_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (value_compare(type, &set->values[middle], least) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NaN sorts last. */
static bool set_has_nan(Type type, const FilterNode *set)
{
    return value_is_nan(type, &set->values[set->value_count - 1]);
}

static bool in_may_match(Type type, const FilterNode *set, const ColumnFacts *facts)
{
    const Bounds *bounds = &facts->bounds;
    bool has_nan = set_has_nan(type, set);

    if (has_nan && bounds->may_have_nan)
        return true;
    if (!bounds->may_have_value)
        return false;
    size_t first = bounds->has_min ? lower_bound(type, set, &bounds->min) : 0;

    for (size_t i = first; i < set->value_count - has_nan; i++) {
        if (bounds->has_max && value_compare(type, &set->values[i], &bounds->max) > 0)
            return false;
        if (facts->part_count == 0 || i - first == PARTITION_TRY_LIMIT ||
            partition_may_hold(type, facts->parts, facts->part_count, &set->values[i]))
            return true;
    }
    return false;
}

static bool not_in_may_match(Type type, const FilterNode *set, const Bounds *bounds)
{
    if (may_have_nan(type, bounds) && !set_has_nan(type, set))
        return true;
    if (!bounds->may_have_value)
        return false;
    if (!bounds->has_min || !bounds->has_max || value_compare(type, &bounds->min, &bounds->max) != 0)
        return true;
    size_t at = lower_bound(type, set, &bounds->min);

    return at == set->value_count || value_compare(type, &set->values[at], &bounds->min) != 0;
}

static bool leaf_may_match(Type type, const FilterNode *leaf, const ColumnFacts *facts)
{
    switch (leaf->kind) {
    case FILTER_IS_NULL:
        return facts->bounds.may_have_null;
    case FILTER_NOT_NULL:
        return facts->bounds.may_have_value || may_have_nan(type, &facts->bounds);
    case FILTER_RANGE:
        return range_may_match(type, leaf, &facts->bounds);
    case FILTER_IN:
        return in_may_match(type, leaf, facts);
    default:
        return not_in_may_match(type, leaf, &facts->bounds);
    }
}

static bool node_may_match(const Filter *filter, const FilterNode *node, const ColumnFacts *facts)
{
    if (node->kind == FILTER_ANY || node->kind == FILTER_NOTHING)
        return node->kind == FILTER_ANY;
    if (node->kind != FILTER_AND && node->kind != FILTER_OR)
        return leaf_may_match(filter->columns.items[node->slot]->type, node, &facts[node->slot]);
    bool decisive = node->kind == FILTER_OR;

    for (size_t i = 0; i < node->child_count; i++) {
        if (node_may_match(filter, &node->children[i], facts) == decisive)
            return decisive;
    }
    return !decisive;
}

bool filter_may_match(const Filter *filter, const ColumnFacts *facts)
{
    return node_may_match(filter, &filter->root, facts);
}

static bool leaf_must_match(Type type, const FilterNode *leaf, const Bounds *bounds)
{
    if (leaf->kind == FILTER_IS_NULL)
        return !bounds->may_have_value && !may_have_nan(type, bounds);
    if (bounds->may_have_null || leaf->kind == FILTER_NOT_NULL)
        return !bounds->may_have_null;
    if (leaf->kind == FILTER_IN)
        return !not_in_may_match(type, leaf, bounds);
    if (leaf->kind == FILTER_NOT_IN)
        return !in_may_match(type, leaf, &(ColumnFacts){.bounds = *bounds});
    FilterNode below = {.upper = leaf->lower, .upper_inclusive = !leaf->lower_inclusive};
    FilterNode above = {.lower = leaf->upper, .lower_inclusive = !leaf->upper_inclusive};

    return (leaf->lower == NULL || !range_may_match(type, &below, bounds)) &&
           (leaf->upper == NULL || !range_may_match(type, &above, bounds));
}

static bool node_must_match(const Filter *filter, const FilterNode *node, const ColumnFacts *facts)
{
    if (node->kind == FILTER_ANY || node->kind == FILTER_NOTHING)
        return node->kind == FILTER_ANY;
    if (node->kind != FILTER_AND && node->kind != FILTER_OR)
        return leaf_must_match(filter->columns.items[node->slot]->type, node, &facts[node->slot].bounds);
    bool decisive = node->kind == FILTER_OR;

    for (size_t i = 0; i < node->child_count; i++) {
        if (node_must_match(filter, &node->children[i], facts) == decisive)
            return decisive;
    }
    return !decisive;
}

bool filter_must_match(const Filter *filter, const ColumnFacts *facts)
{
    return filter->is_exact && node_must_match(filter, &filter->root, facts);
}
