/* Tests of one column against literals. */
#include <math.h>
#include <string.h>

#include "bind.h"
#include "tarn/value/json.h"

/* An IN list with more inexact literals than this is held to one range around them all. */
#define SPAN_LIMIT 32

typedef struct {
    Binder *binder;
    const Column *column;
    TestedColumn subject;
    ComparisonDomain domain;
    Syntax *const *literals;
    size_t literal_count;
    bool is_unsure; /* a literal could not be placed, so the node means nothing */
} Comparison;

static Junction new_junction(const Comparison *test, FilterKind kind)
{
    return (Junction){.arena = test->binder->arena, .filter = test->binder->filter, .kind = kind};
}

static FilterNode null_test(const Comparison *test, bool is_null)
{
    return (FilterNode){.kind = is_null ? FILTER_IS_NULL : FILTER_NOT_NULL, .slot = test->subject.slot};
}

/* Any test of a NULL is NULL. */
static FilterNode with_nulls(const Comparison *test, PassingResults passing, FilterNode node)
{
    if (!passing.or_null)
        return node;
    Junction either = new_junction(test, FILTER_OR);

    junction_add(&either, node);
    junction_add(&either, null_test(test, true));
    return junction_finish(&either);
}

static bool is_null_literal(const Syntax *syntax)
{
    return syntax->literal.kind == LITERAL_NULL;
}

static bool is_numeric(Type type)
{
    UInt128 limit = 0;

    return type_is_float(type) || exact_limit(type, false, &limit);
}

static bool locate_literal(Comparison *test, const Syntax *syntax, LiteralPosition *position)
{
    Binder *binder = test->binder;

    *position = position_at((Value){0});
    if (syntax->literal.kind == LITERAL_JSON) {
        if (!value_nearest_from_json(binder->arena, test->column, syntax->literal.json, &position->least.value,
                                     binder->error)) {
            binder->error->code = ERROR_INVALID_FILTER;
            return syntax_locate_error(syntax->location, binder->error);
        }
        position->greatest = position->least;
        return true;
    }
    CastOutcome outcome = position_of_literal(binder->arena, &test->domain, &syntax->literal, position);

    test->is_unsure |= outcome == OUTCOME_UNSURE;
    if (outcome == OUTCOME_DONE && cut_compare(test->subject.type, &position->least, &position->greatest) != 0)
        binder->filter->is_exact = false;
    if (outcome != OUTCOME_INVALID)
        return true;
    (void)advice_refuse(binder->arena, binder->syntax, syntax->source,
                        arena_printf(binder->arena, "is not a valid %s, the type of column \"%s\"",
                                     type_name(binder->arena, test->column->type), test->column->name),
                        binder->error);
    if (is_numeric(test->column->type) && memchr(syntax->source.data, ',', syntax->source.size) != NULL)
        return error_hint(binder->error, NUMBER_HINT);
    if (syntax->constant.kind == CONSTANT_NUMBER && datetime_unit_nanos(test->column->type.id) != 0)
        return error_hint(binder->error,
                          "a number is no date or time: write a string, as in '2024-12-31' or '23:59:59'");
    literal_hint_spelling(test->column->type, binder->error);
    return false;
}

static bool is_one_value(Type type, const LiteralPosition *position)
{
    return position->least.side == 0 && cut_compare(type, &position->least, &position->greatest) == 0;
}

/* The values that may stand in one of the orders to a literal. */
static FilterNode compare_with(const Comparison *test, unsigned order, LiteralPosition position)
{
    if (order == (ORDER_LESS | ORDER_GREATER)) {
        ValueList excluded = {0};

        if (is_one_value(test->subject.type, &position))
            *VECTOR_ADD(test->binder->arena, &excluded) = position.least.value;
        return node_set(&test->subject, FILTER_NOT_IN, excluded);
    }
    if (order == ORDER_GREATER && position.least.side == 0)
        position.least.side = 1;
    if (order == ORDER_LESS && position.greatest.side == 0)
        position.greatest.side = -1;
    return node_range(&test->subject, (order & ORDER_LESS) != 0 ? NULL : &position.least,
                      (order & ORDER_GREATER) != 0 ? NULL : &position.greatest);
}

static FilterNode compare_for_goal(const Comparison *test, unsigned order, LiteralPosition position,
                                   PassingResults passing)
{
    return with_nulls(test, passing, compare_with(test, passing.truth ? order : ORDER_ALL & ~order, position));
}

static bool bind_comparison(Comparison *test, unsigned order, const Syntax *literal, PassingResults passing,
                            FilterNode *node)
{
    LiteralPosition position;

    *node = node_constant(passing.or_null);
    if (is_null_literal(literal))
        return true;
    if (!locate_literal(test, literal, &position))
        return false;
    if (!test->is_unsure)
        *node = compare_for_goal(test, order, position, passing);
    return true;
}

