/* Scanning JSON text into nodes. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "tarn/base/text.h"
#include "tarn/json/node.h"

#define DEPTH_LIMIT 512
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static bool refuse(JsonScanner *scanner, const char *problem)
{
    scanner->problem = scanner->at == scanner->end ? "it ends too early" : problem;
    return false;
}

static void *allocate(JsonScanner *scanner, size_t size)
{
    void *memory = arena_try_alloc(scanner->arena, size, scanner->memory_limit);

    if (memory == NULL) {
        scanner->is_too_large = true;
        scanner->problem = "it needs too much memory";
    }
    return memory;
}

void json_skip_blanks(JsonScanner *scanner)
{
    const char *at = scanner->at;

    while (at < scanner->end && *at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    scanner->at = at;
}

static inline bool take_char(JsonScanner *scanner, char wanted)
{
    if (scanner->at == scanner->end || *scanner->at != wanted)
        return false;
    scanner->at++;
    return true;
}

static inline bool take_symbol(JsonScanner *scanner, char symbol)
{
    if (take_char(scanner, symbol))
        return true;
    json_skip_blanks(scanner);
    return take_char(scanner, symbol);
}

/* ---- Strings ---- */

/* Finds the next quote, backslash, control character or byte beyond ASCII. */
static inline const char *skip_plain(const char *at, const char *end)
{
    for (; end - at >= (ptrdiff_t)sizeof(uint64_t); at += sizeof(uint64_t)) {
        uint64_t word;

        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        /* A subtraction borrows only past a byte that is found itself, so the lowest mark is always right. */
        uint64_t marks = (((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) | ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1)) |
                          (word - EACH_BYTE(' ')) | word) &
                         EACH_BYTE(0x80);

        if (marks != 0)
            return at + __builtin_ctzll(marks) / 8;
    }
    while (at < end && (signed char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* Takes uXXXX and returns its value, or -1. */
static long take_code_unit(JsonScanner *scanner)
{
    char digits[5] = "";

    if (!take_char(scanner, 'u') || scanner->end - scanner->at < 4)
        return -1;
    memcpy(digits, scanner->at, 4);
    scanner->at += 4;
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

static long take_code_point(JsonScanner *scanner)
{
    long first = take_code_unit(scanner);

    if (first < 0xD800 || first > 0xDFFF)
        return first;
    long second = first < 0xDC00 && take_char(scanner, '\\') ? take_code_unit(scanner) : -1;

    return second >= 0xDC00 && second <= 0xDFFF ? 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00) : -1;
}

static char *put_utf8(char *out, long code)
{
    static const unsigned char LEADS[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *out++ = (char)(LEADS[more] | code >> (6 * more));
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> (6 * more) & 0x3F));
    return out;
}

static bool unescape(JsonScanner *scanner, Bytes *text)
{
    static const char ESCAPES[] = "\"\\/bfnrt";
    JsonScanner inside = {.at = text->data, .end = text->data + text->size};
    char *start = allocate(scanner, text->size);
    char *out = start;

    if (start == NULL)
        return false;
    while (inside.at < inside.end) {
        const char *next = inside.at++;

        if (*next != '\\') {
            *out++ = *next;
            continue;
        }
        const char *simple = memchr(ESCAPES, *inside.at, sizeof ESCAPES - 1);
        long code = simple != NULL ? "\"\\/\b\f\n\r\t"[simple - ESCAPES] : take_code_point(&inside);

        if (code < 0) {
            scanner->at = next;
            return refuse(scanner, "a backslash begins no valid escape, or half of a character");
        }
        inside.at += simple != NULL;
        out = put_utf8(out, code);
    }
    *text = (Bytes){start, (size_t)(out - start)};
    return true;
}

/* Goes on from the first byte of a string that is not plain. */
static bool take_unusual_string(JsonScanner *scanner, const char *start, Bytes *text)
{
    bool has_escape = false;

    while (scanner->at < scanner->end && *scanner->at != '"') {
        if ((unsigned char)*scanner->at < ' ')
            return refuse(scanner, "a string holds a control character, or is not closed");
        bool is_escape = *scanner->at++ == '\\';

        has_escape |= is_escape;
        scanner->at = skip_plain(scanner->at + (is_escape && scanner->at < scanner->end), scanner->end);
    }
    *text = (Bytes){start, (size_t)(scanner->at - start)};
    if (!take_char(scanner, '"'))
        return refuse(scanner, "a string is not closed");
    if (!text_is_utf8(*text)) {
        scanner->at = start;
        return refuse(scanner, "a string is not UTF-8");
    }
    return !has_escape || unescape(scanner, text);
}

/* Its opening quote has been taken. */
static inline bool take_string(JsonScanner *scanner, Bytes *text)
{
    const char *start = scanner->at;

    scanner->at = skip_plain(start, scanner->end);
    *text = (Bytes){start, (size_t)(scanner->at - start)};
    return take_char(scanner, '"') || take_unusual_string(scanner, start, text);
}

/* ---- Values ---- */

static inline bool take_digits(JsonScanner *scanner)
{
    const char *start = scanner->at;
    const char *at = start;

    while (at < scanner->end && *at >= '0' && *at <= '9')
        at++;
    scanner->at = at;
    return at > start;
}

static bool take_word(JsonScanner *scanner, JsonKind *kind)
{
    static const struct {
        const char *word;
        JsonKind kind;
    } WORDS[] = {{"null", NODE_NULL}, {"true", NODE_BOOLEAN},  {"false", NODE_BOOLEAN},
                 {"NaN", NODE_REAL},  {"Infinity", NODE_REAL}, {"-Infinity", NODE_REAL}};

    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        size_t size = strlen(WORDS[i].word);

        if ((size_t)(scanner->end - scanner->at) >= size && memcmp(scanner->at, WORDS[i].word, size) == 0) {
            scanner->at += size;
            *kind = WORDS[i].kind;
            return true;
        }
    }
    return refuse(scanner, "expected a value");
}

