/* The tree that both forms of a filter are parsed into. */
#ifndef TARN_FILTER_SYNTAX_H
#define TARN_FILTER_SYNTAX_H

#include "literal.h"

typedef enum {
    SYNTAX_OPAQUE, /* well-formed, but its value is unknown */
    SYNTAX_LITERAL,
    SYNTAX_COLUMN,
    SYNTAX_AND,
    SYNTAX_OR,
    SYNTAX_NOT,
    SYNTAX_IS_TRUE,
    SYNTAX_IS_FALSE,
    /* From here on, the first operand is the one that is tested. */
    SYNTAX_IS_NULL,
    SYNTAX_IS_NAN,
    SYNTAX_COMPARE,
    SYNTAX_NOT_DISTINCT,
    SYNTAX_IN,
    SYNTAX_BETWEEN,
    SYNTAX_LIKE, /* the pattern, then the escape character if there is one */
    SYNTAX_STARTS_WITH,
} SyntaxKind;

/* The results of a comparison that make it true. */
typedef enum {
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
    ORDER_ALL = 7,
} ComparisonOrder;

/* A place in a JSON document: a member of `parent`, or with no `key` an item. NULL is the document itself. */
typedef struct TextLocation {
    const struct TextLocation *parent;
    const char *key;
    size_t index;
} TextLocation;

typedef enum {
    CONSTANT_NONE, /* not a constant, or one that a text and one type cannot describe */
    CONSTANT_NULL,
    CONSTANT_NUMBER,
    CONSTANT_STRING,
} ConstantKind;

/* A constant as it was written in SQL, for tree.c. An opaque node has one too if only its type keeps it from pruning.
 */
typedef struct {
    ConstantKind kind;
    bool is_negative; /* a number's text has no sign */
    Type type;        /* TYPE_UNKNOWN if it takes the type of the column that it meets */
    Bytes text;
} WrittenConstant;

/* A use of &&, ||, & or |, which may have been meant as AND or OR. */
typedef struct Infix {
    Bytes symbol;
    const struct Syntax *left, *right;
} Infix;

typedef struct Syntax {
    SyntaxKind kind;
    bool negated; /* NOT IN, IS NOT NULL and so on */
    bool is_parenthesised;
    bool is_compared_with; /* it stands where a value usually does, as on the right of = */
    unsigned depth;        /* of the operands below it */
    const Infix *infix;    /* OPAQUE: the last in this chain of computations */
    Bytes source;          /* for messages */
    const TextLocation *location;
    WrittenConstant constant;
    union {
        Literal literal;
        struct {
            TextList path;
            bool is_whole_path; /* a JSON term, which is yet to be split into names */
        };
        struct {
            VECTOR(struct Syntax *) operands;
            unsigned order; /* COMPARE: a set of Order */
        };
    };
} Syntax;

struct FilterSyntax {
    const Syntax *root;        /* NULL for a blank filter */
    VECTOR(Syntax *) mentions; /* every name that must be a column, also inside opaque parts */
    size_t term_count;
    unsigned nesting; /* the depth of the deepest parenthesis or NOT in SQL text */
    bool is_sql;
    Bytes text; /* of SQL */
};

/* The same comparison with its sides swapped. */
unsigned order_mirror(unsigned order);
/* Fails beyond FILTER_TERM_LIMIT. */
bool syntax_count_term(FilterSyntax *filter, Error *error);
bool syntax_new(Arena *arena, FilterSyntax *filter, SyntaxKind kind, Syntax **node, Error *error);
/* Fails beyond FILTER_DEPTH_LIMIT. */
bool syntax_check_depth(unsigned depth, Error *error);
void syntax_add_operand(Arena *arena, Syntax *node, Syntax *operand);
/* Counts the characters of SQL text, from 1. */
size_t syntax_position(const FilterSyntax *filter, const char *at);
/* The start of `source`, short enough for a message. */
const char *syntax_excerpt(Arena *arena, Bytes source);
/* Gives the error this pointer. Always false. */
bool syntax_locate_error(const TextLocation *location, Error *error);

bool sql_parse(Arena *arena, Bytes text, FilterSyntax *filter, Error *error);
bool iceberg_parse(Arena *arena, json_t *json, FilterSyntax *filter, Error *error);

#endif
