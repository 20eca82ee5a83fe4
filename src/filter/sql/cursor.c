/* Moving through the tokens of a filter, and saying where it is malformed. */
#include <string.h>

#include "parser.h"

static const char *end_of_text(const SqlParser *parser)
{
    return parser->filter->text.data + parser->filter->text.size;
}

FilterToken parser_peek(const SqlParser *parser)
{
    return token_read(parser->token.text.data + parser->token.text.size, end_of_text(parser));
}

void parser_advance(SqlParser *parser)
{
    parser->consumed = parser->token.text.data + parser->token.text.size;
    parser->previous = parser->token;
    parser->token = parser_peek(parser);
}

static bool advance_if(SqlParser *parser, bool wanted)
{
    if (wanted)
        parser_advance(parser);
    return wanted;
}

bool parser_accept(SqlParser *parser, const char *text)
{
    return advance_if(parser, token_is(parser->token, text));
}

bool parser_accept_among(SqlParser *parser, const char *list)
{
    return advance_if(parser, token_is_among(parser->token, list));
}

bool parser_accept_name(SqlParser *parser)
{
    return advance_if(parser, parser->token.kind == TOKEN_WORD || parser->token.kind == TOKEN_QUOTED_NAME);
}

bool parser_expect(SqlParser *parser, const char *text)
{
    return parser_accept(parser, text) || parser_fail(parser, arena_printf(parser->arena, "\"%s\"", text));
}

static bool is_name_or_value(FilterToken token)
{
    return token.kind == TOKEN_WORD || token.kind == TOKEN_NUMBER || token.kind == TOKEN_STRING;
}

/* What was probably meant, where the next token is out of place. NULL if there is no telling. */
static const char *guess_intent(const SqlParser *parser)
{
    static const char *const SYMBOLS[][2] = {
        {"&& &", "write AND between two conditions"},
        {"|| |", "write OR between two conditions"},
        {"!", "write NOT before a condition"},
        {"=> ≥", "write >="},
        {"≤", "write <="},
        {"≠", "write <>"},
    };
    FilterToken token = parser->token;
    FilterToken previous = parser->previous;
    FilterToken next = parser_peek(parser);
    bool is_joined = parser->consumed == token.text.data;

    if (advice_has_curly_quote(token.text) || (previous.kind == TOKEN_WORD && advice_has_curly_quote(previous.text)))
        return CURLY_QUOTES_HINT;
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++) {
        if (token_is_among(token, SYMBOLS[i][0]))
            return SYMBOLS[i][1];
    }
    if (is_joined && token_is_among(previous, "= == != >") && token_is_among(token, "= <"))
        return "the comparisons are =, <>, <, <=, > and >=";
    if (token_is(token, ",") && is_joined && previous.kind == TOKEN_NUMBER && next.kind == TOKEN_NUMBER)
        return NUMBER_HINT "; several values go in IN (1, 2)";
    if (token_is(token, ","))
        return "join conditions with AND or OR; several values go in IN ('a', 'b')";
    if (is_joined && previous.kind == TOKEN_STRING && token.kind == TOKEN_WORD)
        return "write a quote inside a string twice, as in 'it''s'";
    if (is_name_or_value(previous) && (is_name_or_value(token) || token_is(token, "@")) &&
        !token_is_among(previous, "and or not is where in between like") && !token_is_among(token, "order group limit"))
        return "a string takes single quotes, a name with blanks takes double quotes, and AND or OR joins conditions";
    return NULL;
}

static bool refuse_bare_date(const SqlParser *parser)
{
    Bytes date = parser->token.text;
    bool is_iso = strspn(date.data, "0123456789") == 4 && date.data[4] == '-';

    (void)advice_refuse_unquoted(parser->arena, parser->filter, date, "a date", parser->error);
    return is_iso ? false : error_hint(parser->error, FULL_DATE_HINT);
}

bool parser_fail(SqlParser *parser, const char *expected)
{
    FilterToken token = parser->token;
    size_t position = syntax_position(parser->filter, token.text.data);
    const char *found = syntax_excerpt(parser->arena, token.text);

    if (token.kind == TOKEN_BARE_DATE)
        return refuse_bare_date(parser);
    if (token.kind == TOKEN_BROKEN)
        return error_set(parser->error, ERROR_INVALID_FILTER, "syntax error at position %zu of the filter: %s: %s",
                         position, token.problem, found);
    if (token_is(token, ":") && parser->previous.kind == TOKEN_NUMBER) {
        const char *start = parser->previous.text.data;
        Bytes time = {start, (size_t)(token_skip_time(start, end_of_text(parser)) - start)};

        if (time.size > 0)
            return advice_refuse_unquoted(parser->arena, parser->filter, time, "a time", parser->error);
    }
    const char *hint = guess_intent(parser);

    error_fill(parser->error, ERROR_INVALID_FILTER, "syntax error at position %zu of the filter: expected %s, found %s",
               position, expected, token.kind == TOKEN_END ? "the end" : found);
    return hint == NULL ? false : error_hint(parser->error, "%s", hint);
}

bool parser_skip_group(SqlParser *parser, const char *closing)
{
    for (size_t depth = 0; parser->token.kind >= TOKEN_WORD; parser_advance(parser)) {
        if (token_is_among(parser->token, "( [ {"))
            depth++;
        else if (token_is(parser->token, ";") || (token_is_among(parser->token, ") ] }") && depth-- == 0))
            break;
    }
    return parser_expect(parser, closing);
}

void parser_note_nesting(SqlParser *parser)
{
    parser->filter->nesting = MAX_OF(parser->filter->nesting, parser->depth + 1);
}

bool parser_new(SqlParser *parser, SyntaxKind kind, Syntax **node)
{
    return syntax_new(parser->arena, parser->filter, kind, node, parser->error);
}
