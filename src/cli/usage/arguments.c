#include "arguments.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/terminal/text.h"
#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

const char *arguments_trim(Arena *arena, const char *text)
{
    Bytes kept = bytes_of(text + strspn(text, " \t\r\n"));

    while (kept.size > 0 && isspace((unsigned char)kept.data[kept.size - 1]))
        kept.size--;
    return arena_copy_bytes(arena, kept);
}

const char *arguments_variable(Arena *arena, const char *name)
{
    const char *value = getenv(name);

    value = arguments_trim(arena, value == NULL ? "" : value);
    return value[0] == '\0' ? NULL : value;
}

/* A lone dash is standard input, and a negative number is a value. */
static bool looks_like_flag(const char *argument)
{
    return argument[0] == '-' && argument[1] != '\0' && !isdigit((unsigned char)argument[1]);
}

/* The API's spelling, such as --merge_schema, is the same flag. */
static void identify(Arena *arena, GivenFlag *flag)
{
    bool is_long = flag->typed[1] == '-';
    char *name = arena_copy_text(arena, flag->typed + 1 + is_long);

    for (char *at = strchr(name, '_'); at != NULL; at = strchr(at, '_'))
        *at = '-';
    for (flag->id = 0; flag->id < FLAG_COUNT; flag->id++) {
        const FlagSpec *spec = &FLAGS[flag->id];

        flag->is_negated =
            is_long && spec->kind == TAKES_NOTHING && text_starts_with(name, "no-") && text_equal(name + 3, spec->name);
        if (flag->is_negated || (is_long && text_equal(name, spec->name)) ||
            (text_equal(name, spec->alias) && is_long == (strlen(name) > 1)))
            return;
    }
    for (SettingId id = 0; id < SETTING_COUNT && is_long; id++) {
        if (text_equal(name, SETTINGS[id].flag))
            flag->setting = &SETTINGS[id];
    }
}

bool given_flag_takes_value(const GivenFlag *flag)
{
    if (flag->id < FLAG_COUNT)
        return FLAGS[flag->id].kind != TAKES_NOTHING;
    return flag->setting != NULL && flag->setting->kind != KIND_SWITCH;
}

static GivenFlag read_flag(Arena *arena, const char *argument)
{
    /* As in -n5. */
    bool is_joined = argument[1] != '-' && isdigit((unsigned char)argument[2]);
    size_t size = is_joined ? 2 : strcspn(argument, "=");
    GivenFlag flag = {.typed = arena_copy_bytes(arena, (Bytes){argument, size}),
                      .value = argument[size] == '\0' ? NULL : argument + size + !is_joined};

    identify(arena, &flag);
    return flag;
}

CommandLine arguments_split(Arena *arena, int count, char *const *arguments)
{
    CommandLine line = {0};

    for (int i = 0; i < count; i++) {
        if (line.has_ended_flags || !looks_like_flag(arguments[i])) {
            if (line.words.count == 0)
                line.name_position = i;
            *VECTOR_ADD(arena, &line.words) = arguments[i];
        } else if (text_equal(arguments[i], "--")) {
            line.has_ended_flags = true;
        } else if (text_equal(arguments[i], "--help") || text_equal(arguments[i], "-h")) {
            line.asks_for_help = true;
        } else {
            GivenFlag flag = read_flag(arena, arguments[i]);

            if (flag.value == NULL && given_flag_takes_value(&flag) && i + 1 < count &&
                !text_starts_with(arguments[i + 1], "--"))
                flag.value = arguments[++i];
            *VECTOR_ADD(arena, &line.flags) = flag;
        }
    }
    return line;
}

/* Its value is never repeated, since it may be a secret. */
static bool refuse_flag(Arena *arena, const CommandSpec *command, const GivenFlag *flag, Error *error)
{
    const char *title = command_title(arena, command);
    Suggestion suggestion = {.typed = flag->typed + strspn(flag->typed, "-")};

    error_fill(error, ERROR_INVALID_REQUEST, "tarn %s has no flag %s", title,
               parse_is_plain_word(flag->typed) ? flag->typed : "like that");
    if (text_equal(flag->typed, "--token"))
        return error_hint(error, "other users can see a command's arguments, so set TARN_TOKEN, or give --token-file");
    if (flag->setting != NULL)
        return error_hint(error, "that is a flag of tarn serve; this command finds a running server by --url");
    for (FlagId id = 0; id < FLAG_COUNT; id++) {
        if (!(command_flags(command) & FLAG_BIT(id)))
            continue;
        suggestion_offer(&suggestion, flag_spelling(arena, id) + 2);
        suggestion_offer(&suggestion, FLAGS[id].name);
    }
    if (suggestion.best != NULL)
        return error_hint(error, "did you mean --%s?", suggestion.best);
    return error_hint(error, "tarn %s --help lists its flags", title);
}

