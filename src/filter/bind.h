/* Binding: from what was written to the rows that can make it true. */
#ifndef TARN_FILTER_BIND_H
#define TARN_FILTER_BIND_H

#include "advice.h"
#include "node.h"

/*
 * The results of an expression that let a row pass. Binding yields a node that matches at least those rows. Negation
 * changes these and never a node, since the complement of "at least" would lose rows.
 */
typedef struct {
    bool truth;
    bool or_null;
} PassingResults;

typedef struct {
    Arena *arena;
    const FilterSyntax *syntax;
    const Column *columns;
    size_t column_count;
    Filter *filter;
    Error *error;
} Binder;

/* Gives NULL for a name that is no mistake but has no bounds: a map's key, `current_date`, `rowid`. */
bool bind_name(Binder *binder, const Syntax *name, const Column **column);
/* Refuses a condition whose &&, || or missing quotes the types of its columns give away. */
bool bind_check_habits(Binder *binder, const Syntax *condition);
/* Adds "`PART` REMARK" to the warnings. */
void bind_warn(Binder *binder, const Syntax *part, const char *remark);
/* Warns that `part` prunes nothing, and returns FILTER_ANY. */
FilterNode bind_give_up(Binder *binder, const Syntax *part, const char *reason);
/* A test of one operand, or a bare column. */
bool bind_predicate(Binder *binder, const Syntax *predicate, PassingResults passing, FilterNode *node);

typedef enum {
    PATTERN_WHOLE,  /* matches the prefix and nothing else */
    PATTERN_PREFIX, /* matches all that starts with it */
    PATTERN_OTHER,  /* matches some of that */
} PatternKind;

typedef struct {
    Bytes prefix;
    PatternKind kind;
} Pattern;

Pattern pattern_of_like(Arena *arena, Bytes like, Bytes escape);
/* The strings that start with `prefix`, or those that do not. */
FilterNode pattern_prefix_node(const TestedColumn *subject, Bytes prefix, bool truth);

#endif