static bool bind_between(Comparison *test, PassingResults passing, FilterNode *node)
{
    Junction ends = new_junction(test, passing.truth ? FILTER_AND : FILTER_OR);

    for (size_t i = 0; i < 2; i++) {
        if (!bind_comparison(test, ORDER_EQUAL | (i == 0 ? ORDER_GREATER : ORDER_LESS), test->literals[i], passing,
                             node))
            return false;
        junction_add(&ends, *node);
    }
    *node = junction_finish(&ends);
    return true;
}

/* The literals of an IN list. */
typedef struct {
    ValueList values;                  /* those that are one value of the column */
    LiteralPosition spans[SPAN_LIMIT]; /* the others; the last grows to cover any that do not fit */
    size_t span_count;
    bool has_null;
} InListValues;

static void add_member(const Comparison *test, InListValues *members, LiteralPosition position)
{
    Type type = test->subject.type;

    if (is_one_value(type, &position))
        *VECTOR_ADD(test->binder->arena, &members->values) = position.least.value;
    else if (members->span_count == SPAN_LIMIT)
        position_widen(type, &members->spans[SPAN_LIMIT - 1], position);
    else if (cut_compare(type, &position.least, &position.greatest) != 0)
        members->spans[members->span_count++] = position;
}

static FilterNode match_members(const Comparison *test, const InListValues *members, PassingResults passing)
{
    Junction any = new_junction(test, FILTER_OR);

    /* With a NULL in the list, IN is never false. */
    if (members->has_null && passing.truth == passing.or_null)
        return node_constant(passing.truth);
    if (!passing.truth)
        return with_nulls(test, passing, node_set(&test->subject, FILTER_NOT_IN, members->values));
    junction_add(&any, node_set(&test->subject, FILTER_IN, members->values));
    for (size_t i = 0; i < members->span_count; i++)
        junction_add(&any, compare_with(test, ORDER_EQUAL, members->spans[i]));
    return with_nulls(test, passing, junction_finish(&any));
}

static bool bind_in(Comparison *test, PassingResults passing, FilterNode *node)
{
    InListValues members = {0};
    LiteralPosition position;

    for (size_t i = 0; i < test->literal_count && !test->is_unsure; i++) {
        if (is_null_literal(test->literals[i]))
            members.has_null = true;
        else if (!locate_literal(test, test->literals[i], &position))
            return false;
        else if (!test->is_unsure)
            add_member(test, &members, position);
    }
    *node = test->literal_count == 0 ? node_constant(!passing.truth) : match_members(test, &members, passing);
    return true;
}

static bool bind_pattern(Comparison *test, const Syntax *predicate, PassingResults passing, FilterNode *node)
{
    Bytes texts[2] = {{0}, {0}}; /* the pattern and its escape character */
    LiteralPosition position;

    for (size_t i = 0; i < test->literal_count; i++) {
        if (is_null_literal(test->literals[i])) {
            *node = node_constant(passing.or_null);
            return true;
        }
        if (!locate_literal(test, test->literals[i], &position))
            return false;
        texts[i] = position.least.value.bytes;
    }
    if (test->is_unsure)
        return true;
    Pattern pattern = {texts[0], PATTERN_PREFIX};

    if (predicate->kind == SYNTAX_LIKE)
        pattern = pattern_of_like(test->binder->arena, texts[0], texts[1]);
    test->binder->filter->is_exact &= pattern.kind != PATTERN_OTHER;
    if (pattern.kind == PATTERN_WHOLE)
        *node = compare_for_goal(test, ORDER_EQUAL, position_at((Value){.bytes = pattern.prefix}), passing);
    else if (pattern.kind == PATTERN_PREFIX || (passing.truth && pattern.prefix.size > 0))
        *node = with_nulls(test, passing, pattern_prefix_node(&test->subject, pattern.prefix, passing.truth));
    else
        *node = bind_give_up(test->binder, predicate, "only a pattern's fixed start can prune");
    return true;
}

static bool bind_test(Comparison *test, const Syntax *predicate, PassingResults passing, FilterNode *node)
{
    switch (predicate->kind) {
    case SYNTAX_COLUMN:
        *node = compare_for_goal(test, ORDER_EQUAL, position_at((Value){.integer = passing.truth}),
                                 (PassingResults){true, passing.or_null});
        return true;
    case SYNTAX_IS_NULL:
        *node = null_test(test, passing.truth);
        return true;
    case SYNTAX_IS_NAN:
        *node = compare_for_goal(test, ORDER_EQUAL, position_at((Value){.real = NAN}), passing);
        return true;
    case SYNTAX_COMPARE:
        if (is_null_literal(test->literals[0]))
            bind_warn(test->binder, predicate, "is never true: write IS NULL or IS NOT NULL");
        return bind_comparison(
            test, test->literals == predicate->operands.items ? order_mirror(predicate->order) : predicate->order,
            test->literals[0], passing, node);
    case SYNTAX_NOT_DISTINCT:
        *node = null_test(test, passing.truth);
        return is_null_literal(test->literals[0]) ||
               bind_comparison(test, ORDER_EQUAL, test->literals[0], (PassingResults){passing.truth, !passing.truth},
                               node);
    case SYNTAX_IN:
        return bind_in(test, passing, node);
    case SYNTAX_BETWEEN:
        return bind_between(test, passing, node);
    default:
        return bind_pattern(test, predicate, passing, node);
    }
}

