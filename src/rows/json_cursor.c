#include "json_cursor.h"

#include <inttypes.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define QUOTED_SIZE 40

static bool take(JsonCursor *cursor, const char *text)
{
    size_t size = strlen(text);

    if ((size_t)(cursor->end - cursor->at) < size || memcmp(cursor->at, text, size) != 0)
        return false;
    cursor->at += size;
    return true;
}

static bool has_more(JsonCursor *cursor)
{
    const RowBody *body = cursor->body;
    size_t size = (size_t)(cursor->end - body->bytes.data);

    if (cursor->at == cursor->end && body->await_more != NULL && !cursor->is_stopped) {
        cursor->is_stopped = !body->await_more(body->context, &size);
        cursor->end = cursor->is_stopped ? cursor->end : body->bytes.data + size;
    }
    return cursor->at < cursor->end;
}

/* Files that were joined have a byte order mark in the middle too. */
static void skip_blanks(JsonCursor *cursor)
{
    while (has_more(cursor)) {
        char next = *cursor->at;

        cursor->line += next == '\n';
        if (next == '\n' || next == ' ' || next == '\r' || next == '\t')
            cursor->at++;
        else if (next != BYTE_ORDER_MARK[0] || !take(cursor, BYTE_ORDER_MARK))
            break;
    }
}

static void advance(JsonCursor *cursor, const char *to)
{
    for (const char *at = cursor->at; (at = memchr(at, '\n', (size_t)(to - at))) != NULL; at++)
        cursor->line++;
    cursor->at = to;
}

bool json_cursor_open(const RowBody *body, JsonCursor *cursor, Error *error)
{
    Bytes bytes = body->bytes;

    *cursor = (JsonCursor){
        .body = body, .at = bytes.data, .end = bytes.data + (body->await_more == NULL ? bytes.size : 0), .line = 1};
    (void)has_more(cursor);
    if (take(cursor, "\xFF\xFE") || take(cursor, "\xFE\xFF") ||
        memchr(bytes.data, '\0', (size_t)MIN_OF(cursor->end - bytes.data, 2)) != NULL) {
        error_fill(error, ERROR_INVALID_REQUEST, "the body seems to be UTF-16, and JSON must be UTF-8");
        return error_hint(error, "save it as UTF-8, or convert it with iconv");
    }
    skip_blanks(cursor);
    cursor->is_array = body->options->format == ROW_FORMAT_JSON && take(cursor, "[");
    return true;
}

static void describe_problem(const char *problem, const char *at, const char *end, Error *error)
{
    int size = 0;

    while (size < QUOTED_SIZE && at + size < end && (unsigned char)at[size] >= ' ')
        size++;
    if (size == 0)
        error_fill(error, ERROR_INVALID_REQUEST, "malformed JSON: %s", problem);
    else
        error_fill(error, ERROR_INVALID_REQUEST, "malformed JSON: %s, at %.*s", problem, size, at);
}

static JsonStep fail_at(JsonCursor *cursor, const char *at, const char *problem, Error *error)
{
    advance(cursor, at);
    describe_problem(problem, at, cursor->end, error);
    error_prefix_message(error, "line %" PRId64, cursor->line);
    return JSON_FAILED;
}

/* Whether the line goes on with something that cannot be another row. */
static bool has_rest(JsonScanner *scanner)
{
    const char *at = scanner->at;

    while (at < scanner->end && (*at == ' ' || *at == '\t'))
        at++;
    if (at == scanner->end || *at == '\n' || *at == '\r' || *at == '{' || *at == BYTE_ORDER_MARK[0])
        return false;
    scanner->at = at;
    scanner->problem = "expected the end of the line";
    return true;
}

/* Rows that share the only line, as `curl -d @FILE` sends them, would all be returned as one bad row. */
static bool holds_later_rows(const JsonCursor *cursor, const char *end)
{
    size_t size = (size_t)(end - cursor->at);

    return cursor->line == 1 && cursor->end - end <= (ptrdiff_t)strlen("\r\n") &&
           (memmem(cursor->at, size, "}{", 2) != NULL || memmem(cursor->at, size, "}\r{", 3) != NULL);
}

