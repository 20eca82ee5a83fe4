/* A tokenizer for SQL of any dialect, and the checks that need no more than tokens. */
#include "tarn/lake/commit/sql_text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "tarn/base/text.h"
#include "tarn/lake/names.h"

#define BRACKET_DEPTH_LIMIT 200
#define SQL_SIZE_LIMIT MEBIBYTE
#define QUOTED(text) #text
#define TEXT_OF(number) QUOTED(number)

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_SYMBOL,
    TOKEN_UNCLOSED, /* a quote or a comment */
} SqlTokenKind;

typedef struct {
    SqlTokenKind kind;
    const char *begin, *end;
} SqlToken;

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (unsigned char)character >= 0x80;
}

/* Each of these takes the start of what it skips, and returns its end, or NULL if it has none. */

static const char *skip_comment(const char *at)
{
    int depth = 0;

    do {
        int step = text_starts_with(at, "/*") ? 1 : text_starts_with(at, "*/") ? -1 : 0;

        if (*at == '\0')
            return NULL;
        depth += step;
        at += step == 0 ? 1 : 2;
    } while (depth > 0);
    return at;
}

static const char *skip_blanks(const char *at)
{
    while (at != NULL) {
        if (isspace((unsigned char)*at))
            at++;
        else if (text_starts_with(at, "--"))
            at += strcspn(at, "\r\n");
        else if (text_starts_with(at, "/*"))
            at = skip_comment(at);
        else
            break;
    }
    return at;
}

