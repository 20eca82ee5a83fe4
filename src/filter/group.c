/*
 * Turns a long OR into a search tree, so that a row is held against a few of its children and not all. The children are
 * sorted and split into groups, and each group gets range tests that all its children imply:
 *
 *     (a = 1 AND b = 2) OR (a = 3 AND b = 4) OR ...   becomes   (a BETWEEN 1 AND 3 AND b BETWEEN 2 AND 4 AND (...)) OR
 * ...
 *
 * A long AND, which is what NOT makes of such a list, gets the mirror image: tests that imply all children of the
 * group. The filter's meaning stays the same.
 */
#include <stdlib.h>

#include "node.h"
#include "tarn/base/memory.h"

#define UNGROUPED_LIMIT 16
#define GROUP_SIZE 4
#define KEY_LIMIT 4

/*
 * Under an OR, the values of one column for which a node can be true. Under an AND, those for which it can fail to be.
 * Both ends are inclusive, and NULL is an open one.
 */
typedef struct {
    const Value *lower, *upper;
} ValueSpan;

typedef struct {
    FilterNode node;
    ValueSpan spans[KEY_LIMIT];
} GroupedChild;

typedef struct {
    Arena *arena;
    const Filter *filter;
    FilterKind kind;
    TestedColumn keys[KEY_LIMIT]; /* the columns to sort by */
    size_t key_count;
} Grouping;

/* `outwards` is -1 for lower ends and 1 for upper ones. */
static const Value *join_ends(Type type, const Value *a, const Value *b, int outwards, bool widens)
{
    if (a == NULL || b == NULL)
        return widens ? NULL : a == NULL ? b : a;
    return ((value_compare(type, a, b) > 0) == (outwards > 0)) == widens ? a : b;
}

static ValueSpan join_spans(Type type, ValueSpan a, ValueSpan b, bool widens)
{
    return (ValueSpan){join_ends(type, a.lower, b.lower, -1, widens), join_ends(type, a.upper, b.upper, 1, widens)};
}

static ValueSpan span_of(FilterKind parent, const TestedColumn *key, const FilterNode *node)
{
    if (node->child_count > 0) {
        ValueSpan span = span_of(parent, key, node->children);

        for (size_t i = 1; i < node->child_count; i++)
            span = join_spans(key->type, span, span_of(parent, key, &node->children[i]), node->kind == parent);
        return span;
    }
    if (node->slot != key->slot)
        return (ValueSpan){0};
    if (node->kind == (parent == FILTER_OR ? FILTER_IN : FILTER_NOT_IN))
        return (ValueSpan){node->values, &node->values[node->value_count - 1]};
    if (node->kind == FILTER_RANGE && parent == FILTER_OR)
        return (ValueSpan){node->lower, node->upper};
    if (node->kind == FILTER_RANGE && (node->lower == NULL || node->upper == NULL))
        return (ValueSpan){node->upper, node->lower};
    return (ValueSpan){0};
}

/* Sets separate groups better than ranges do, which may overlap. */
static void score_columns(FilterKind parent, const FilterNode *node, size_t *scores)
{
    for (size_t i = 0; i < node->child_count; i++)
        score_columns(parent, &node->children[i], scores);
    if (node->kind == (parent == FILTER_OR ? FILTER_IN : FILTER_NOT_IN))
        scores[node->slot] += 3;
    else if (node->kind == FILTER_RANGE)
        scores[node->slot] += 1;
}

static void choose_keys(Grouping *grouping, const FilterNode *junction)
{
    const Filter *filter = grouping->filter;
    size_t *scores = memory_alloc((filter->columns.count + 1) * sizeof(size_t));

    score_columns(junction->kind, junction, scores);
    while (grouping->key_count < KEY_LIMIT) {
        size_t best = 0;

        for (size_t slot = 1; slot < filter->columns.count; slot++)
            best = scores[slot] > scores[best] ? slot : best;
        if (scores[best] == 0)
            break;
        scores[best] = 0;
        grouping->keys[grouping->key_count++] =
            (TestedColumn){grouping->arena, filter->columns.items[best]->type, best};
    }
    free(scores);
}

