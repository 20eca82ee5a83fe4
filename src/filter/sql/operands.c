/* The operands of a SQL filter. Casts of literals are folded here; what cannot prune is checked and dropped. */
#include <ctype.h>
#include <string.h>

#include "parser.h"
#include "tarn/base/text.h"

static const char RESERVED_WORDS[] =
    "all analyse analyze and any array as asc asymmetric both case cast check collate column constraint create default "
    "deferrable desc describe distinct do else end except fetch for foreign from group having in initially intersect "
    "into lambda lateral leading limit offset on only or order pivot pivot_longer pivot_wider placing primary qualify "
    "references returning select show some summarize symmetric table then to trailing union unique unpivot using "
    "variadic when where window with";
static const char INTERVAL_UNITS[] =
    "to year years month months day days hour hours minute minutes second seconds millisecond milliseconds microsecond "
    "microseconds week weeks quarter quarters decade decades century centuries millennium millennia";

bool sql_at_subquery(const SqlParser *parser)
{
    return token_is_among(parser->token, "select from with table pivot unpivot describe summarize show") ||
           (token_is(parser->token, "values") && token_is(parser_peek(parser), "("));
}

/* `text` is the literal as it was written, without quotes. */
static bool new_literal(SqlParser *parser, Literal literal, ConstantKind kind, Bytes text, Syntax **node)
{
    bool has_own_type = literal.type == TYPE_BOOLEAN || literal.type == TYPE_FLOAT64;

    if (!parser_new(parser, SYNTAX_LITERAL, node))
        return false;
    (*node)->literal = literal;
    (*node)->constant =
        (WrittenConstant){.kind = kind, .type.id = has_own_type ? literal.type : TYPE_UNKNOWN, .text = text};
    return true;
}

/* A line break between two strings joins them. */
static bool continues_string(const SqlParser *parser)
{
    size_t gap = (size_t)(parser->token.text.data - parser->consumed);

    return parser->token.kind == TOKEN_STRING && parser->token.text.data[0] == '\'' &&
           (memchr(parser->consumed, '\n', gap) != NULL || memchr(parser->consumed, '\r', gap) != NULL);
}

static bool read_string(SqlParser *parser, Syntax **node)
{
    bool has_escapes = parser->token.text.data[0] == 'e' || parser->token.text.data[0] == 'E';
    bool understood = true;
    Buffer contents = {0};

    do {
        understood = understood && token_add_string(&contents, parser->token, has_escapes);
        parser_advance(parser);
    } while (continues_string(parser) && !has_escapes);
    size_t size = contents.size;
    Literal literal = {.kind = LITERAL_STRING, .text = {buffer_finish(&contents, parser->arena), size}};

    return understood ? new_literal(parser, literal, CONSTANT_STRING, literal.text, node)
                      : parser_new(parser, SYNTAX_OPAQUE, node);
}

/* A written constant has one type, so a second cast ends it, unless it only rounds a double to a float. */
static WrittenConstant cast_constant(WrittenConstant constant, Type type)
{
    bool is_rounded = constant.kind == CONSTANT_NUMBER && constant.type.id == TYPE_FLOAT64 && type.id == TYPE_FLOAT32;
    bool can_take_type = constant.type.id == TYPE_UNKNOWN || constant.kind == CONSTANT_NULL ||
                         type_equal(constant.type, type) || is_rounded;

    constant.type = type;
    return can_take_type && type.id != TYPE_UNKNOWN && type.id != TYPE_VARIANT ? constant : (WrittenConstant){0};
}

/* With `trying`, a value that does not fit is NULL rather than an error. */
static bool apply_cast(SqlParser *parser, const char *start, Type type, bool trying, Syntax **node)
{
    WrittenConstant constant = cast_constant((*node)->constant, type);
    CastOutcome outcome =
        (*node)->kind == SYNTAX_LITERAL ? literal_cast(parser->arena, &(*node)->literal, type) : OUTCOME_UNSURE;

    if (outcome != OUTCOME_DONE && trying)
        return parser_new(parser, SYNTAX_OPAQUE, node);
    if (outcome == OUTCOME_UNSURE && !parser_new(parser, SYNTAX_OPAQUE, node))
        return false;
    (*node)->constant = constant;
    if (outcome != OUTCOME_INVALID)
        return true;
    (void)advice_refuse(parser->arena, parser->filter, (Bytes){start, (size_t)(parser->consumed - start)},
                        arena_printf(parser->arena, "is not a valid %s", type_name(parser->arena, type)),
                        parser->error);
    literal_hint_spelling(type, parser->error);
    return false;
}