static const char *skip_quoted(const char *at, bool has_escapes)
{
    for (char quote = *at++; *at != '\0'; at++) {
        if ((has_escapes && *at == '\\' && at[1] != '\0') || (*at == quote && at[1] == quote))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return NULL;
}

/* The length of the $tag$ at `at`, or zero. */
static size_t dollar_quote_size(const char *at)
{
    size_t size = 1;

    if (*at != '$' || isdigit((unsigned char)at[1]))
        return 0;
    while (is_word_character(at[size]))
        size++;
    return at[size] == '$' ? size + 1 : 0;
}

static const char *skip_dollar_quoted(const char *at)
{
    size_t size = dollar_quote_size(at);

    for (const char *close = strchr(at + size, '$'); close != NULL; close = strchr(close + 1, '$')) {
        if (strncmp(close, at, size) == 0)
            return close + size;
    }
    return NULL;
}

static SqlToken next_token(const char *text)
{
    const char *at = skip_blanks(text);

    if (at == NULL || *at == '\0')
        return (SqlToken){at == NULL ? TOKEN_UNCLOSED : TOKEN_END, text, text};
    SqlToken token = {TOKEN_STRING, at, at + 1};
    bool has_escapes = tolower((unsigned char)*at) == 'e' && at[1] == '\'';

    if (*at == '\'' || has_escapes) {
        token.end = skip_quoted(at + has_escapes, has_escapes);
    } else if (dollar_quote_size(at) > 0) {
        token.end = skip_dollar_quoted(at);
    } else if (*at == '"') {
        token = (SqlToken){TOKEN_QUOTED_NAME, at, skip_quoted(at, false)};
    } else if (is_word_character(*at)) {
        token.kind = TOKEN_WORD;
        while (is_word_character(*token.end) || *token.end == '$')
            token.end++;
    } else {
        token.kind = TOKEN_SYMBOL;
    }
    return token.end == NULL ? (SqlToken){TOKEN_UNCLOSED, at, at} : token;
}

static bool is_symbol(SqlToken token, const char *symbols)
{
    return token.kind == TOKEN_SYMBOL && strchr(symbols, *token.begin) != NULL;
}

/* `words` are separated by spaces. */
static bool is_word(SqlToken token, const char *words)
{
    size_t size = (size_t)(token.end - token.begin);

    for (const char *word = words; token.kind == TOKEN_WORD && *word != '\0'; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");

        if (length == size && strncasecmp(word, token.begin, size) == 0)
            return true;
        word += length;
    }
    return false;
}

typedef struct {
    SqlKind kind;
    char closers[BRACKET_DEPTH_LIMIT];
    size_t depth;
    SqlToken last, before_last;
} SqlCheck;

static const char *check_start(SqlKind kind, SqlToken first)
{
    if (first.kind == TOKEN_END || is_symbol(first, ";"))
        return "it is empty";
    if (kind == SQL_EXPRESSION)
        return is_word(first, "select with from create") ? "a subquery in an expression needs parentheses" : NULL;
    return first.kind == TOKEN_UNCLOSED || is_symbol(first, "(") ||
                   is_word(first, "select with from values table pivot unpivot describe show summarize")
               ? NULL
               : "it is not a query, such as SELECT ...";
}

/* Whether an expression, or a part in brackets, can end here. After a dot or AS, a keyword is a name. */
static const char *check_end(const SqlCheck *check, bool in_brackets)
{
    bool is_name = is_symbol(check->before_last, ".") || is_word(check->before_last, "as");
    bool is_number = check->before_last.kind == TOKEN_WORD && isdigit((unsigned char)*check->before_last.begin);

    if (is_symbol(check->last, "+-/%<>=|&^") || (is_symbol(check->last, ".") && !is_number) ||
        (!in_brackets && is_symbol(check->last, check->kind == SQL_EXPRESSION ? ":*" : ":")) ||
        (!is_name && is_word(check->last, "select from where and or not as on in case when then else union having")))
        return "it breaks off after an operator or a keyword";
    return NULL;
}

static const char *check_token(SqlCheck *check, SqlToken token)
{
    if (token.kind == TOKEN_UNCLOSED)
        return "a quote or a comment is not closed";
    if (token.kind == TOKEN_QUOTED_NAME && token.end - token.begin == 2)
        return "a quoted name is empty";
    if (is_symbol(token, "([{")) {
        if (check->depth == BRACKET_DEPTH_LIMIT)
            return "its brackets are nested deeper than the limit of " TEXT_OF(BRACKET_DEPTH_LIMIT);
        check->closers[check->depth++] = strchr("()[]{}", *token.begin)[1];
    } else if (is_symbol(token, ")]}")) {
        if (check->depth == 0 || check->closers[--check->depth] != *token.begin)
            return "its brackets do not match";
        /* A slice may end in a minus: list[:-:-1]. */
        return *token.begin == ')' ? check_end(check, true) : NULL;
    } else if (check->kind == SQL_EXPRESSION && check->depth == 0 && is_symbol(token, ",")) {
        return "it has several expressions";
    }
    return NULL;
}

static const char *find_problem(const char *text, SqlCheck *check)
{
    SqlToken token = next_token(text);
    const char *problem = check_start(check->kind, token);

    for (; problem == NULL && token.kind != TOKEN_END && !is_symbol(token, ";"); token = next_token(token.end)) {
        problem = check_token(check, token);
        check->before_last = check->last;
        check->last = token;
    }
    if (problem != NULL)
        return problem;
    while (is_symbol(token, ";"))
        token = next_token(token.end);
    if (token.kind != TOKEN_END)
        return "it has several statements";
    return check->depth > 0 ? "a bracket is not closed" : check_end(check, false);
}

bool sql_check(Arena *arena, const char *text, SqlKind kind, const char **clean, Error *error)
{
    SqlCheck check = {.kind = kind};

    if (strlen(text) > SQL_SIZE_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the SQL is longer than the limit of %zu bytes", SQL_SIZE_LIMIT);
    const char *problem = find_problem(text, &check);

    if (problem != NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "the SQL is not valid: %s", problem);
    *clean = next_token(check.last.end).kind == TOKEN_END
                 ? text
                 : arena_copy_bytes(arena, (Bytes){text, (size_t)(check.last.end - text)});
    return true;
}

static bool names_column(Arena *arena, SqlToken before, SqlToken token, const char *name)
{
    TextList parts;
    Error ignored;

    /* Not a type, a field or a function of the same name. */
    if ((token.kind != TOKEN_WORD && token.kind != TOKEN_QUOTED_NAME) || isdigit((unsigned char)*token.begin) ||
        is_word(before, "as") || is_symbol(before, ".") || (is_symbol(before, ":") && before.begin[-1] == ':') ||
        is_symbol(next_token(token.end), "("))
        return false;
    return name_split(arena, arena_copy_bytes(arena, (Bytes){token.begin, (size_t)(token.end - token.begin)}), &parts,
                      &ignored) &&
           text_same_name(parts.items[0], name);
}

const char *sql_rename_column(Arena *arena, const char *expression, const char *from, const char *to)
{
    /* The blank in front lets any token look at the character before it. */
    const char *text = arena_printf(arena, " %s", expression) + 1;
    const char *copied = text;
    SqlToken before = {0};
    Buffer out = {0};

    for (SqlToken token = next_token(text); token.end > token.begin; before = token, token = next_token(token.end)) {
        if (!names_column(arena, before, token, from))
            continue;
        buffer_add(&out, copied, (size_t)(token.begin - copied));
        buffer_add_text(&out, name_as_expression(arena, to));
        copied = token.end;
    }
    if (copied == text)
        return NULL;
    buffer_add_text(&out, copied);
    return buffer_finish(&out, arena);
}
