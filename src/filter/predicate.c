/* Tests of one column against literals. */
#include <math.h>

#include "bind.h"
#include "tarn/value/json.h"

/* An IN list with more inexact literals than this is held to one range around them all. */
#define SPAN_LIMIT 32

typedef struct {
    Binder *binder;
    const Column *column;
    Subject subject;
    Domain domain;
    Syntax *const *literals;
    size_t literal_count;
    bool is_unsure; /* a literal could not be placed, so the node means nothing */
} Test;

static Junction new_junction(const Test *test, FilterKind kind)
{
    return (Junction){.arena = test->binder->arena, .filter = test->binder->filter, .kind = kind};
}

static FilterNode null_test(const Test *test, bool is_null)
{
    return (FilterNode){.kind = is_null ? FILTER_IS_NULL : FILTER_NOT_NULL, .slot = test->subject.slot};
}

/* Any test of a NULL is NULL. */
static FilterNode with_nulls(const Test *test, Goal goal, FilterNode node)
{
    if (!goal.or_null)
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

static bool locate_literal(Test *test, const Syntax *syntax, LiteralPosition *place)
{
    Binder *binder = test->binder;

    *place = place_at((Value){0});
    if (syntax->literal.kind == LITERAL_JSON) {
        if (!value_nearest_from_json(binder->arena, test->column, syntax->literal.json, &place->least.value,
                                     binder->error)) {
            binder->error->code = ERROR_INVALID_FILTER;
            return syntax_locate_error(syntax->location, binder->error);
        }
        place->greatest = place->least;
        return true;
    }
    Outcome outcome = place_literal(binder->arena, &test->domain, &syntax->literal, place);

    test->is_unsure |= outcome == OUTCOME_UNSURE;
    if (outcome == OUTCOME_DONE && cut_compare(test->subject.type, &place->least, &place->greatest) != 0)
        binder->filter->is_exact = false;
    if (outcome != OUTCOME_INVALID)
        return true;
    error_fill(binder->error, ERROR_INVALID_FILTER, "%s is not a valid %s, the type of column \"%s\"",
               syntax_excerpt(binder->arena, syntax->source), type_name(binder->arena, test->column->type),
               test->column->name);
    if (syntax->constant.kind == CONSTANT_NUMBER && datetime_unit_nanos(test->column->type.id) != 0)
        return error_hint(binder->error,
                          "a number is no date or time: write a string, as in '2024-12-31' or '23:59:59'");
    literal_hint_spelling(test->column->type, binder->error);
    return false;
}

static bool is_one_value(Type type, const LiteralPosition *place)
{
    return place->least.side == 0 && cut_compare(type, &place->least, &place->greatest) == 0;
}

/* The values that may stand in one of the orders to a literal. */
static FilterNode compare_with(const Test *test, unsigned order, LiteralPosition place)
{
    if (order == (ORDER_LESS | ORDER_GREATER)) {
        ValueList excluded = {0};

        if (is_one_value(test->subject.type, &place))
            *VECTOR_ADD(test->binder->arena, &excluded) = place.least.value;
        return node_set(&test->subject, FILTER_NOT_IN, excluded);
    }
    if (order == ORDER_GREATER && place.least.side == 0)
        place.least.side = 1;
    if (order == ORDER_LESS && place.greatest.side == 0)
        place.greatest.side = -1;
    return node_range(&test->subject, (order & ORDER_LESS) != 0 ? NULL : &place.least,
                      (order & ORDER_GREATER) != 0 ? NULL : &place.greatest);
}

static FilterNode compare_for_goal(const Test *test, unsigned order, LiteralPosition place, Goal goal)
{
    return with_nulls(test, goal, compare_with(test, goal.truth ? order : ORDER_ALL & ~order, place));
}

static bool bind_comparison(Test *test, unsigned order, const Syntax *literal, Goal goal, FilterNode *node)
{
    LiteralPosition place;

    *node = node_constant(goal.or_null);
    if (is_null_literal(literal))
        return true;
    if (!locate_literal(test, literal, &place))
        return false;
    if (!test->is_unsure)
        *node = compare_for_goal(test, order, place, goal);
    return true;
}

static bool bind_between(Test *test, Goal goal, FilterNode *node)
{
    Junction ends = new_junction(test, goal.truth ? FILTER_AND : FILTER_OR);

    for (size_t i = 0; i < 2; i++) {
        if (!bind_comparison(test, ORDER_EQUAL | (i == 0 ? ORDER_GREATER : ORDER_LESS), test->literals[i], goal, node))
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
} Members;

static void add_member(const Test *test, Members *members, LiteralPosition place)
{
    Type type = test->subject.type;

    if (is_one_value(type, &place))
        *VECTOR_ADD(test->binder->arena, &members->values) = place.least.value;
    else if (members->span_count == SPAN_LIMIT)
        place_widen(type, &members->spans[SPAN_LIMIT - 1], place);
    else if (cut_compare(type, &place.least, &place.greatest) != 0)
        members->spans[members->span_count++] = place;
}

static FilterNode match_members(const Test *test, const Members *members, Goal goal)
{
    Junction any = new_junction(test, FILTER_OR);

    /* With a NULL in the list, IN is never false. */
    if (members->has_null && goal.truth == goal.or_null)
        return node_constant(goal.truth);
    if (!goal.truth)
        return with_nulls(test, goal, node_set(&test->subject, FILTER_NOT_IN, members->values));
    junction_add(&any, node_set(&test->subject, FILTER_IN, members->values));
    for (size_t i = 0; i < members->span_count; i++)
        junction_add(&any, compare_with(test, ORDER_EQUAL, members->spans[i]));
    return with_nulls(test, goal, junction_finish(&any));
}

static bool bind_in(Test *test, Goal goal, FilterNode *node)
{
    Members members = {0};
    LiteralPosition place;

    for (size_t i = 0; i < test->literal_count && !test->is_unsure; i++) {
        if (is_null_literal(test->literals[i]))
            members.has_null = true;
        else if (!locate_literal(test, test->literals[i], &place))
            return false;
        else if (!test->is_unsure)
            add_member(test, &members, place);
    }
    *node = test->literal_count == 0 ? node_constant(!goal.truth) : match_members(test, &members, goal);
    return true;
}

static bool bind_pattern(Test *test, const Syntax *predicate, Goal goal, FilterNode *node)
{
    Bytes texts[2] = {{0}, {0}}; /* the pattern and its escape character */
    LiteralPosition place;

    for (size_t i = 0; i < test->literal_count; i++) {
        if (is_null_literal(test->literals[i])) {
            *node = node_constant(goal.or_null);
            return true;
        }
        if (!locate_literal(test, test->literals[i], &place))
            return false;
        texts[i] = place.least.value.bytes;
    }
    if (test->is_unsure)
        return true;
    Pattern pattern = {texts[0], PATTERN_PREFIX};

    if (predicate->kind == SYNTAX_LIKE)
        pattern = pattern_of_like(test->binder->arena, texts[0], texts[1]);
    test->binder->filter->is_exact &= pattern.kind != PATTERN_OTHER;
    if (pattern.kind == PATTERN_WHOLE)
        *node = compare_for_goal(test, ORDER_EQUAL, place_at((Value){.bytes = pattern.prefix}), goal);
    else if (pattern.kind == PATTERN_PREFIX || (goal.truth && pattern.prefix.size > 0))
        *node = with_nulls(test, goal, pattern_prefix_node(&test->subject, pattern.prefix, goal.truth));
    else
        *node = bind_give_up(test->binder, predicate, "only a pattern's fixed start can prune");
    return true;
}

static bool bind_test(Test *test, const Syntax *predicate, Goal goal, FilterNode *node)
{
    switch (predicate->kind) {
    case SYNTAX_COLUMN:
        *node =
            compare_for_goal(test, ORDER_EQUAL, place_at((Value){.integer = goal.truth}), (Goal){true, goal.or_null});
        return true;
    case SYNTAX_IS_NULL:
        *node = null_test(test, goal.truth);
        return true;
    case SYNTAX_IS_NAN:
        *node = compare_for_goal(test, ORDER_EQUAL, place_at((Value){.real = NAN}), goal);
        return true;
    case SYNTAX_COMPARE:
        return bind_comparison(
            test, test->literals == predicate->operands.items ? order_mirror(predicate->order) : predicate->order,
            test->literals[0], goal, node);
    case SYNTAX_NOT_DISTINCT:
        *node = null_test(test, goal.truth);
        return is_null_literal(test->literals[0]) ||
               bind_comparison(test, ORDER_EQUAL, test->literals[0], (Goal){goal.truth, !goal.truth}, node);
    case SYNTAX_IN:
        return bind_in(test, goal, node);
    case SYNTAX_BETWEEN:
        return bind_between(test, goal, node);
    default:
        return bind_pattern(test, predicate, goal, node);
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
static const Syntax *split_operands(const Syntax *predicate, Test *test)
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
static bool fold_integers(const Syntax *predicate, Goal goal, FilterNode *node)
{
    int64_t sides[2];

    for (size_t i = 0; i < 2; i++) {
        const Literal *literal = &predicate->operands.items[i]->literal;

        if (literal->kind != LITERAL_EXACT || literal->exact.scale != 0 || literal->exact.digits > INT32_MAX)
            return false;
        sides[i] = (literal->exact.negative ? -1 : 1) * (int64_t)literal->exact.digits;
    }
    unsigned unequal = sides[0] < sides[1] ? ORDER_LESS : ORDER_GREATER;

    *node = node_constant(((predicate->order & (sides[0] == sides[1] ? ORDER_EQUAL : unequal)) != 0) == goal.truth);
    return true;
}

static void choose_domain(Test *test)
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

bool bind_predicate(Binder *binder, const Syntax *predicate, Goal goal, FilterNode *node)
{
    Test test = {.binder = binder};
    const Syntax *tested = split_operands(predicate, &test);

    if (tested != NULL && tested->kind == SYNTAX_LITERAL && predicate->kind == SYNTAX_COMPARE &&
        fold_integers(predicate, goal, node))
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
    test.subject = (Subject){binder->arena, type, find_slot(binder, test.column)};
    choose_domain(&test);
    if (!bind_test(&test, predicate, goal, node))
        return false;
    if (test.is_unsure)
        *node = bind_give_up(binder, predicate, "write the constant in the column's own type");
    return true;
}
