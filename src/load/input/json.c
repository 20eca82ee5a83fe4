/* Cutting JSON into its rows: the lines of NDJSON, the items of an array, or objects that follow one another. */
#include <ctype.h>
#include <string.h>

#include "formats.h"
#include "load/sql/script.h"
#include "tarn/base/text.h"

/* DuckDB keeps an integer of this many characters exactly. */
#define EXACT_INTEGER_SIZE 18

typedef struct {
    FILE *file;
    int64_t line;
    int next; /* the character that has been read but not taken */
    Buffer text;
} JsonSplitter;

static void advance(JsonSplitter *splitter)
{
    splitter->line += splitter->next == '\n';
    splitter->next = getc_unlocked(splitter->file);
}

static void take(JsonSplitter *splitter)
{
    buffer_add_char(&splitter->text, (char)splitter->next);
    advance(splitter);
}

static bool has_more(const JsonSplitter *splitter)
{
    return splitter->next != EOF && splitter->text.size <= ROW_SIZE_LIMIT;
}

static void skip_blanks(JsonSplitter *splitter)
{
    while (isspace(splitter->next))
        advance(splitter);
}

/* False unless it ends on its line. */
static bool take_string(JsonSplitter *splitter)
{
    take(splitter);
    for (bool is_escaped = false; has_more(splitter) && splitter->next != '\n';) {
        int character = splitter->next;

        take(splitter);
        if (character == '"' && !is_escaped)
            return true;
        is_escaped = character == '\\' && !is_escaped;
    }
    return false;
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

static bool is_number(const char *text)
{
    text += *text == '-';
    if (count_digits(text) == 0 || (text[0] == '0' && count_digits(text) > 1))
        return false;
    text += count_digits(text);
    if (*text == '.' && count_digits(text + 1) > 0)
        text += 1 + count_digits(text + 1);
    if (*text != 'e' && *text != 'E')
        return *text == '\0';
    text += text[1] == '+' || text[1] == '-' ? 2 : 1;
    return count_digits(text) > 0 && text[count_digits(text)] == '\0';
}

/* DuckDB would make a double of it, and so lose digits. It becomes a string with a mark. */
static void take_number(JsonSplitter *splitter)
{
    static const char OPENING[] = "\"" NUMBER_MARK;
    Buffer *text = &splitter->text;
    size_t start = text->size;

    while (has_more(splitter) &&
           (isalnum(splitter->next) || splitter->next == '.' || splitter->next == '-' || splitter->next == '+'))
        take(splitter);
    const char *number = buffer_text(text) + start;
    size_t size = text->size - start;

    if (!is_number(number) || (size <= EXACT_INTEGER_SIZE && strpbrk(number, ".eE") == NULL))
        return;
    (void)buffer_reserve(text, sizeof OPENING);
    memmove(text->data + start + strlen(OPENING), text->data + start, size);
    memcpy(text->data + start, OPENING, sizeof OPENING - 1);
    text->size += strlen(OPENING);
    buffer_add_char(text, '"');
}

/* Takes one value, or with `by_line` the rest of the line. False if its quotes and brackets do not pair. */
static bool take_row(JsonSplitter *splitter, bool by_line)
{
    int64_t depth = 0;
    bool is_paired = true;

    splitter->text.size = 0;
    while (has_more(splitter) && (by_line ? splitter->next != '\n' : is_paired)) {
        int character = splitter->next;

        if (!by_line && depth == 0 && (character == ',' || character == ']' || isspace(character)))
            break;
        depth += (character == '{' || character == '[') - (character == '}' || character == ']');
        if (character == '"')
            is_paired &= take_string(splitter);
        else if (isdigit(character) || character == '-')
            take_number(splitter);
        else
            take(splitter);
        if (!by_line && depth <= 0 && (character == '}' || character == ']'))
            break;
    }
    while (splitter->text.size > 0 && splitter->text.data[splitter->text.size - 1] == '\r')
        splitter->text.size--;
    return is_paired && depth == 0 && splitter->text.size > 0;
}

static void start_over(JsonSplitter *splitter)
{
    char start[sizeof UTF8_MARK] = "";

    (void)fseek(splitter->file, 0, SEEK_SET);
    (void)!fread(start, 1, strlen(UTF8_MARK), splitter->file);
    (void)fseek(splitter->file, text_equal(start, UTF8_MARK) ? (long)strlen(UTF8_MARK) : 0, SEEK_SET);
    splitter->line = 1;
    splitter->next = ' ';
    skip_blanks(splitter);
}

/* By its first line. Some programs write objects with nothing between them. */
static bool has_row_per_line(JsonSplitter *splitter)
{
    if (!take_row(splitter, true))
        return false;
    start_over(splitter);
    (void)take_row(splitter, false);
    while (isblank(splitter->next))
        advance(splitter);
    return splitter->next != '{';
}

static bool refuse(const LoadInput *input, int64_t line, const char *problem, Error *error)
{
    error_fill(error, ERROR_INVALID_FILE, "this is not valid JSON: %s", problem);
    return input_blame(input, line, error);
}

/* Only NDJSON has a way to find the row after a broken one. */
static bool split(LoadRun *run, LoadInput *input, JsonSplitter *splitter, Buffer *row, FILE *to, Error *error)
{
    bool is_array = splitter->next == '[';
    bool by_line = !is_array && (input->format == ROW_FORMAT_NDJSON || has_row_per_line(splitter));

    start_over(splitter);
    if (is_array)
        advance(splitter);
    for (skip_blanks(splitter); splitter->next != EOF && !(is_array && splitter->next == ']'); skip_blanks(splitter)) {
        int64_t line = splitter->line;
        bool is_paired = take_row(splitter, by_line);
        Bytes text = {splitter->text.data, splitter->text.size};

        if (text.size > ROW_SIZE_LIMIT)
            return input_refuse_long_row(input, line, error);
        if (!is_paired && !by_line)
            return refuse(input, line, "a quote or a bracket is not closed, or a value is missing", error);
        if (!rewritten_begin_row(input, row, line, NULL, text, error) || !rewritten_end_row(run, input, row, to, error))
            return false;
        skip_blanks(splitter);
        if (is_array && splitter->next == ',')
            advance(splitter);
    }
    if (!is_array)
        return true;
    if (splitter->next == EOF)
        return refuse(input, splitter->line, "the array is not closed", error);
    advance(splitter);
    skip_blanks(splitter);
    return splitter->next == EOF || refuse(input, splitter->line, "there is more after the array", error);
}

static bool rewrite(LoadRun *run, LoadInput *input, FILE *from, FILE *to, Error *error)
{
    JsonSplitter splitter = {.file = from};
    Buffer row = {0};

    start_over(&splitter);
    bool is_done = split(run, input, &splitter, &row, to, error);

    buffer_free(&splitter.text);
    buffer_free(&row);
    return is_done;
}

bool json_prepare(LoadRun *run, LoadInput *input, Error *error)
{
    input->is_rewritten = true;
    bool is_done = input_filter(run, input, rewrite, error);

    input->format = ROW_FORMAT_JSON;
    return is_done;
}
