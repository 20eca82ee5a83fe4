/* The parser of SQL filters: precedence climbing over DuckDB's grammar of expressions. */
#ifndef TARN_FILTER_SQL_PARSER_H
#define TARN_FILTER_SQL_PARSER_H

#include "filter/advice.h"
#include "lexer.h"

/* From the loosest to the tightest. */
typedef enum {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARE,
    LEVEL_MATCH,   /* BETWEEN, IN, LIKE */
    LEVEL_COMPUTE, /* arithmetic and the like: all are opaque, so their order among themselves does not matter */
    LEVEL_SUFFIX,  /* casts, fields, subscripts */
} Precedence;

typedef struct {
    Arena *arena;
    FilterSyntax *filter;
    Error *error;
    FilterToken token; /* the next one */
    FilterToken previous;
    const char *consumed; /* the end of that */
    unsigned depth;
    size_t arrow_count; /* so far; an arrow in an argument may be a lambda */
} SqlParser;

/* ---- sql_cursor.c ---- */

void parser_advance(SqlParser *parser);
/* The token after the next. */
FilterToken parser_peek(const SqlParser *parser);
bool parser_accept(SqlParser *parser, const char *text);
bool parser_accept_among(SqlParser *parser, const char *list);
bool parser_accept_name(SqlParser *parser);
bool parser_expect(SqlParser *parser, const char *text);
/* Reports what was expected at the next token. Always false. */
bool parser_fail(SqlParser *parser, const char *expected);
/* Passes the bracket that closes one just consumed, without reading what lies between. */
bool parser_skip_group(SqlParser *parser, const char *closing);
/* Records that a parenthesis or a NOT opens here. */
void parser_note_nesting(SqlParser *parser);
bool parser_new(SqlParser *parser, SyntaxKind kind, Syntax **node);

/* ---- sql.c ---- */

/* An expression whose operators are all of `level` or tighter. */
bool sql_read_expression(SqlParser *parser, Precedence level, Syntax **node);
/* The same inside brackets or after a prefix, which counts towards FILTER_DEPTH_LIMIT. */
bool sql_read_nested(SqlParser *parser, Precedence level, Syntax **node);
/* The same as a part of something opaque. */
bool sql_skip_expression(SqlParser *parser, Precedence level);

/* ---- sql_operand.c ---- */

bool sql_read_operand(SqlParser *parser, Syntax **node);
/* A cast, a field or a subscript after `*node`, which begins at `start`. */
bool sql_read_suffix(SqlParser *parser, const char *start, Syntax **node);
bool sql_at_subquery(const SqlParser *parser);

/* ---- sql_type.c ---- */

/* Gives TYPE_UNKNOWN for a type that literals are not cast to here. */
bool sql_read_type(SqlParser *parser, Type *type);
/* Consumes a type only if a string follows it, as in DATE '2024-01-01'. */
bool sql_accept_type_prefix(SqlParser *parser, Type *type);

#endif
