/* Filters: SQL text or JSON becomes one typed tree, which answers "can rows with these bounds match?". */
#ifndef TARN_FILTER_H
#define TARN_FILTER_H

#include "tarn/value.h"

#define FILTER_DEPTH_LIMIT 128
#define FILTER_TERM_LIMIT 200000 /* operators, names and literals together */

/* A filter as written, not yet tied to a table. */
typedef struct FilterSyntax FilterSyntax;

/*
 * There is no NOT: binding pushes it into the leaves under three-valued logic. A node says which rows can make the
 * filter TRUE. A leaf other than FILTER_IS_NULL never matches NULL.
 */
typedef enum {
    FILTER_ANY, /* TRUE, or a part that Tarn does not understand */
    FILTER_NOTHING,
    FILTER_AND,
    FILTER_OR,
    FILTER_IS_NULL,
    FILTER_NOT_NULL,
    FILTER_RANGE,  /* in value_compare's order, so a range without `upper` includes NaN */
    FILTER_IN,     /* equality too */
    FILTER_NOT_IN, /* inequality too */
} FilterKind;

typedef struct FilterNode {
    FilterKind kind;
    struct FilterNode *children; /* AND, OR */
    size_t child_count;
    size_t slot;                /* leaves: an index into Filter.columns */
    const Value *lower, *upper; /* RANGE: of the column's type; NULL for an open end */
    bool lower_inclusive, upper_inclusive;
    const Value *values; /* IN, NOT_IN: of the column's type, ascending, distinct, at least one */
    size_t value_count;
} FilterNode;

typedef struct {
    FilterNode root;
    VECTOR(const Column *) columns; /* the scalar columns and struct fields that leaves use, each once */
    TextList warnings;              /* one for each part that prunes nothing */
    /* Otherwise `root` also matches some rows that do not make the filter TRUE, and only DuckDB can tell which. */
    bool is_exact;
    size_t term_count;          /* as FILTER_TERM_LIMIT counts them */
    const FilterSyntax *syntax; /* this and the columns are what filter_bind was given */
    const Column *table_columns;
    size_t table_column_count;
} Filter;

/* Resolves names and gives literals their column's type. NULL `syntax` gives FILTER_ANY. */
bool filter_bind(Arena *arena, const FilterSyntax *syntax, const Column *columns, size_t column_count, Filter *filter,
                 Error *error);

/* What is known of one column in one file, one segment of files or one row. */
typedef struct {
    Bounds bounds;
    const PartitionPart *parts;
    size_t part_count;
} ColumnFacts;

/* False only if no such row can make the filter TRUE. `facts` has an item for each of `filter->columns`. */
bool filter_may_match(const Filter *filter, const ColumnFacts *facts);
/* True only if every such row makes the filter TRUE. */
bool filter_must_match(const Filter *filter, const ColumnFacts *facts);

/* ---- For DuckDB to apply a filter to rows ---- */

typedef void ConstantWriter(Buffer *sql, const Column *column, const Value *value);

/* A condition on the table's columns by their names. It holds the user's own text unless the filter is exact. */
bool filter_write_sql(Arena *arena, const Filter *filter, ConstantWriter *write_constant, Buffer *sql, Error *error);
/* Whether that condition may name this top-level column. */
bool filter_reads_column(const Filter *filter, const Column *column);

#endif
