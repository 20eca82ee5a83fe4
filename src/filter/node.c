#include "node.h"

#include <stdlib.h>

FilterNode node_constant(bool matches)
{
    return (FilterNode){.kind = matches ? FILTER_ANY : FILTER_NOTHING};
}

FilterNode node_range(const TestedColumn *subject, const Cut *lower, const Cut *upper)
{
    FilterNode node = {.kind = FILTER_RANGE, .slot = subject->slot};

    if (lower == NULL && upper == NULL)
        node.kind = FILTER_NOT_NULL;
    if (lower != NULL) {
        node.lower = arena_copy(subject->arena, &lower->value, sizeof(Value));
        node.lower_inclusive = lower->side <= 0;
    }
    if (upper != NULL) {
        node.upper = arena_copy(subject->arena, &upper->value, sizeof(Value));
        node.upper_inclusive = upper->side >= 0;
    }
    int order = lower != NULL && upper != NULL ? value_compare(subject->type, node.lower, node.upper) : -1;

    if (order < 0)
        return node;
    if (order > 0 || !node.lower_inclusive || !node.upper_inclusive)
        return node_constant(false);
    return (FilterNode){.kind = FILTER_IN, .slot = subject->slot, .values = node.lower, .value_count = 1};
}

static int compare_values(const void *a, const void *b, void *type)
{
    return value_compare(*(const Type *)type, a, b);
}

FilterNode node_set(const TestedColumn *subject, FilterKind kind, ValueList values)
{
    Type type = subject->type;
    size_t count = 1;

    if (values.count == 0)
        return kind == FILTER_IN ? node_constant(false) : node_range(subject, NULL, NULL);
    qsort_r(values.items, values.count, sizeof(Value), compare_values, &type);
    for (size_t i = 1; i < values.count; i++) {
        if (value_compare(type, &values.items[count - 1], &values.items[i]) != 0)
            values.items[count++] = values.items[i];
    }
    return (FilterNode){.kind = kind, .slot = subject->slot, .values = values.items, .value_count = count};
}

void junction_add(Junction *junction, FilterNode child)
{
    if (child.kind == junction->kind) {
        for (size_t i = 0; i < child.child_count; i++)
            *VECTOR_ADD(junction->arena, &junction->children) = child.children[i];
    } else if (child.kind == FILTER_ANY || child.kind == FILTER_NOTHING) {
        junction->is_decided |= (child.kind == FILTER_ANY) == (junction->kind == FILTER_OR);
    } else {
        *VECTOR_ADD(junction->arena, &junction->children) = child;
    }
}

/* Narrows `*end` to a range's end. `inwards` is 1 for lower ends and -1 for upper ones. */
static void narrow_end(Type type, Cut *end, bool *has_end, const Value *value, bool inclusive, int inwards)
{
    if (value == NULL)
        return;
    Cut cut = {*value, inclusive ? 0 : inwards};
    int order = *has_end ? cut_compare(type, &cut, end) : inwards;

    if (order != 0 && (order > 0) == (inwards > 0))
        *end = cut;
    *has_end = true;
}

static FilterNode intersect_ranges(const TestedColumn *subject, const FilterNode *ranges, size_t count)
{
    Cut lower = {0};
    Cut upper = {0};
    bool has_lower = false;
    bool has_upper = false;

    for (size_t i = 0; i < count; i++) {
        narrow_end(subject->type, &lower, &has_lower, ranges[i].lower, ranges[i].lower_inclusive, 1);
        narrow_end(subject->type, &upper, &has_upper, ranges[i].upper, ranges[i].upper_inclusive, -1);
    }
    return node_range(subject, has_lower ? &lower : NULL, has_upper ? &upper : NULL);
}

/* Joins leaves of one kind on one column. */
static FilterNode merge_leaves(const Junction *junction, const FilterNode *leaves, size_t count)
{
    TestedColumn subject = {junction->arena, junction->filter->columns.items[leaves->slot]->type, leaves->slot};
    ValueList values = {0};

    if (leaves->kind == FILTER_RANGE)
        return intersect_ranges(&subject, leaves, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < leaves[i].value_count; j++)
            *VECTOR_ADD(junction->arena, &values) = leaves[i].values[j];
    }
    return node_set(&subject, leaves->kind, values);
}

/* How many children from `first` on can become one, so that `x = 1 OR x = 2 OR ...` costs a binary search. */
static size_t count_mergeable(const Junction *junction, size_t first)
{
    const FilterNode *run = &junction->children.items[first];
    bool merges =
        junction->kind == FILTER_OR ? run->kind == FILTER_IN : run->kind == FILTER_RANGE || run->kind == FILTER_NOT_IN;
    size_t count = 1;

    while (merges && first + count < junction->children.count && run[count].kind == run->kind &&
           run[count].slot == run->slot)
        count++;
    return count;
}

FilterNode junction_finish(Junction *junction)
{
    FilterNode *children = junction->children.items;
    size_t count = 0;

    if (junction->is_decided)
        return node_constant(junction->kind == FILTER_OR);
    for (size_t i = 0, run = 0; i < junction->children.count; i += run) {
        run = count_mergeable(junction, i);
        children[count] = run == 1 ? children[i] : merge_leaves(junction, &children[i], run);
        if (children[count++].kind == FILTER_NOTHING) /* Only ranges in an AND can merge into nothing. */
            return node_constant(false);
    }
    if (count <= 1)
        return count == 0 ? node_constant(junction->kind == FILTER_AND) : children[0];
    return (FilterNode){.kind = junction->kind, .children = children, .child_count = count};
}
