#include "lexer.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Longest first. */
static const char *const SYMBOLS[] = {
    "!~~*", "!~~", "!~*", "~~*", "~~~", "->>", "<->", "<=>", "<<=", ">>=", "!~", "~~", "~*", "->",
    "<=",   ">=",  "<>",  "!=",  "==",  "||",  "&&",  "::",  ":=",  "=>",  "//", "**", "<<", ">>",
    "^@",   "@>",  "<@",  "(",   ")",   "[",   "]",   "{",   "}",   ",",   ".",  ";",  ":",  "+",
    "-",    "*",   "/",   "%",   "^",   "&",   "|",   "~",   "!",   "@",   "=",  "<",  ">",
};

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    size_t size = strlen(prefix);

    return (size_t)(end - at) >= size && memcmp(at, prefix, size) == 0;
}

static bool digit_at(const char *at, const char *end)
{
    return at < end && isdigit((unsigned char)*at);
}

/* Text pasted from a page may hold Unicode spaces, which DuckDB takes as blanks. */
static size_t blank_size(const char *at, const char *end)
{
    static const char *const SPACES[] = {"\xC2\xA0",     "\xE2\x80\xAF", "\xE2\x81\x9F",
                                         "\xE2\x81\xA0", "\xE3\x80\x80", "\xEF\xBB\xBF"};

    if ((unsigned char)*at < 0x80)
        return isspace((unsigned char)*at) ? 1 : 0;
    if (starts_with(at, end, "\xE2\x80") && end - at > 2 && (unsigned char)at[2] <= 0x8F)
        return 3;
    for (size_t i = 0; i < COUNT_OF(SPACES); i++) {
        if (starts_with(at, end, SPACES[i]))
            return strlen(SPACES[i]);
    }
    return 0;
}

/* Block comments nest. NULL if this one does not end. */
static const char *skip_block_comment(const char *at, const char *end)
{
    size_t depth = 0;

    while (at < end) {
        if (starts_with(at, end, "/*")) {
            depth++;
            at += 2;
        } else if (starts_with(at, end, "*/")) {
            at += 2;
            if (--depth == 0)
                return at;
        } else {
            at++;
        }
    }
    return NULL;
}

/* Stops at a comment that does not end. */
static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end) {
        const char *next = at + blank_size(at, end);

        if (starts_with(at, end, "--")) {
            while (next < end && *next != '\n' && *next != '\r')
                next++;
        } else if (starts_with(at, end, "/*")) {
            next = skip_block_comment(at, end);
        }
        if (next == NULL || next == at)
            break;
        at = next;
    }
    return at;
}

static FilterToken token_of(FilterTokenKind kind, const char *start, const char *end)
{
    return (FilterToken){kind, {start, (size_t)(end - start)}, NULL};
}

static FilterToken broken(const char *start, const char *end, const char *problem)
{
    return (FilterToken){TOKEN_BROKEN, {start, (size_t)(end - start)}, problem};
}

static bool name_char_at(const char *at, const char *end)
{
    return at < end &&
           (isalnum((unsigned char)*at) || *at == '_' || ((unsigned char)*at >= 0x80 && blank_size(at, end) == 0));
}

static const char *skip_digits(const char *at, const char *end)
{
    while (digit_at(at, end))
        at += at + 1 < end && at[1] == '_' && digit_at(at + 2, end) ? 2 : 1;
    return at;
}

/* Reads a number of up to `most` digits, or gives -1. */
static int read_date_part(const char **at, const char *end, int most)
{
    int value = 0;
    int count = 0;

    for (; digit_at(*at, end) && count <= most; count++)
        value = 10 * value + (*(*at)++ - '0');
    return count > 0 && count <= most ? value : -1;
}

/* Three numbers with one separator and no blanks: a year of these centuries at either end, a day and a month. */
static const char *skip_bare_date(const char *at, const char *end)
{
    int parts[3];
    char separator = '\0';

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = read_date_part(&at, end, 4);
        if (i == 0 && at < end && (*at == '-' || *at == '/' || *at == '.'))
            separator = *at;
        if (parts[i] < 1 || (i < 2 && (separator == '\0' || at == end || *at++ != separator)))
            return NULL;
    }
    int year = MAX_OF(parts[0], parts[2]);
    int other = MIN_OF(parts[0], parts[2]);

    return year >= 1900 && year < 2100 && MAX_OF(other, parts[1]) <= 31 && MIN_OF(other, parts[1]) <= 12 ? at : NULL;
}

const char *token_skip_time(const char *at, const char *end)
{
    const char *next = at;

    if (read_date_part(&next, end, 2) < 0 || !starts_with(next, end, ":") || !digit_at(next + 1, end))
        return at;
    while (next < end && *next != '\0' && strchr("0123456789:.+-Z", *next) != NULL)
        next++;
    return next;
}

static FilterToken read_bare_date(const char *start, const char *at, const char *end)
{
    if (starts_with(at, end, "T") || starts_with(at, end, " ")) {
        const char *after_time = token_skip_time(at + 1, end);

        at = after_time == at + 1 ? at : after_time;
    }
    return token_of(TOKEN_BARE_DATE, start, at);
}

