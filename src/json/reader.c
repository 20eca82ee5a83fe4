#include "tarn/json.h"

#include <ctype.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "tarn/base/buffer.h"
#include "tarn/base/suggestion.h"
#include "tarn/base/thread.h"

/* jansson's allocator is process-wide, so the parse in progress on this thread says where its memory comes from. */
static _Thread_local struct {
    Arena *arena;
    Bytes unread;
    size_t limit;
    bool exhausted;
    const char *spelling; /* of the real number that is being allocated */
} parse;

/* jansson keeps only the double of a real number, so its text goes in front of its node. */
typedef struct {
    const char *spelling;
    max_align_t node[];
} RealWithText;

static void *parser_alloc(size_t size)
{
    if (parse.spelling == NULL)
        return parse.arena == NULL ? malloc(size) : arena_try_alloc(parse.arena, size, SIZE_MAX);
    RealWithText *real = arena_alloc(parse.arena, sizeof(RealWithText) + size);

    real->spelling = parse.spelling;
    return real->node;
}

static void parser_free(void *memory)
{
    if (parse.arena == NULL)
        free(memory);
}

static void install_allocator(void)
{
    json_set_alloc_funcs(parser_alloc, parser_free);
    json_object_seed(0);
}

/* The limit ends the input rather than failing an allocation, which jansson's lexer does not survive. */
static size_t feed_parser(void *buffer, size_t capacity, void *unused)
{
    size_t size = MIN_OF(capacity, parse.unread.size);

    (void)unused;
    parse.exhausted |= arena_size(parse.arena) > parse.limit;
    if (parse.exhausted)
        return 0;
    memcpy(buffer, parse.unread.data, size);
    parse.unread = (Bytes){parse.unread.data + size, parse.unread.size - size};
    return size;
}

/* Takes the next number with a fraction or an exponent from the rest of a valid document. */
static Bytes take_real(Bytes *rest)
{
    const char *at = rest->data;
    const char *end = at + rest->size;

    for (;; at++) {
        if (*at == '"') {
            for (at++; *at != '"'; at++)
                at += *at == '\\';
        } else if (*at == '-' || isdigit((unsigned char)*at)) {
            const char *start = at;
            bool is_real = false;

            for (; at < end && strchr("0123456789+-.eE", *at) != NULL; at++)
                is_real |= *at == '.' || *at == 'e' || *at == 'E';
            if (is_real) {
                *rest = (Bytes){at, (size_t)(end - at)};
                return (Bytes){start, (size_t)(at - start)};
            }
        }
    }
}

/* Replaces each real number by one that has its text. Members keep their order, so the tree's is that of `rest`. */
static json_t *spell_reals(json_t *json, Bytes *rest)
{
    if (parse.exhausted)
        return json;
    if (json_is_real(json)) {
        parse.spelling = arena_copy_bytes(parse.arena, take_real(rest));
        json = json_real(json_real_value(json));
        parse.spelling = NULL;
        parse.exhausted = arena_size(parse.arena) > parse.limit;
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        json_t *item = json_array_get(json, i);
        json_t *spelt = spell_reals(item, rest);

        if (spelt != item)
            json_array_set_new(json, i, spelt);
    }
    for (void *member = json_object_iter(json); member != NULL; member = json_object_iter_next(json, member)) {
        json_t *value = json_object_iter_value(member);
        json_t *spelt = spell_reals(value, rest);

        if (spelt != value)
            json_object_iter_set_new(json, member, spelt);
    }
    return json;
}

const char *json_real_text(const json_t *json)
{
    return ((const RealWithText *)((const char *)json - offsetof(RealWithText, node)))->spelling;
}

