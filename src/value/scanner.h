/* A cursor over text, for the parsers of values and types. */
#ifndef TARN_VALUE_SCANNER_H
#define TARN_VALUE_SCANNER_H

#include <string.h>
#include <strings.h>

#include "tarn/value.h"

/* Why text is not a value, as a constant phrase; NULL if it is one. Failing this way costs nothing on a cold load. */
typedef const char *ParseProblem;

#define PROBLEM_RANGE "it is out of range"

typedef struct {
    const char *at, *end;
} Scanner;

static inline bool char_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline bool char_is_letter(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

static inline bool char_is_blank(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static inline bool char_is_one_of(char character, const char *set)
{
    return character != '\0' && strchr(set, character) != NULL;
}

static inline bool scan_done(const Scanner *scanner)
{
    return scanner->at == scanner->end;
}

/* NUL at the end. */
static inline char scan_peek(const Scanner *scanner)
{
    return (char)(scan_done(scanner) ? '\0' : *scanner->at);
}

static inline void scan_blanks(Scanner *scanner)
{
    while (char_is_blank(scan_peek(scanner)))
        scanner->at++;
}

/* Scans `text` without the blanks around it. */
static inline Scanner scan_start(Bytes text)
{
    while (text.size > 0 && char_is_blank(text.data[text.size - 1]))
        text.size--;
    const char *data = text.data == NULL ? "" : text.data;
    Scanner scanner = {data, text.data == NULL ? data : data + text.size};

    scan_blanks(&scanner);
    return scanner;
}

static inline Bytes scan_rest(const Scanner *scanner)
{
    return (Bytes){scanner->at, (size_t)(scanner->end - scanner->at)};
}

static inline bool scan_char(Scanner *scanner, char wanted)
{
    if (scan_done(scanner) || *scanner->at != wanted)
        return false;
    scanner->at++;
    return true;
}

/* Takes a character after any blanks. */
static inline bool scan_symbol(Scanner *scanner, char wanted)
{
    scan_blanks(scanner);
    return scan_char(scanner, wanted);
}

/* Takes `word` in any case. */
static inline bool scan_word(Scanner *scanner, const char *word)
{
    size_t size = strlen(word);

    if (scan_rest(scanner).size < size || strncasecmp(scanner->at, word, size) != 0)
        return false;
    scanner->at += size;
    return true;
}

/* Takes an optional sign, and says whether it was a minus. */
static inline bool scan_minus(Scanner *scanner)
{
    return !scan_char(scanner, '+') && scan_char(scanner, '-');
}

/* Takes up to `limit` digits, at most 18, and returns how many. */
static inline int scan_digits(Scanner *scanner, int limit, int64_t *number)
{
    int count = 0;
    int64_t sum = 0;

    for (; count < limit && char_is_digit(scan_peek(scanner)); count++)
        sum = sum * 10 + (*scanner->at++ - '0');
    *number = sum;
    return count;
}

static inline bool bytes_are_word(Bytes text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

/* Takes the rest of a string whose opening `quote` is taken, and in which that character is doubled. */
bool scan_quoted(Scanner *scanner, char quote, Buffer *out);

#endif