/* What follows a value on a line of its own shows that it was no row, but part of a broken one. */
static bool closes_broken_row(const JsonCursor *cursor)
{
    return cursor->bad_line > 0 && cursor->bad_row_number == cursor->row_number - 2 &&
           (*cursor->at == '}' || *cursor->at == ']' || *cursor->at == ',');
}

static JsonStep explain_failure(JsonCursor *cursor, JsonScanner *scanner, Error *error)
{
    const char *newline = memchr(cursor->at, '\n', (size_t)(scanner->end - cursor->at));
    const char *end = newline != NULL ? newline : scanner->end;
    JsonNode ignored;

    if (scanner->is_too_large || (scanner->end < cursor->end && (newline == NULL || scanner->at == scanner->end))) {
        error_fill(error, ERROR_TOO_LARGE, "line %" PRId64 ": a row is past the limit of %zu MiB, or %zu MiB in memory",
                   cursor->line, ROW_SIZE_LIMIT / MEBIBYTE, ROW_MEMORY_LIMIT / MEBIBYTE);
        return JSON_FAILED;
    }
    end -= end > cursor->at && end[-1] == '\r';
    /* Inside a row of several lines, a value on a line of its own would be taken for the next row. */
    if (cursor->is_array || cursor->spans_lines || (end - cursor->at == 1 && strchr("{[", *cursor->at) != NULL) ||
        holds_later_rows(cursor, end))
        return fail_at(cursor, scanner->at, scanner->problem, error);
    if (closes_broken_row(cursor)) {
        error_fill(error, ERROR_INVALID_REQUEST,
                   "line %" PRId64 ": malformed JSON, in a row of several lines that goes on in line %" PRId64,
                   cursor->bad_line, cursor->line);
        return JSON_FAILED;
    }
    cursor->bad_line = cursor->line;
    cursor->bad_row_number = cursor->row_number;
    scanner->at = cursor->at;
    scanner->end = end;
    arena_reset(scanner->arena);
    if (json_scan(scanner, &ignored))
        (void)has_rest(scanner);
    describe_problem(scanner->problem, scanner->at, end, error);
    cursor->row = (Bytes){cursor->at, (size_t)(end - cursor->at)};
    cursor->at = end;
    return JSON_BAD_LINE;
}

/* Takes what comes before an array's next item. */
static JsonStep step_in_array(JsonCursor *cursor, Error *error)
{
    if (take(cursor, "]")) {
        skip_blanks(cursor);
        return cursor->at == cursor->end ? JSON_END
                                         : fail_at(cursor, cursor->at, "expected nothing after the array", error);
    }
    if (cursor->row_number > 0 && !take(cursor, ","))
        return fail_at(cursor, cursor->at, cursor->at == cursor->end ? "it ends too early" : "expected a comma or ]",
                       error);
    skip_blanks(cursor);
    return JSON_ROW;
}

JsonStep json_cursor_next(JsonCursor *cursor, Arena *scratch, JsonNode *row, Error *error)
{
    skip_blanks(cursor);
    JsonStep step = cursor->is_array ? step_in_array(cursor, error) : cursor->at == cursor->end ? JSON_END : JSON_ROW;
    JsonScanner scanner = {.at = cursor->at,
                           .end = cursor->at + MIN_OF((size_t)(cursor->end - cursor->at), ROW_SIZE_LIMIT),
                           .arena = scratch,
                           .memory_limit = ROW_MEMORY_LIMIT};

    if (cursor->is_stopped)
        return fail_at(cursor, cursor->at, "it ends too early", error);
    if (step != JSON_ROW)
        return step;
    cursor->row_number++;
    cursor->row_line = cursor->line;
    if (!json_scan(&scanner, row) || (!cursor->is_array && has_rest(&scanner)))
        return explain_failure(cursor, &scanner, error);
    cursor->row = (Bytes){cursor->at, (size_t)(scanner.at - cursor->at)};
    advance(cursor, scanner.at);
    cursor->spans_lines |= cursor->line > cursor->row_line;
    return JSON_ROW;
}

RowOrigin json_cursor_locate(void *cursor, Arena *arena)
{
    const JsonCursor *self = cursor;
    const char *place = arena_printf(arena, "line %" PRId64, self->row_line);

    if (self->is_array)
        place = arena_printf(arena, "%s (row %" PRId64 " of the array)", place, self->row_number);
    return (RowOrigin){self->row_line, place, self->row};
}
