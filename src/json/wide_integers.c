/* Jansson refuses a document that has an integer past 64 bits, so such integers are made strings first. */
#include <ctype.h>
#include <string.h>

#include "tarn/base/buffer.h"
#include "tarn/json.h"

static bool is_wide_integer(const char *start, const char *end)
{
    const char *limit = *start == '-' ? "9223372036854775808" : "9223372036854775807";
    const char *digits = start + (*start == '-');
    size_t count = (size_t)(end - digits);

    for (const char *at = digits; at < end; at++) {
        if (!isdigit((unsigned char)*at))
            return false;
    }
    return count >= strlen(limit) && *digits != '0' && (count > strlen(limit) || memcmp(digits, limit, count) > 0);
}

/* The end of the string or number that begins at `at`, or else of that one character. */
static const char *skip_token(const char *at, const char *end)
{
    if (*at == '"') {
        for (at++; at < end && *at != '"'; at++)
            at += *at == '\\' && at + 1 < end;
        return at + (at < end);
    }
    if (*at != '-' && !isdigit((unsigned char)*at))
        return at + 1;
    while (at < end && *at != '\0' && strchr("0123456789+-.eE", *at) != NULL)
        at++;
    return at;
}

Bytes json_quote_wide_integers(Arena *arena, Bytes text)
{
    Buffer out = {0};
    size_t copied = 0;

    for (size_t at = 0, next; at < text.size; at = next) {
        next = (size_t)(skip_token(text.data + at, text.data + text.size) - text.data);
        if (!is_wide_integer(text.data + at, text.data + next))
            continue;
        buffer_add(&out, text.data + copied, at - copied);
        buffer_add_char(&out, '"');
        buffer_add(&out, text.data + at, next - at);
        buffer_add_char(&out, '"');
        copied = next;
    }
    if (copied == 0)
        return text;
    buffer_add(&out, text.data + copied, text.size - copied);
    size_t size = out.size;

    return (Bytes){buffer_finish(&out, arena), size};
}