static bool read_value(Arena *arena, const GivenFlag *flag, const char **value, Error *error)
{
    const FlagSpec *spec = &FLAGS[flag->id];
    bool is_on = true;
    int64_t count;

    if (spec->kind == TAKES_NOTHING) {
        if (flag->value != NULL && !parse_switch(flag->value, &is_on, error))
            return error_context(error, "%s", flag->typed);
        *value = is_on != flag->is_negated ? "true" : "false";
        return true;
    }
    *value = flag->value;
    /* An empty value is most often a variable that was not set, and must not widen a command to everything. */
    if (*value == NULL || (**value == '\0' && flag->id != FLAG_NULL_TEXT && flag->id != FLAG_MESSAGE))
        return error_set(error, ERROR_INVALID_REQUEST, "%s needs a value: %s", flag->typed, spec->placeholder);
    if (!text_equal(spec->placeholder, "FILE") && !text_is_utf8(bytes_of(*value)))
        return error_set(error, ERROR_INVALID_REQUEST, "the value of %s is not UTF-8", flag->typed);
    if (spec->choices != NULL && spec->kind == TAKES_TEXT)
        *value = text_lower(arena, arguments_trim(arena, *value));
    if (flag->id == FLAG_DELIMITER && (text_equal(*value, "\\t") || text_same_name(*value, "tab")))
        *value = "\t";
    if (spec->kind != TAKES_COUNT)
        return true;
    if (!text_to_count(arguments_trim(arena, *value), &count))
        return error_set(error, ERROR_INVALID_REQUEST, "%s takes a whole number in plain digits, not \"%s\"",
                         flag->typed, terminal_escape(arena, bytes_of(*value)));
    *value = arena_printf(arena, "%" PRId64, count);
    return true;
}

static bool read_flags(Arena *arena, const CommandLine *line, Invocation *invocation, Error *error)
{
    VECTOR_EACH (flag, &line->flags) {
        const char *value;

        if (flag->id == FLAG_COUNT || !(command_flags(invocation->command) & FLAG_BIT(flag->id)))
            return refuse_flag(arena, invocation->command, flag, error);
        if (!read_value(arena, flag, &value, error))
            return false;
        const char *earlier = invocation_text(invocation, flag->id);

        if (earlier != NULL && FLAGS[flag->id].kind != TAKES_TEXTS && !text_equal(earlier, value))
            return error_set(error, ERROR_INVALID_REQUEST, "--%s is given twice", FLAGS[flag->id].name);
        *VECTOR_ADD(arena, &invocation->values[flag->id]) = value;
    }
    int choices = 0;

    for (FlagId id = FLAG_SNAPSHOT; id <= FLAG_TAG; id++)
        choices += invocation_text(invocation, id) != NULL;
    return choices <= 1 ||
           error_set(error, ERROR_INVALID_REQUEST, "give only one of --snapshot, --timestamp and --tag");
}

static bool read_operand(Arena *arena, const char *name, const char **text, Error *error)
{
    int64_t number;

    if (!text_equal(name, "FILE") && !text_is_utf8(bytes_of(*text)))
        return error_set(error, ERROR_INVALID_REQUEST, "%s is not UTF-8", name);
    if (**text == '\0' && !text_equal(name, "VALUE"))
        return error_set(error, ERROR_INVALID_REQUEST, "%s is empty", name);
    if (!text_equal(name, "ID") && !text_equal(name, "SNAPSHOT"))
        return true;
    if (!text_to_count(arguments_trim(arena, *text), &number))
        return error_set(error, ERROR_INVALID_REQUEST, "%s is a whole number, not \"%s\"", name,
                         terminal_escape(arena, bytes_of(*text)));
    *text = arena_printf(arena, "%" PRId64, number);
    return true;
}

static bool read_operands(Arena *arena, const CommandLine *line, Invocation *invocation, Error *error)
{
    const CommandSpec *command = invocation->command;
    bool is_optional;
    const char *name;

    for (size_t i = command->verb == NULL ? 1 : 2; i < line->words.count; i++) {
        const char *text = line->words.items[i];

        /* What a word processor makes of two hyphens: an en dash or an em dash. */
        if (!line->has_ended_flags &&
            (text_starts_with(text, "\xE2\x80\x93") || text_starts_with(text, "\xE2\x80\x94")))
            return error_set(error, ERROR_INVALID_REQUEST, "a flag begins with two hyphens, and not with a long dash");
        name = command_operand(arena, command, invocation->operands.count, &is_optional);
        if (name == NULL)
            return error_set(error, ERROR_INVALID_REQUEST, "there are too many arguments; quote one that has blanks");
        if (!read_operand(arena, name, &text, error))
            return false;
        *VECTOR_ADD(arena, &invocation->operands) = text;
    }
    name = command_operand(arena, command, invocation->operands.count, &is_optional);
    return name == NULL || is_optional || error_set(error, ERROR_INVALID_REQUEST, "%s is missing", name);
}

bool invocation_read(Arena *arena, const CommandLine *line, const CommandSpec *command, Invocation *invocation,
                     Error *error)
{
    *invocation = (Invocation){.command = command};
    return read_flags(arena, line, invocation, error) &&
           (read_operands(arena, line, invocation, error) ||
            error_hint(error, "write %s", command_synopsis(arena, command)));
}

const char *invocation_text(const Invocation *invocation, FlagId id)
{
    return invocation->values[id].count == 0 ? NULL : invocation->values[id].items[0];
}

bool invocation_is_on(const Invocation *invocation, FlagId id)
{
    const char *value = invocation_text(invocation, id);

    return value == NULL ? FLAGS[id].is_on_by_default : text_equal(value, "true");
}

int64_t invocation_count(const Invocation *invocation, FlagId id, int64_t fallback)
{
    const char *value = invocation_text(invocation, id);
    int64_t count;

    return value != NULL && text_to_count(value, &count) ? count : fallback;
}

const char *invocation_operand(const Invocation *invocation, size_t position)
{
    return position < invocation->operands.count ? invocation->operands.items[position] : NULL;
}