static int compare_ends(Type type, const Value *a, const Value *b)
{
    return a == NULL || b == NULL ? (a == NULL) - (b == NULL) : value_compare(type, a, b);
}

static int compare_children(const void *left, const void *right, void *context)
{
    const Grouping *grouping = context;
    int order = 0;

    for (size_t i = 0; i < grouping->key_count && order == 0; i++) {
        const ValueSpan *a = &((const GroupedChild *)left)->spans[i];
        const ValueSpan *b = &((const GroupedChild *)right)->spans[i];

        order = compare_ends(grouping->keys[i].type, a->lower, b->lower);
        order = order != 0 ? order : compare_ends(grouping->keys[i].type, a->upper, b->upper);
    }
    return order;
}

static void add_tests(Junction *tests, const TestedColumn *key, ValueSpan span)
{
    Cut lower = {span.lower == NULL ? (Value){0} : *span.lower, 0};
    Cut upper = {span.upper == NULL ? (Value){0} : *span.upper, 0};

    if (tests->kind == FILTER_AND && (span.lower != NULL || span.upper != NULL))
        junction_add(tests, node_range(key, span.lower == NULL ? NULL : &lower, span.upper == NULL ? NULL : &upper));
    if (tests->kind == FILTER_OR && span.lower != NULL)
        junction_add(tests, node_range(key, NULL, &(Cut){lower.value, -1}));
    if (tests->kind == FILTER_OR && span.upper != NULL)
        junction_add(tests, node_range(key, &(Cut){upper.value, 1}, NULL));
}

/* The children as one node, behind its range tests, with the spans that cover them all. */
static GroupedChild make_group(const Grouping *grouping, const GroupedChild *children, size_t count)
{
    Junction members = {.arena = grouping->arena, .filter = grouping->filter, .kind = grouping->kind};
    Junction tests = members;
    GroupedChild group = children[0];

    tests.kind = grouping->kind == FILTER_OR ? FILTER_AND : FILTER_OR;
    for (size_t i = 0; i < count; i++) {
        junction_add(&members, children[i].node);
        for (size_t key = 0; i > 0 && key < grouping->key_count; key++)
            group.spans[key] = join_spans(grouping->keys[key].type, group.spans[key], children[i].spans[key], true);
    }
    for (size_t key = 0; count > 1 && key < grouping->key_count; key++)
        add_tests(&tests, &grouping->keys[key], group.spans[key]);
    junction_add(&tests, junction_finish(&members));
    group.node = junction_finish(&tests);
    return group;
}

void node_group_children(Arena *arena, const Filter *filter, FilterNode *node)
{
    Grouping grouping = {.arena = arena, .filter = filter, .kind = node->kind};
    size_t count = node->child_count;

    if (count > UNGROUPED_LIMIT)
        choose_keys(&grouping, node);
    if (grouping.key_count == 0) {
        for (size_t i = 0; i < count; i++)
            node_group_children(arena, filter, &node->children[i]);
        return;
    }
    GroupedChild *children = memory_alloc(count * sizeof(GroupedChild));

    for (size_t i = 0; i < count; i++) {
        for (size_t key = 0; key < grouping.key_count; key++)
            children[i].spans[key] = span_of(node->kind, &grouping.keys[key], &node->children[i]);
        children[i].node = node->children[i];
        node_group_children(arena, filter, &children[i].node);
    }
    qsort_r(children, count, sizeof(GroupedChild), compare_children, &grouping);
    for (; count > 1; count = (count + GROUP_SIZE - 1) / GROUP_SIZE) {
        for (size_t i = 0; i < count; i += GROUP_SIZE)
            children[i / GROUP_SIZE] = make_group(&grouping, &children[i], MIN_OF(count - i, GROUP_SIZE));
    }
    *node = children[0].node;
    free(children);
}
