/* Building the bound tree in its simplest form. */
#ifndef TARN_FILTER_NODE_H
#define TARN_FILTER_NODE_H

#include "literal.h"

typedef VECTOR(Value) ValueList;

/* Collects the children of an AND or an OR. Set the first three members. */
typedef struct {
    Arena *arena;
    const Filter *filter;
    FilterKind kind;
    VECTOR(FilterNode) children;
    bool is_decided; /* by NOTHING in an AND, or ANY in an OR */
} Junction;

/* A column that leaves can test. */
typedef struct {
    Arena *arena;
    Type type;
    size_t slot;
} TestedColumn;

FilterNode node_constant(bool matches);
/* The values from `lower` to `upper`; NULL is an open end. */
FilterNode node_range(const TestedColumn *subject, const Cut *lower, const Cut *upper);
/* FILTER_IN or FILTER_NOT_IN. Takes over the values, which may be none, unsorted or repeated. */
FilterNode node_set(const TestedColumn *subject, FilterKind kind, ValueList values);

void junction_add(Junction *junction, FilterNode child);
FilterNode junction_finish(Junction *junction);

/* group.c: arranges each long AND or OR below `node` as a search tree with the same meaning. */
void node_group_children(Arena *arena, const Filter *filter, FilterNode *node);

#endif