static bool read_cast(SqlParser *parser, Syntax **node)
{
    const char *start = parser->token.text.data;
    bool trying = token_is(parser->token, "try_cast");
    Type type = {0};

    parser_advance(parser);
    return parser_expect(parser, "(") && sql_read_nested(parser, LEVEL_OR, node) && parser_expect(parser, "as") &&
           sql_read_type(parser, &type) && parser_expect(parser, ")") && apply_cast(parser, start, type, trying, node);
}

static bool skip_case(SqlParser *parser)
{
    if (!token_is(parser->token, "when") && !sql_skip_expression(parser, LEVEL_OR))
        return false;
    do {
        if (!parser_expect(parser, "when") || !sql_skip_expression(parser, LEVEL_OR) ||
            !parser_expect(parser, "then") || !sql_skip_expression(parser, LEVEL_OR))
            return false;
    } while (token_is(parser->token, "when"));
    return (!parser_accept(parser, "else") || sql_skip_expression(parser, LEVEL_OR)) && parser_expect(parser, "end");
}

static bool is_whole_number(Bytes text)
{
    size_t start = text.size > 0 && text.data[0] == '-' ? 1 : 0;

    for (size_t i = start; i < text.size; i++) {
        if (!isdigit((unsigned char)text.data[i]))
            return false;
    }
    return text.size > start;
}

/* After INTERVAL. No interval prunes, but '1 day' and 1 DAY are constants that a client can compare with. */
static bool read_interval(SqlParser *parser, Syntax **node)
{
    size_t unit_count = 0;

    if (!sql_read_nested(parser, LEVEL_SUFFIX, node))
        return false;
    WrittenConstant amount = (*node)->constant;
    Bytes unit = parser->token.text;

    while (parser_accept_among(parser, INTERVAL_UNITS))
        unit_count++;
    if (!parser_new(parser, SYNTAX_OPAQUE, node))
        return false;
    if (unit_count == 0 && amount.kind == CONSTANT_STRING) {
        (*node)->constant = cast_constant(amount, (Type){.id = TYPE_INTERVAL});
    } else if (unit_count == 1 && amount.type.id == TYPE_UNKNOWN && is_whole_number(amount.text)) {
        const char *text = arena_printf(parser->arena, "%s%.*s %.*s", amount.is_negative ? "-" : "",
                                        (int)amount.text.size, amount.text.data, (int)unit.size, unit.data);

        (*node)->constant =
            (WrittenConstant){.kind = CONSTANT_STRING, .type.id = TYPE_INTERVAL, .text = bytes_of(text)};
    }
    return true;
}

/* After "[". The names in a list comprehension need not be columns. */
static bool skip_list(SqlParser *parser)
{
    size_t mention_count = parser->filter->mentions.count;

    while (!token_is(parser->token, "]")) {
        if (!sql_skip_expression(parser, LEVEL_OR))
            return false;
        if (token_is(parser->token, "for")) {
            parser->filter->mentions.count = mention_count;
            return parser_skip_group(parser, "]");
        }
        if (!parser_accept(parser, ","))
            break;
    }
    return parser_expect(parser, "]");
}

/* After "{". A struct's keys are names, a map's are expressions. */
static bool skip_entries(SqlParser *parser)
{
    while (!token_is(parser->token, "}")) {
        bool named = token_is(parser_peek(parser), ":") && parser_accept_name(parser);

        if (!(named || sql_skip_expression(parser, LEVEL_OR)) || !parser_expect(parser, ":") ||
            !sql_skip_expression(parser, LEVEL_OR))
            return false;
        if (!parser_accept(parser, ","))
            break;
    }
    return parser_expect(parser, "}");
}

