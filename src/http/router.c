/* Matching a request's path against templates, and its query against a list of names. */
#include "tarn/http/router.h"

#include <string.h>

#include "tarn/base/text.h"

static bool matches_path(const char *template, const TextList *segments)
{
    const char *at = template;

    VECTOR_EACH (segment, segments) {
        if (*at++ != '/')
            return false;
        size_t size = strcspn(at, "/");

        if (*at != '{' && bytes_compare((Bytes){at, size}, bytes_of(*segment)) != 0)
            return false;
        at += size;
    }
    return *at == '\0';
}

/* The template must match the segments. */
static HttpParameters capture_segments(Arena *arena, const char *template, const TextList *segments)
{
    HttpParameters captures = {0};
    const char *at = template;

    VECTOR_EACH (segment, segments) {
        size_t size = strcspn(++at, "/");

        if (*at == '{')
            *VECTOR_ADD(arena, &captures) =
                (HttpParameter){arena_copy_bytes(arena, (Bytes){at + 1, size - strlen("{}")}), *segment};
        at += size;
    }
    return captures;
}

static const char *join_path(Arena *arena, const TextList *segments)
{
    Buffer path = {0};

    VECTOR_EACH (segment, segments)
        buffer_printf(&path, "/%s", *segment);
    return path.size == 0 ? "/" : buffer_finish(&path, arena);
}

bool http_find_route(Arena *arena, HttpRouteTable table, const HttpMessage *message, HttpRouteMatch *match,
                     Error *error)
{
    const char *allowed = NULL;

    for (size_t i = 0; i < table.count; i++) {
        const HttpRoute *route = (const void *)((const char *)table.rows + i * table.row_size);

        if (!matches_path(route->path, &message->segments))
            continue;
        if (text_equal(route->method, message->method)) {
            *match =
                (HttpRouteMatch){.route = route, .captures = capture_segments(arena, route->path, &message->segments)};
            return true;
        }
        allowed = allowed == NULL ? route->method : arena_printf(arena, "%s, %s", allowed, route->method);
    }
    *match = (HttpRouteMatch){.allowed_methods = allowed};
    if (allowed == NULL)
        return error_set(error, ERROR_NOT_FOUND, "there is no route %s", join_path(arena, &message->segments));
    return error_set(error, ERROR_METHOD_NOT_ALLOWED, "this route takes %s, not %s", allowed, message->method);
}

static bool takes_parameter(Arena *arena, const HttpRoute *route, const char *name)
{
    return name[0] != '\0' && strchr(name, ' ') == NULL &&
           strstr(arena_printf(arena, " %s ", route->parameters), arena_printf(arena, " %s ", name)) != NULL;
}

bool http_check_query(Arena *arena, const HttpRoute *route, const HttpMessage *message, Error *error)
{
    VECTOR_EACH (parameter, &message->query) {
        if (!takes_parameter(arena, route, parameter->name)) {
            error_fill(error, ERROR_INVALID_REQUEST, "unknown query parameter \"%s\"", parameter->name);
            return error_hint(error, "this route takes: %s", route->parameters[0] == '\0' ? "none" : route->parameters);
        }
        if (http_find_parameter(&message->query, parameter->name) != parameter->value)
            return error_set(error, ERROR_INVALID_REQUEST, "the query gives \"%s\" twice", parameter->name);
    }
    return true;
}

const char *http_find_parameter(const HttpParameters *parameters, const char *name)
{
    VECTOR_EACH (parameter, parameters) {
        if (text_equal(parameter->name, name))
            return parameter->value;
    }
    return NULL;
}
