#include "wording.h"

#include <string.h>

#include "tarn/base/buffer.h"
#include "tarn/base/text.h"

#define NAMED_FLAGS (READING_FLAGS | FLAG_BIT(FLAG_OLDER_THAN) | FLAG_BIT(FLAG_MAX_REMOVALS) | FLAG_BIT(FLAG_DRY_RUN))

static bool follows(const char *message, const char *at, const char *before)
{
    return (size_t)(at - message) >= strlen(before) && text_starts_with(at - strlen(before), before);
}

/*
 * The length of the option's name at this place, or 0. A plain word such as `header`, or anything in quotes, is an
 * option only where the sentence treats it as one.
 */
static size_t match_option(const char *message, const char *at, const char *member)
{
    bool is_quoted = *at == '"';
    bool is_subject = at == message || follows(message, at, ": ");
    bool is_asked_for = follows(message, at, "set ") || follows(message, at, "give ") || follows(message, at, "needs ");

    if (!text_starts_with(at + is_quoted, member))
        return 0;
    const char *rest = at + is_quoted + strlen(member);

    if (is_quoted)
        return *rest == '"' && (is_asked_for || at == message) ? strlen(member) + 2 : 0;
    if ((*rest != '\0' && strchr(" ,;:=)", *rest) == NULL) || follows(message, at, "column ") ||
        follows(message, at, "table "))
        return 0;
    bool is_option = is_asked_for || strchr(member, '_') != NULL || *rest == '=' ||
                     (is_subject && (text_starts_with(rest, " must ") || text_starts_with(rest, " is ")));

    return is_option ? strlen(member) : 0;
}

/* Returns the rest of the message, which is `at` itself if no option stands there. */
static const char *add_flag(Buffer *out, const char *message, const char *at, FlagSet flags)
{
    static const struct {
        const char *phrase, *flag;
        FlagId id;
    } PHRASES[] = {
        {"skip_loaded set to false", "--reload", FLAG_RELOAD},
        {"header to true or false", "--header or --no-header", FLAG_HEADER},
        {"check delimiter, header", "check --delimiter, --header", FLAG_HEADER},
    };

    for (size_t i = 0; i < COUNT_OF(PHRASES); i++) {
        if ((flags & FLAG_BIT(PHRASES[i].id)) && text_starts_with(at, PHRASES[i].phrase)) {
            buffer_add_text(out, PHRASES[i].flag);
            return at + strlen(PHRASES[i].phrase);
        }
    }
    for (FlagId id = 0; id < FLAG_COUNT; id++) {
        size_t size = flags & NAMED_FLAGS & FLAG_BIT(id) ? match_option(message, at, FLAGS[id].member) : 0;

        if (size == 0)
            continue;
        buffer_printf(out, "--%s", FLAGS[id].name);
        at += size;
        return text_starts_with(at, "=true") ? at + strlen("=true") : at;
    }
    return at;
}

const char *wording_name_flags(Arena *arena, const char *message, FlagSet flags)
{
    bool is_quoted = false;
    Buffer out = {0};

    for (const char *at = message; *at != '\0';) {
        bool begins_word = at == message || at[-1] == ' ' || at[-1] == '(';
        const char *rest = begins_word && !is_quoted ? add_flag(&out, message, at, flags) : at;

        if (rest == at) {
            is_quoted ^= *at == '"';
            buffer_add_char(&out, *rest++);
        }
        at = rest;
    }
    return buffer_finish(&out, arena);
}
