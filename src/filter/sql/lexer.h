/* The tokens of DuckDB's SQL. */
#ifndef TARN_FILTER_SQL_LEXER_H
#define TARN_FILTER_SQL_LEXER_H

#include "tarn/base/buffer.h"

typedef enum {
    TOKEN_END,
    TOKEN_BROKEN,
    TOKEN_BARE_DATE, /* 2022-03-15, which SQL would subtract */
    /* From here on, the tokens are well-formed. */
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_SYMBOL,
} FilterTokenKind;

typedef struct {
    FilterTokenKind kind;
    Bytes text;          /* as written, quotes included */
    const char *problem; /* BROKEN: what is wrong */
} FilterToken;

/* The first token from `at` on, past blanks and comments. */
FilterToken token_read(const char *at, const char *end);
/* Passes a time such as 10:30:00+01, if one begins here. */
const char *token_skip_time(const char *at, const char *end);
/* Whether it is this symbol, or this word in any case. */
bool token_is(FilterToken token, const char *text);
/* The same for a list that single blanks separate. */
bool token_is_among(FilterToken token, const char *list);
/* The name that a word or a quoted name stands for. */
const char *token_name(Arena *arena, FilterToken token);
/* Adds a string's contents. False for an escape that Tarn does not read. */
bool token_add_string(Buffer *out, FilterToken token, bool has_escapes);

#endif
