/* Moving through the tokens of a filter, and saying where it is malformed. */
#include "parser.h"

FilterToken parser_peek(const SqlParser *parser)
{
    return token_read(parser->token.text.data + parser->token.text.size, parser->text.data + parser->text.size);
}

void parser_advance(SqlParser *parser)
{
    parser->consumed = parser->token.text.data + parser->token.text.size;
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

size_t parser_position(const SqlParser *parser, const char *at)
{
    size_t position = 1;

    for (const char *byte = parser->text.data; byte < at; byte++)
        position += (*byte & 0xC0) != 0x80;
    return position;
}

bool parser_fail(SqlParser *parser, const char *expected)
{
    size_t position = parser_position(parser, parser->token.text.data);
    const char *found = syntax_excerpt(parser->arena, parser->token.text);

    if (parser->token.kind == TOKEN_BROKEN)
        return error_set(parser->error, ERROR_INVALID_FILTER, "syntax error at position %zu of the filter: %s: %s",
                         position, parser->token.problem, found);
    return error_set(parser->error, ERROR_INVALID_FILTER,
                     "syntax error at position %zu of the filter: expected %s, found %s", position, expected,
                     parser->token.kind == TOKEN_END ? "the end" : found);
}

bool parser_skip_group(SqlParser *parser, const char *closing)
{
    for (size_t depth = 0; parser->token.kind != TOKEN_END && parser->token.kind != TOKEN_BROKEN;
         parser_advance(parser)) {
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