static bool take_number_or_word(JsonScanner *scanner, JsonKind *kind)
{
    const char *start = scanner->at;

    (void)take_char(scanner, '-');
    if (!take_char(scanner, '0') && !take_digits(scanner)) {
        scanner->at = start;
        return take_word(scanner, kind);
    }
    *kind = NODE_INTEGER;
    if (take_char(scanner, '.')) {
        *kind = NODE_REAL;
        if (!take_digits(scanner))
            return refuse(scanner, "expected a digit");
    }
    if (!take_char(scanner, 'e') && !take_char(scanner, 'E'))
        return true;
    *kind = NODE_REAL;
    if (!take_char(scanner, '-'))
        (void)take_char(scanner, '+');
    return take_digits(scanner) || refuse(scanner, "expected a digit");
}

static bool take_key(JsonScanner *scanner, Bytes *key)
{
    if (!take_symbol(scanner, '"'))
        return refuse(scanner, "expected a name in double quotes");
    const char *start = scanner->at;

    if (!take_string(scanner, key))
        return false;
    if (key->data != start && memchr(key->data, '\0', key->size) != NULL)
        return refuse(scanner, "a name holds a NUL character");
    return take_symbol(scanner, ':') || refuse(scanner, "expected a colon");
}

static bool take_children(JsonScanner *scanner, JsonNode *node, int depth);

static inline bool take_value(JsonScanner *scanner, JsonNode *node, int depth)
{
    if (take_symbol(scanner, '"')) {
        node->kind = NODE_STRING;
        return take_string(scanner, &node->text);
    }
    const char *start = scanner->at;

    if (take_char(scanner, '{') || take_char(scanner, '[')) {
        node->kind = *start == '{' ? NODE_OBJECT : NODE_ARRAY;
        return depth < DEPTH_LIMIT ? take_children(scanner, node, depth + 1) : refuse(scanner, "it is nested too deep");
    }
    bool taken = take_number_or_word(scanner, &node->kind);

    node->text = (Bytes){start, (size_t)(scanner->at - start)};
    return taken;
}

static bool take_children(JsonScanner *scanner, JsonNode *node, int depth)
{
    bool is_object = node->kind == NODE_OBJECT;
    char closer = is_object ? '}' : ']';
    JsonNode **tail = &node->first;

    if (take_symbol(scanner, closer))
        return true;
    do {
        JsonNode *child = allocate(scanner, sizeof(JsonNode));

        if (child == NULL)
            return false;
        *child = (JsonNode){0};
        if ((is_object && !take_key(scanner, &child->key)) || !take_value(scanner, child, depth))
            return false;
        *tail = child;
        tail = &child->next;
        node->count++;
    } while (take_symbol(scanner, ','));
    return take_char(scanner, closer) || refuse(scanner, is_object ? "expected a comma or }" : "expected a comma or ]");
}

bool json_scan(JsonScanner *scanner, JsonNode *node)
{
    *node = (JsonNode){0};
    scanner->is_too_large = false;
    return take_value(scanner, node, 0);
}

const char *json_describe_kind(JsonKind kind)
{
    static const char *const NAMES[] = {
        [NODE_NULL] = "null",          [NODE_BOOLEAN] = "a boolean",
        [NODE_INTEGER] = "an integer", [NODE_REAL] = "a decimal number",
        [NODE_STRING] = "a string",    [NODE_ARRAY] = "an array",
        [NODE_OBJECT] = "an object",
    };

    return NAMES[kind];
}
