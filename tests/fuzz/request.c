/* The input is a line with a request's target, then its body, which is decoded both as a plan and as a commit. */
#include "api/commit/request.h"
#include "api/scan/plan_request.h"
#include "fuzz.h"
#include "http/server.h"
#include "tarn/base/text.h"
#include "tarn/http/error.h"

/* Low enough for a short body to reach. */
#define BODY_MEMORY_LIMIT ((size_t)128 * 1024)

/* Like `accepted`. Whatever an error quotes, and wherever it is cut, its reply is JSON. */
static bool answered(Arena *arena, bool ok, Error *error)
{
    Buffer out = {0};
    json_t *reply;
    Error malformed;

    if (!ok) {
        http_write_error(&(JsonWriter){.out = &out}, error);
        REQUIRE(json_parse(arena, (Bytes){out.data, out.size}, JSON_MEMORY_LIMIT, &reply, &malformed), "%s",
                malformed.message);
        buffer_free(&out);
    }
    return accepted(ok, error);
}

static void add_escaped(Buffer *out, char separator, const char *text)
{
    REQUIRE(text_is_utf8(bytes_of(text)), "a part of the target");
    buffer_add_char(out, separator);
    for (; *text != '\0'; text++) {
        unsigned char byte = (unsigned char)*text;

        buffer_add(out, (char[]){'%', "0123456789ABCDEF"[byte >> 4], "0123456789abcdef"[byte & 0xF]}, 3);
    }
}

static const char *escape_target(Arena *arena, const HttpMessage *message)
{
    Buffer out = {0};

    VECTOR_EACH (segment, &message->segments)
        add_escaped(&out, '/', *segment);
    VECTOR_EACH (parameter, &message->query) {
        add_escaped(&out, parameter == message->query.items ? '?' : '&', parameter->name);
        add_escaped(&out, '=', parameter->value);
    }
    return buffer_finish(&out, arena);
}

/* Escaping every byte of the parts gives a target with the same parts. */
static void try_target(Arena *arena, const char *target)
{
    HttpMessage message = {0};
    HttpMessage again = {0};
    Error error = {0};

    if (!answered(arena, target_parse(arena, target, &message, &error), &error))
        return;
    const char *escaped = escape_target(arena, &message);

    REQUIRE(target_parse(arena, escaped, &again, &error), "%s", error.message);
    REQUIRE(text_equal(escaped, escape_target(arena, &again)), "%s", escaped);
}

/* Caches and conflicts know an object by its text, so that must name the same object. */
static void check_name(Arena *arena, const ObjectName *name)
{
    ObjectName again;
    Error error;

    if (name->text == NULL)
        return;
    REQUIRE(object_name_parse(arena, name->text, &again, &error), "%s: %s", name->text, error.message);
    REQUIRE(text_equal(name->name, again.name) && name->schema.count == again.schema.count, "%s", name->text);
    for (size_t i = 0; i < again.schema.count; i++)
        REQUIRE(text_equal(name->schema.items[i], again.schema.items[i]), "%s", name->text);
}

static void try_plan(Arena *arena, json_t *body)
{
    DecodedPlan plan;
    Error error = {0};

    if (!answered(arena, decode_plan(arena, body, &plan, &error), &error))
        return;
    VECTOR_EACH (scan, &plan.request.scans)
        check_name(arena, &scan->table);
}

static void try_commit(Arena *arena, json_t *body)
{
    CommitRequest commit;
    Error error = {0};

    if (!answered(arena, decode_commit(arena, body, NULL, &commit, &error), &error))
        return;
    VECTOR_EACH (operation, &commit.operations) {
        if (operation->target.name.name != NULL)
            check_name(arena, &operation->target.name);
    }
}

static void fuzz(Arena *arena, Bytes input)
{
    json_t *body;
    Error error = {0};

    try_target(arena, take_line(arena, &input));
    if (!answered(arena, json_parse(arena, input, BODY_MEMORY_LIMIT, &body, &error), &error))
        return;
    try_plan(arena, body);
    try_commit(arena, body);
}
