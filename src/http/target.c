/* A request's target, split first and decoded afterwards, so that %2F and %26 stay inside their part. */
#include "server.h"

#include <string.h>

#include "tarn/base/text.h"

static bool decode(Arena *arena, const char *start, size_t size, const char **text, Error *error)
{
    Bytes decoded = text_percent_decode(arena, (Bytes){start, size});

    if (memchr(decoded.data, '\0', decoded.size) != NULL)
        return error_set(error, ERROR_INVALID_REQUEST, "the URL holds a NUL character (%%00)");
    if (!text_is_utf8(decoded))
        return error_set(error, ERROR_INVALID_REQUEST, "the URL is not UTF-8 once its %%XX escapes are decoded");
    *text = decoded.data;
    return true;
}

static char *copy_with_spaces(Arena *arena, const char *start, size_t size)
{
    char *text = arena_copy_bytes(arena, (Bytes){start, size});

    for (char *plus = strchr(text, '+'); plus != NULL; plus = strchr(plus, '+'))
        *plus = ' ';
    return text;
}

static bool add_segment(Arena *arena, const char *start, size_t size, HttpMessage *message, Error *error)
{
    const char **segment = VECTOR_ADD(arena, &message->segments);
    const char **as_form = VECTOR_ADD(arena, &message->form_segments);

    if (!decode(arena, start, size, segment, error))
        return false;
    *as_form = *segment;
    return memchr(start, '+', size) == NULL ||
           decode(arena, copy_with_spaces(arena, start, size), size, as_form, error);
}

static bool parse_query(Arena *arena, char *query, HttpMessage *message, Error *error)
{
    char *rest;

    for (char *pair = strtok_r(query, "&", &rest); pair != NULL; pair = strtok_r(NULL, "&", &rest)) {
        HttpParameter *parameter = VECTOR_ADD(arena, &message->query);
        size_t name_size = strcspn(pair, "=");
        const char *value = pair + name_size + (pair[name_size] == '=');

        if (!decode(arena, pair, name_size, &parameter->name, error) ||
            !decode(arena, value, strlen(value), &parameter->value, error))
            return false;
    }
    return true;
}

bool target_parse(Arena *arena, const char *target, HttpMessage *message, Error *error)
{
    const char *at = target;

    /* The absolute form, which proxies send. */
    if (text_starts_with(at, "http://")) {
        at += strlen("http://");
        at += strcspn(at, "/?");
    }
    for (at += strspn(at, "/"); *at != '\0' && *at != '?'; at += strspn(at, "/")) {
        size_t size = strcspn(at, "/?");

        if (!add_segment(arena, at, size, message, error))
            return false;
        at += size;
    }
    message->ends_in_slash = at > target && at[-1] == '/';
    return *at == '\0' || parse_query(arena, copy_with_spaces(arena, at + 1, strlen(at + 1)), message, error);
}