static bool bounds_can_answer(SyntaxKind kind, Type type)
{
    switch (kind) {
    case SYNTAX_COLUMN:
        return type.id == TYPE_BOOLEAN;
    case SYNTAX_IS_NULL:
        return !type_is_nested(type) && type.id != TYPE_VARIANT && type.id != TYPE_UNKNOWN;
    case SYNTAX_IS_NAN:
        return type_is_float(type);
    case SYNTAX_LIKE:
    case SYNTAX_STARTS_WITH:
        return type.id == TYPE_VARCHAR;
    default:
        return type_is_ordered(type) && type.id != TYPE_JSON;
    }
}

static size_t find_slot(Binder *binder, const Column *column)
{
    Filter *filter = binder->filter;

    for (size_t slot = 0; slot < filter->columns.count; slot++) {
        if (filter->columns.items[slot] == column)
            return slot;
    }
    *VECTOR_ADD(binder->arena, &filter->columns) = column;
    return filter->columns.count - 1;
}

/* Finds the literals, and returns the operand that they test. NULL if any other operand is not a literal. */
static const Syntax *split_operands(const Syntax *predicate, Comparison *test)
{
    if (predicate->kind == SYNTAX_COLUMN)
        return predicate;
    Syntax *const *operands = predicate->operands.items;
    bool mirrored = (predicate->kind == SYNTAX_COMPARE || predicate->kind == SYNTAX_NOT_DISTINCT) &&
                    operands[1]->kind == SYNTAX_COLUMN;

    test->literals = mirrored ? operands : operands + 1;
    test->literal_count = predicate->operands.count - 1;
    for (size_t i = 0; i < test->literal_count; i++) {
        if (test->literals[i]->kind != SYNTAX_LITERAL)
            return NULL;
    }
    return operands[mirrored];
}

/* Generated SQL is full of 1 = 1 and 1 = 0. */
static bool fold_integers(const Syntax *predicate, PassingResults passing, FilterNode *node)
{
    int64_t sides[2];

    for (size_t i = 0; i < 2; i++) {
        const Literal *literal = &predicate->operands.items[i]->literal;

        if (literal->kind != LITERAL_EXACT || literal->exact.scale != 0 || literal->exact.digits > INT32_MAX)
            return false;
        sides[i] = (literal->exact.negative ? -1 : 1) * (int64_t)literal->exact.digits;
    }
    unsigned unequal = sides[0] < sides[1] ? ORDER_LESS : ORDER_GREATER;

    *node = node_constant(((predicate->order & (sides[0] == sides[1] ? ORDER_EQUAL : unequal)) != 0) == passing.truth);
    return true;
}

static void choose_domain(Comparison *test)
{
    test->domain = domain_of_column(test->column->type);
    for (size_t i = 0; i < test->literal_count; i++) {
        const Literal *literal = &test->literals[i]->literal;

        domain_admit(&test->domain, literal);
        /* Even a NULL of another type changes the type that its neighbours are compared in. */
        test->is_unsure |= test->literal_count > 1 && literal->kind == LITERAL_NULL && literal->type != TYPE_UNKNOWN &&
                           literal->type != test->column->type.id;
    }
}

bool bind_predicate(Binder *binder, const Syntax *predicate, PassingResults passing, FilterNode *node)
{
    Comparison test = {.binder = binder};
    const Syntax *tested = split_operands(predicate, &test);

    if (tested != NULL && tested->kind == SYNTAX_LITERAL && predicate->kind == SYNTAX_COMPARE &&
        fold_integers(predicate, passing, node))
        return true;
    if (tested != NULL && tested->kind == SYNTAX_COLUMN && !bind_name(binder, tested, &test.column))
        return false;
    if (test.column == NULL) {
        *node = bind_give_up(binder, predicate, "only a plain column tested against constants can prune");
        return true;
    }
    Type type = test.column->type;

    if (!bounds_can_answer(predicate->kind, type)) {
        *node = bind_give_up(binder, predicate, "the bounds of a column of this type cannot answer it");
        return true;
    }
    test.subject = (TestedColumn){binder->arena, type, find_slot(binder, test.column)};
    choose_domain(&test);
    if (!bind_test(&test, predicate, passing, node))
        return false;
    if (test.is_unsure)
        *node = bind_give_up(binder, predicate, "write the constant in the column's own type");
    return true;
}