/* The names in a lambda need not be columns. */
static bool read_argument(SqlParser *parser, Syntax **argument)
{
    size_t mention_count = parser->filter->mentions.count;
    size_t arrow_count = parser->arrow_count;
    bool is_lambda = parser_accept(parser, "lambda");

    while (is_lambda && parser_accept_name(parser) && parser_accept(parser, ","))
        continue;
    if ((is_lambda && !parser_expect(parser, ":")) || !sql_read_nested(parser, LEVEL_OR, argument))
        return false;
    if (is_lambda || parser->arrow_count != arrow_count)
        parser->filter->mentions.count = mention_count;
    return !is_lambda || parser_new(parser, SYNTAX_OPAQUE, argument);
}

/* After "(". Also reads the keywords of SUBSTRING, TRIM and OVERLAY. */
static bool read_arguments(SqlParser *parser, Syntax *call)
{
    if (sql_at_subquery(parser) || token_is(parser->token, "*"))
        return parser_skip_group(parser, ")");
    if (parser_accept_among(parser, "distinct all both leading trailing"))
        (void)parser_accept(parser, "from");
    while (!token_is(parser->token, ")")) {
        Syntax *argument = NULL;

        if (token_is_among(parser_peek(parser), ":= =>") && parser_accept_name(parser)) {
            parser_advance(parser);
            call->kind = SYNTAX_OPAQUE;
        }
        if (!read_argument(parser, &argument))
            return false;
        syntax_add_operand(parser->arena, call, argument);
        if (!parser_accept_among(parser, ", from for placing"))
            break;
    }
    return parser_expect(parser, ")");
}

static bool read_call(SqlParser *parser, Syntax **node)
{
    FilterToken name = parser->token;

    parser_advance(parser);
    parser_advance(parser);
    if (!parser_new(parser, token_is_among(name, "starts_with prefix") ? SYNTAX_STARTS_WITH : SYNTAX_OPAQUE, node))
        return false;
    if (token_is(name, "columns"))
        return parser_skip_group(parser, ")");
    if (token_is(name, "extract") && parser_accept_name(parser) && !parser_expect(parser, "from"))
        return false;
    if (!read_arguments(parser, *node))
        return false;
    if ((*node)->operands.count != 2)
        (*node)->kind = SYNTAX_OPAQUE;
    return true;
}

/* After "(": an expression, a row or a subquery. */
static bool read_parenthesised(SqlParser *parser, Syntax **node)
{
    if (sql_at_subquery(parser))
        return parser_skip_group(parser, ")") && parser_new(parser, SYNTAX_OPAQUE, node);
    parser_note_nesting(parser);
    if (!sql_read_nested(parser, LEVEL_OR, node))
        return false;
    if (parser_accept(parser, ","))
        return parser_new(parser, SYNTAX_OPAQUE, node) && read_arguments(parser, *node);
    if (token_is_among(parser->token, "union intersect except"))
        return parser_skip_group(parser, ")") && parser_new(parser, SYNTAX_OPAQUE, node);
    (*node)->is_parenthesised = true;
    return parser_expect(parser, ")");
}

static bool read_column(SqlParser *parser, Syntax **node)
{
    if (token_is_among(parser->token, RESERVED_WORDS)) {
        (void)parser_fail(parser, "a column or a value");
        return error_hint(parser->error, "a column whose name is a keyword needs double quotes");
    }
    if (!parser_new(parser, SYNTAX_COLUMN, node))
        return false;
    *VECTOR_ADD(parser->arena, &(*node)->path) = token_name(parser->arena, parser->token);
    *VECTOR_ADD(parser->arena, &parser->filter->mentions) = *node;
    parser_advance(parser);
    return true;
}

