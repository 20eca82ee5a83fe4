/* The operators of a SQL filter. */
#include "parser.h"

static const char COMPUTING_OPERATORS[] = "+ - * / // % ** ^ & | << >> || ^@ ~ !~ ~* !~* ~~ !~~ ~~* !~~* ~~~ && @> <@ "
                                          "<-> <=> <<= >>= -> ->> ! collate";
static const char MATCHING_WORDS[] = "between in like ilike glob similar";

static unsigned order_of(FilterToken token)
{
    static const struct {
        const char *symbols;
        unsigned order;
    } COMPARISONS[] = {
        {"= ==", ORDER_EQUAL}, {"<> !=", ORDER_LESS | ORDER_GREATER}, {"<", ORDER_LESS},
        {">", ORDER_GREATER},  {"<=", ORDER_LESS | ORDER_EQUAL},      {">=", ORDER_GREATER | ORDER_EQUAL},
    };

    for (size_t i = 0; i < COUNT_OF(COMPARISONS); i++) {
        if (token_is_among(token, COMPARISONS[i].symbols))
            return COMPARISONS[i].order;
    }
    return 0;
}

/* The level of the operator that comes next, if one does. */
static Precedence next_level(const SqlParser *parser)
{
    FilterToken token = parser->token;

    if (token_is_among(token, ", )"))
        return LEVEL_NONE;
    if (token_is_among(token, "and or"))
        return token_is(token, "or") ? LEVEL_OR : LEVEL_AND;
    if (order_of(token) != 0)
        return LEVEL_COMPARE;
    if (token_is_among(token, "is isnull notnull") || (token_is(token, "not") && token_is(parser_peek(parser), "null")))
        return LEVEL_IS;
    if (token_is_among(token_is(token, "not") ? parser_peek(parser) : token, MATCHING_WORDS))
        return LEVEL_MATCH;
    if (token_is_among(token, COMPUTING_OPERATORS) || (token_is(token, "at") && token_is(parser_peek(parser), "time")))
        return LEVEL_COMPUTE;
    return token_is_among(token, ":: . [") ? LEVEL_SUFFIX : LEVEL_NONE;
}

static bool add_operand(SqlParser *parser, Syntax *node, Precedence level)
{
    /* Other operands bind tighter than their operator, so they cannot recur without end. */
    bool nests = node->kind == SYNTAX_NOT || node->kind == SYNTAX_IN || level == LEVEL_IS;
    Syntax *operand = NULL;

    if (!(nests ? sql_read_nested(parser, level, &operand) : sql_read_expression(parser, level, &operand)))
        return false;
    operand->is_compared_with = node->kind >= SYNTAX_IS_NULL;
    syntax_add_operand(parser->arena, node, operand);
    return true;
}

static const Infix *bare_infix(const Syntax *node)
{
    return node->is_parenthesised ? NULL : node->infix;
}

static const Syntax *last_operand(const Syntax *node)
{
    return node->operands.items[node->operands.count - 1];
}

static bool is_open_test(const Syntax *node)
{
    return node->kind >= SYNTAX_IS_NULL && node->kind != SYNTAX_STARTS_WITH && !node->is_parenthesised;
}

/* `a = 1 || b IN (2)` and `a = 1 || b IS NULL` are well-formed, but only as a test of the result of another test. */
static bool check_one_test(SqlParser *parser, const Syntax *test)
{
    if (test->kind < SYNTAX_IS_NULL)
        return true;
    const Syntax *first = test->operands.items[0];
    const Infix *infix = NULL;

    if (first->infix != NULL && is_open_test(first->infix->left))
        infix = bare_infix(first);
    else if (is_open_test(first) && first->kind != SYNTAX_IN)
        infix = bare_infix(last_operand(first));
    else if (test->kind == SYNTAX_COMPARE && is_open_test(last_operand(test)))
        infix = bare_infix(last_operand(test)->operands.items[0]);
    return infix == NULL || advice_refuse_infix(parser->arena, parser->filter, infix, parser->error);
}

static bool read_chain(SqlParser *parser, Precedence level, Syntax *node)
{
    node->kind = level == LEVEL_OR ? SYNTAX_OR : SYNTAX_AND;
    while (parser_accept(parser, level == LEVEL_OR ? "or" : "and")) {
        if (!add_operand(parser, node, level + 1))
            return false;
    }
    return true;
}