bool json_parse(Arena *arena, Bytes text, size_t memory_limit, json_t **document, Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    json_error_t failure;

    if (text.size == 0)
        return error_set(error, ERROR_INVALID_REQUEST, "the request has no body; it needs a JSON object");
    pthread_once(&once, install_allocator);
    parse.arena = arena;
    parse.unread = text;
    parse.limit = memory_limit;
    parse.exhausted = false;
    *document =
        json_load_callback(feed_parser, NULL, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &failure);
    *document = spell_reals(*document, &text);
    parse.arena = NULL;
    if (parse.exhausted) {
        error_fill(error, ERROR_TOO_LARGE, "the body needs more than the parser memory limit of %zu bytes",
                   memory_limit);
        return error_hint(error, "split it into smaller requests");
    }
    if (*document != NULL)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "malformed JSON at line %d, column %d: %s", failure.line, failure.column,
               failure.text);
    if (json_error_code(&failure) == json_error_numeric_overflow)
        return error_context(error, "a number is too large for JSON; send it as a string");
    if (json_error_code(&failure) == json_error_invalid_utf8)
        return error_hint(error, "the body must be UTF-8");
    return false;
}

const char *json_describe(const json_t *json)
{
    static const char *const NAMES[] = {
        [JSON_OBJECT] = "an object",      [JSON_ARRAY] = "an array",
        [JSON_STRING] = "a string",       [JSON_INTEGER] = "an integer",
        [JSON_REAL] = "a decimal number", [JSON_TRUE] = "a boolean",
        [JSON_FALSE] = "a boolean",       [JSON_NULL] = "null",
    };

    return NAMES[json_typeof(json)];
}

static bool expect(bool matches, const char *wanted, const json_t *json, Error *error)
{
    return matches || error_set(error, ERROR_INVALID_REQUEST, "expected %s, not %s", wanted, json_describe(json));
}

bool json_read_value(json_t *json, JsonMemberKind kind, void *target, Error *error)
{
    switch (kind) {
    case MEMBER_TEXT:
        if (!expect(json_is_string(json), "a string", json, error))
            return false;
        *(const char **)target = json_string_value(json);
        return strlen(json_string_value(json)) == json_string_length(json) ||
               error_set(error, ERROR_INVALID_REQUEST, "a NUL character is not allowed here");
    case MEMBER_COUNT:
        *(int64_t *)target = json_integer_value(json);
        return expect(json_is_integer(json), "an integer", json, error) &&
               (json_integer_value(json) >= 0 || error_set(error, ERROR_INVALID_REQUEST, "must not be negative"));
    case MEMBER_BOOL:
        *(bool *)target = json_is_true(json);
        return expect(json_is_boolean(json), "true or false", json, error);
    default:
        *(json_t **)target = json;
        return expect(kind != MEMBER_ARRAY || json_is_array(json), "an array", json, error) &&
               expect(kind != MEMBER_OBJECT || json_is_object(json), "an object", json, error);
    }
}

static bool refuse_member(const char *key, const JsonMember *members, size_t count, Error *error)
{
    Suggestion suggestion = {.typed = key};
    Buffer known = {0};

    error_fill(error, ERROR_INVALID_REQUEST, "unknown member \"%s\"", key);
    for (size_t i = 0; i < count; i++) {
        suggestion_offer(&suggestion, members[i].name);
        buffer_printf(&known, "%s%s", i > 0 ? ", " : "", members[i].name);
    }
    if (suggestion.best != NULL)
        error_fill_hint(error, "did you mean \"%s\"?", suggestion.best);
    else
        error_fill_hint(error, "the members here are: %s", buffer_text(&known));
    buffer_free(&known);
    return error_under_key(error, key);
}

bool json_read_members(json_t *object, const JsonMember *members, size_t count, Error *error)
{
    const char *key;
    json_t *value;

    if (!expect(json_is_object(object), "an object", object, error))
        return false;
    json_object_foreach (object, key, value) {
        size_t i = 0;

        while (i < count && strcmp(members[i].name, key) != 0)
            i++;
        if (i == count)
            return refuse_member(key, members, count, error);
        if ((!json_is_null(value) || members[i].kind == MEMBER_ANY || members[i].required) &&
            !json_read_value(value, members[i].kind, members[i].target, error)) {
            error_prefix_message(error, "\"%s\"", key);
            return error_under_key(error, key);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (members[i].required && json_object_get(object, members[i].name) == NULL) {
            error_fill(error, ERROR_INVALID_REQUEST, "the member \"%s\" is missing", members[i].name);
            return error_under_key(error, members[i].name);
        }
    }
    return true;
}