static FilterToken read_number(const char *start, const char *end)
{
    const char *at = skip_bare_date(start, end);

    if (at != NULL)
        return read_bare_date(start, at, end);
    at = skip_digits(start, end);
    if (at < end && *at == '.')
        at = skip_digits(at + 1, end);
    if (at < end && (*at == 'e' || *at == 'E')) {
        const char *exponent = at + 1 < end && (at[1] == '+' || at[1] == '-') ? at + 2 : at + 1;

        if (digit_at(exponent, end))
            at = skip_digits(exponent, end);
    }
    return token_of(TOKEN_NUMBER, start, at);
}

/* `quote` is the opening one, which a letter at `start` may precede. */
static FilterToken read_quoted(const char *start, const char *quote, const char *end)
{
    bool has_escapes = *start == 'e' || *start == 'E';

    for (const char *at = quote + 1; at < end; at++) {
        if (at + 1 < end && ((*at == *quote && at[1] == *quote) || (has_escapes && *at == '\\')))
            at++;
        else if (*at == *quote && *quote == '\'')
            return token_of(TOKEN_STRING, start, at + 1);
        else if (*at == *quote)
            return at == quote + 1 ? broken(start, end, "a quoted name is empty")
                                   : token_of(TOKEN_QUOTED_NAME, start, at + 1);
        else if (*at == '\0' && *quote == '"')
            return broken(start, end, "a name holds a NUL character");
    }
    return broken(start, end, *quote == '"' ? "a quoted name is not closed" : "a string is not closed");
}

/* $$text$$ or $tag$text$tag$ */
static FilterToken read_dollar_string(const char *start, const char *end)
{
    const char *at = start + 1;

    while (name_char_at(at, end))
        at++;
    if (at == end || *at != '$')
        return broken(start, end, "a filter takes no parameters");
    size_t tag_size = (size_t)(++at - start);
    const char *closing = memmem(at, (size_t)(end - at), start, tag_size);

    if (closing == NULL)
        return broken(start, end, "a string is not closed");
    return token_of(TOKEN_STRING, start, closing + tag_size);
}

static FilterToken read_symbol(const char *start, const char *end)
{
    if (starts_with(start, end, "/*"))
        return broken(start, end, "a comment is not closed");
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++) {
        if (*start == SYMBOLS[i][0] && starts_with(start, end, SYMBOLS[i]))
            return token_of(TOKEN_SYMBOL, start, start + strlen(SYMBOLS[i]));
    }
    if (*start == '`')
        return broken(start, end, "names take double quotes, not backticks");
    return broken(start, end, *start == '?' ? "a filter takes no parameters" : "unexpected character");
}

FilterToken token_read(const char *at, const char *end)
{
    const char *start = skip_blanks(at, end);

    if (start == end)
        return token_of(TOKEN_END, end, end);
    if (digit_at(start, end) || (*start == '.' && digit_at(start + 1, end)))
        return read_number(start, end);
    if (*start == '\'' || *start == '"')
        return read_quoted(start, start, end);
    if (*start == '$')
        return read_dollar_string(start, end);
    if (!name_char_at(start, end))
        return read_symbol(start, end);
    if (starts_with(start + 1, end, "'") && strchr("bBeEnNxX", *start) != NULL)
        return read_quoted(start, start + 1, end);
    for (at = start; name_char_at(at, end) || starts_with(at, end, "$");)
        at++;
    return token_of(TOKEN_WORD, start, at);
}

static bool token_spells(FilterToken token, const char *text, size_t size)
{
    return (token.kind == TOKEN_WORD || token.kind == TOKEN_SYMBOL) && token.text.size == size &&
           strncasecmp(token.text.data, text, size) == 0;
}

bool token_is(FilterToken token, const char *text)
{
    return token_spells(token, text, strlen(text));
}

bool token_is_among(FilterToken token, const char *list)
{
    while (*list != '\0') {
        size_t size = strcspn(list, " ");

        if (token_spells(token, list, size))
            return true;
        list += list[size] == ' ' ? size + 1 : size;
    }
    return false;
}

const char *token_name(Arena *arena, FilterToken token)
{
    if (token.kind == TOKEN_WORD)
        return arena_copy_bytes(arena, token.text);
    char *name = arena_alloc(arena, token.text.size);

    for (size_t from = 1, to = 0; from + 1 < token.text.size; from += token.text.data[from] == '"' ? 2 : 1)
        name[to++] = token.text.data[from];
    return name;
}

bool token_add_string(Buffer *out, FilterToken token, bool has_escapes)
{
    static const char ESCAPED[] = "bfnrt\\'";
    static const char MEANT[] = "\b\f\n\r\t\\'";
    const char *at = token.text.data;
    const char *last = at + token.text.size - 1;

    if (*at == '$') {
        size_t tag_size = (size_t)((const char *)memchr(at + 1, '$', token.text.size - 1) - at) + 1;

        buffer_add(out, at + tag_size, token.text.size - 2 * tag_size);
        return true;
    }
    /* Bit and hexadecimal strings mean different things in different versions of DuckDB. */
    if (strchr("bBxX", *at) != NULL)
        return false;
    for (at += *at == '\'' ? 1 : 2; at < last; at++) {
        if (has_escapes && *at == '\\') {
            const char *escape = memchr(ESCAPED, *++at, sizeof ESCAPED - 1);

            if (escape == NULL)
                return false;
            buffer_add_char(out, MEANT[escape - ESCAPED]);
        } else {
            buffer_add_char(out, *at);
            at += *at == '\'';
        }
    }
    return true;
}