static bool read_is(SqlParser *parser, Syntax *node)
{
    node->kind = SYNTAX_IS_NULL;
    if (!parser_accept(parser, "is")) {
        node->negated = parser_accept(parser, "not") || token_is(parser->token, "notnull");
        parser_advance(parser);
        return true;
    }
    node->negated = parser_accept(parser, "not");
    if (parser_accept(parser, "true")) {
        node->kind = SYNTAX_IS_TRUE;
    } else if (parser_accept(parser, "false")) {
        node->kind = SYNTAX_IS_FALSE;
    } else if (parser_accept(parser, "distinct")) {
        node->kind = SYNTAX_NOT_DISTINCT;
        node->negated = !node->negated;
        return parser_expect(parser, "from") && add_operand(parser, node, LEVEL_COMPARE);
    } else if (!parser_accept_among(parser, "null unknown")) {
        return parser_fail(parser, "NULL, TRUE, FALSE or DISTINCT FROM");
    }
    return true;
}

static bool read_comparison(SqlParser *parser, Syntax *node)
{
    node->kind = SYNTAX_COMPARE;
    node->order = order_of(parser->token);
    parser_advance(parser);
    if (!add_operand(parser, node, LEVEL_MATCH))
        return false;
    if (next_level(parser) != LEVEL_COMPARE)
        return true;
    if (bare_infix(last_operand(node)) != NULL)
        return advice_refuse_infix(parser->arena, parser->filter, last_operand(node)->infix, parser->error);
    (void)parser_fail(parser, "AND or OR");
    return error_hint(parser->error, "comparisons do not chain: write a < b AND b < c");
}

static bool read_in(SqlParser *parser, Syntax *node)
{
    /* Without parentheses, IN looks inside a list, a map or a string. */
    if (!parser_accept(parser, "("))
        return sql_skip_expression(parser, LEVEL_SUFFIX);
    if (sql_at_subquery(parser))
        return parser_skip_group(parser, ")");
    node->kind = SYNTAX_IN;
    do {
        if (!add_operand(parser, node, LEVEL_OR))
            return false;
    } while (parser_accept(parser, ",") && !token_is(parser->token, ")"));
    return parser_expect(parser, ")");
}

static bool read_match(SqlParser *parser, Syntax *node)
{
    node->negated = parser_accept(parser, "not");
    if (parser_accept(parser, "in"))
        return read_in(parser, node);
    if (parser_accept(parser, "between")) {
        (void)parser_accept(parser, "asymmetric");
        node->kind = parser_accept(parser, "symmetric") ? SYNTAX_OPAQUE : SYNTAX_BETWEEN;
        return add_operand(parser, node, LEVEL_IS) && parser_expect(parser, "and") &&
               add_operand(parser, node, LEVEL_COMPUTE);
    }
    if (parser_accept(parser, "like"))
        node->kind = SYNTAX_LIKE;
    else if (!parser_accept_among(parser, "ilike glob") &&
             !(parser_expect(parser, "similar") && parser_expect(parser, "to")))
        return false;
    return add_operand(parser, node, LEVEL_COMPUTE) &&
           (!parser_accept(parser, "escape") || add_operand(parser, node, LEVEL_COMPUTE));
}

static bool read_infix(SqlParser *parser, const Syntax *left, Syntax *node)
{
    Bytes symbol = parser->token.text;
    Syntax *right = NULL;

    parser_advance(parser);
    if (!sql_read_nested(parser, LEVEL_SUFFIX, &right))
        return false;
    node->infix = arena_copy(parser->arena, &(Infix){symbol, left, right}, sizeof(Infix));
    return true;
}

static bool read_computation(SqlParser *parser, const Syntax *left, Syntax *node)
{
    if (token_is_among(parser->token, "&& || & |"))
        return read_infix(parser, left, node);
    node->infix = bare_infix(left);
    if (parser_accept(parser, "!"))
        return true;
    if (parser_accept(parser, "collate")) {
        do {
            if (!parser_accept_name(parser))
                return parser_fail(parser, "a collation");
        } while (parser_accept(parser, "."));
        return true;
    }
    parser->arrow_count += token_is(parser->token, "->");
    if (!parser_accept(parser, "at"))
        parser_advance(parser);
    else if (!parser_expect(parser, "time") || !parser_expect(parser, "zone"))
        return false;
    return sql_skip_expression(parser, LEVEL_SUFFIX);
}

