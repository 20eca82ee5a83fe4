/* Checks JSON text without building it: a parser would need many times its size, and refuses large numbers. */
#include "scalar.h"

#include <ctype.h>
#include <stdlib.h>

#define JSON_DEPTH_LIMIT 2048

static void skip_space(Scanner *scanner)
{
    while (char_is_one_of(scan_peek(scanner), " \t\r\n"))
        scanner->at++;
}

static bool take_symbol(Scanner *scanner, char symbol)
{
    skip_space(scanner);
    return scan_char(scanner, symbol);
}

static bool take_exactly(Scanner *scanner, const char *word)
{
    size_t size = strlen(word);

    if (scan_rest(scanner).size < size || memcmp(scanner->at, word, size) != 0)
        return false;
    scanner->at += size;
    return true;
}

static bool take_digits(Scanner *scanner)
{
    const char *start = scanner->at;

    while (char_is_digit(scan_peek(scanner)))
        scanner->at++;
    return scanner->at > start;
}

static bool take_number(Scanner *scanner)
{
    scan_char(scanner, '-');
    if ((!scan_char(scanner, '0') && !take_digits(scanner)) || (scan_char(scanner, '.') && !take_digits(scanner)))
        return false;
    if (!scan_word(scanner, "e"))
        return true;
    scan_minus(scanner);
    return take_digits(scanner);
}

/* Takes uXXXX and returns its value, or -1. */
static long take_code_unit(Scanner *scanner)
{
    char digits[5] = "";

    if (!scan_char(scanner, 'u'))
        return -1;
    for (size_t i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)scan_peek(scanner)))
            return -1;
        digits[i] = *scanner->at++;
    }
    return strtol(digits, NULL, 16);
}

static bool take_escape(Scanner *scanner)
{
    if (char_is_one_of(scan_peek(scanner), "\"\\/bfnrt")) {
        scanner->at++;
        return true;
    }
    long unit = take_code_unit(scanner);

    if (unit < 0xD800 || unit > 0xDFFF)
        return unit >= 0;
    long second = unit < 0xDC00 && scan_char(scanner, '\\') ? take_code_unit(scanner) : -1;

    return second >= 0xDC00 && second <= 0xDFFF;
}

static bool take_rest_of_string(Scanner *scanner)
{
    while (!scan_char(scanner, '"')) {
        if ((unsigned char)scan_peek(scanner) < ' ')
            return false;
        if (*scanner->at++ == '\\' && !take_escape(scanner))
            return false;
    }
    return true;
}

static bool take_value(Scanner *scanner, int depth)
{
    if (take_symbol(scanner, '"'))
        return take_rest_of_string(scanner);
    bool is_object = scan_char(scanner, '{');
    char closer = is_object ? '}' : ']';

    if (!is_object && !scan_char(scanner, '['))
        return take_exactly(scanner, "null") || take_exactly(scanner, "true") || take_exactly(scanner, "false") ||
               take_number(scanner);
    if (take_symbol(scanner, closer))
        return true;
    do {
        if (is_object && !(take_symbol(scanner, '"') && take_rest_of_string(scanner) && take_symbol(scanner, ':')))
            return false;
        if (depth == JSON_DEPTH_LIMIT || !take_value(scanner, depth + 1))
            return false;
    } while (take_symbol(scanner, ','));
    return take_symbol(scanner, closer);
}

bool syntax_scan_json(Scanner *scanner)
{
    return take_value(scanner, 0);
}

bool syntax_is_json(Bytes text)
{
    Scanner scanner = {text.data, text.data + text.size};

    if (!syntax_scan_json(&scanner))
        return false;
    skip_space(&scanner);
    return scan_done(&scanner);
}