static bool read_worded(SqlParser *parser, Syntax **node)
{
    FilterToken word = parser->token;
    FilterToken next = parser_peek(parser);
    Type type = {0};

    if (parser_accept(parser, "null"))
        return new_literal(parser, (Literal){.kind = LITERAL_NULL}, CONSTANT_NULL, (Bytes){0}, node);
    if (parser_accept_among(parser, "true false"))
        return new_literal(parser, literal_of_boolean(token_is(word, "true")), CONSTANT_STRING, word.text, node);
    if (token_is_among(word, "cast try_cast") && token_is(next, "("))
        return read_cast(parser, node);
    if (parser_accept(parser, "case"))
        return skip_case(parser) && parser_new(parser, SYNTAX_OPAQUE, node);
    if ((next.kind == TOKEN_STRING || next.kind == TOKEN_NUMBER || token_is(next, "(")) &&
        parser_accept(parser, "interval"))
        return read_interval(parser, node);
    if ((token_is(next, "[") && parser_accept(parser, "array")) ||
        (token_is(next, "{") && parser_accept(parser, "map")))
        return sql_read_operand(parser, node);
    if (sql_accept_type_prefix(parser, &type))
        return read_string(parser, node) && apply_cast(parser, word.text.data, type, false, node);
    if (token_is(next, "(") && (token_is_among(word, "any all some array") || !token_is_among(word, RESERVED_WORDS)))
        return read_call(parser, node);
    return read_column(parser, node);
}

bool sql_read_operand(SqlParser *parser, Syntax **node)
{
    FilterToken token = parser->token;

    if (token.kind == TOKEN_NUMBER) {
        parser_advance(parser);
        return new_literal(parser, literal_of_number(parser->arena, token.text), CONSTANT_NUMBER, token.text, node);
    }
    if (token.kind == TOKEN_STRING)
        return read_string(parser, node);
    if (token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME)
        return read_worded(parser, node);
    if (parser_accept(parser, "("))
        return read_parenthesised(parser, node);
    if (parser_accept(parser, "["))
        return skip_list(parser) && parser_new(parser, SYNTAX_OPAQUE, node);
    if (parser_accept(parser, "{"))
        return skip_entries(parser) && parser_new(parser, SYNTAX_OPAQUE, node);
    return parser_fail(parser, "a column or a value");
}

static bool select_field(SqlParser *parser, const char *name, Syntax **node)
{
    if ((*node)->kind != SYNTAX_COLUMN)
        return parser_new(parser, SYNTAX_OPAQUE, node);
    *VECTOR_ADD(parser->arena, &(*node)->path) = name;
    return syntax_count_term(parser->filter, parser->error);
}

/* After ".". */
static bool read_field(SqlParser *parser, Syntax **node)
{
    FilterToken name = parser->token;

    if (!parser_accept_name(parser))
        return parser_fail(parser, "the name of a field");
    if (!parser_accept(parser, "("))
        return select_field(parser, token_name(parser->arena, name), node);
    /* What precedes a function's name is its first argument, or its schema. */
    if ((*node)->kind == SYNTAX_COLUMN)
        parser->filter->mentions.count--;
    return parser_new(parser, SYNTAX_OPAQUE, node) && read_arguments(parser, *node);
}

/* After "[": a field's name, an index or a slice. */
static bool read_subscript(SqlParser *parser, Syntax **node)
{
    Syntax *index = NULL;

    if (!token_is_among(parser->token, ": ::") && !sql_read_nested(parser, LEVEL_OR, &index))
        return false;
    if (token_is_among(parser->token, ": ::"))
        return parser_skip_group(parser, "]") && parser_new(parser, SYNTAX_OPAQUE, node);
    if (!parser_expect(parser, "]"))
        return false;
    if (index != NULL && index->kind == SYNTAX_LITERAL && index->literal.kind == LITERAL_STRING &&
        strlen(index->literal.text.data) == index->literal.text.size)
        return select_field(parser, index->literal.text.data, node);
    return parser_new(parser, SYNTAX_OPAQUE, node);
}

bool sql_read_suffix(SqlParser *parser, const char *start, Syntax **node)
{
    Type type = {0};

    if (parser_accept(parser, "::"))
        return sql_read_type(parser, &type) && apply_cast(parser, start, type, false, node);
    if (parser_accept(parser, "."))
        return read_field(parser, node);
    return parser_expect(parser, "[") && read_subscript(parser, node);
}