/* Makes `*node` the first operand of the operator that comes next. */
static bool read_operator(SqlParser *parser, Precedence level, Syntax **node)
{
    Syntax *left = *node;

    if (!parser_new(parser, SYNTAX_OPAQUE, node))
        return false;
    if (level == LEVEL_COMPUTE)
        return read_computation(parser, left, *node);
    syntax_add_operand(parser->arena, *node, left);
    if (level < LEVEL_IS)
        return read_chain(parser, level, *node);
    return (level == LEVEL_IS        ? read_is
            : level == LEVEL_COMPARE ? read_comparison
                                     : read_match)(parser, *node) &&
           check_one_test(parser, *node);
}

/* Applies -, +, ~ or @ to `*node`. Only the sign of a number is folded. */
static bool apply_prefix(SqlParser *parser, FilterToken prefix, Syntax **node)
{
    WrittenConstant constant = (*node)->constant;
    Literal *literal = (*node)->kind == SYNTAX_LITERAL ? &(*node)->literal : NULL;
    bool is_minus = token_is(prefix, "-");
    bool is_sign = is_minus || token_is(prefix, "+");
    bool folded =
        is_sign && literal != NULL &&
        (is_minus ? literal_negate(literal) : literal->kind == LITERAL_EXACT || literal->kind == LITERAL_REAL);

    if (!folded && !parser_new(parser, SYNTAX_OPAQUE, node))
        return false;
    /* A number with an unsigned type would wrap around, but one without a type never does. */
    bool is_signed_number = is_sign && constant.kind == CONSTANT_NUMBER && (folded || constant.type.id == TYPE_UNKNOWN);

    constant.is_negative = constant.is_negative != is_minus;
    (*node)->constant = is_signed_number ? constant : (WrittenConstant){0};
    return true;
}

static bool read_prefixed(SqlParser *parser, Syntax **node)
{
    FilterToken prefix = parser->token;

    if (parser_accept(parser, "not")) {
        parser_note_nesting(parser);
        return parser_new(parser, SYNTAX_NOT, node) && add_operand(parser, *node, LEVEL_NOT);
    }
    if (!parser_accept_among(parser, "- + ~ @"))
        return sql_read_operand(parser, node);
    return sql_read_nested(parser, LEVEL_SUFFIX, node) && apply_prefix(parser, prefix, node);
}

bool sql_read_nested(SqlParser *parser, Precedence level, Syntax **node)
{
    if (!syntax_check_depth(++parser->depth, parser->error) || !sql_read_expression(parser, level, node))
        return false;
    parser->depth--;
    return true;
}

bool sql_read_expression(SqlParser *parser, Precedence level, Syntax **node)
{
    const char *start = parser->token.text.data;

    if (!read_prefixed(parser, node))
        return false;
    for (;;) {
        Precedence next = next_level(parser);

        (*node)->source = (Bytes){start, (size_t)(parser->consumed - start)};
        /* A chain of suffixes such as IS TRUE deepens the tree without nesting the parser. */
        if ((*node)->depth > 1 && !syntax_check_depth((*node)->depth - 1, parser->error))
            return false;
        if (next < level)
            return true;
        if (!(next == LEVEL_SUFFIX ? sql_read_suffix(parser, start, node) : read_operator(parser, next, node)))
            return false;
    }
}

bool sql_skip_expression(SqlParser *parser, Precedence level)
{
    Syntax *ignored = NULL;

    return sql_read_nested(parser, level, &ignored);
}

bool sql_parse(Arena *arena, Bytes text, FilterSyntax *filter, Error *error)
{
    SqlParser parser = {.arena = arena, .filter = filter, .error = error};
    Syntax *root = NULL;

    filter->text = text;
    parser.token = token_read(text.data, text.data + text.size);
    if (parser.token.kind == TOKEN_END)
        return true;
    (void)parser_accept(&parser, "where");
    if (!sql_read_expression(&parser, LEVEL_OR, &root))
        return false;
    filter->root = root;
    filter->is_sql = true;
    if (parser_accept(&parser, ";"))
        return parser.token.kind == TOKEN_END || parser_fail(&parser, "the end");
    return parser.token.kind == TOKEN_END || parser_fail(&parser, "an operator or the end");
}
