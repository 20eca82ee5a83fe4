/* What may stand at the cursor. The scripts in etc/completion ask this, so they know no command themselves. */
#include <string.h>

#include "arguments.h"
#include "cli/client/client.h"
#include "cli/terminal/text.h"
#include "help.h"
#include "tarn/base/buffer.h"
#include "tarn/base/text.h"

typedef struct {
    Arena *arena;
    CommandLine line;   /* before the word */
    const char *prefix; /* such as --table=, which the word begins with */
    const char *typed;  /* the rest of the word */
    TextList offers;
    bool wants_files;
} Completion;

/* Takes away quotes as a shell does, and expands nothing. The last word is the one at the cursor, and may be empty. */
static TextList split_words(Arena *arena, const char *text)
{
    TextList words = {0};
    Buffer word = {0};
    bool is_begun = false;
    char quote = '\0';

    for (; *text != '\0'; text++) {
        if (quote == '\0' && strchr(" \t\n", *text) != NULL) {
            if (is_begun)
                *VECTOR_ADD(arena, &words) = buffer_finish(&word, arena);
            is_begun = false;
            continue;
        }
        is_begun = true;
        if (*text == '\\' && quote != '\'' && text[1] != '\0')
            buffer_add_char(&word, *++text);
        else if (*text == quote)
            quote = '\0';
        else if (quote == '\0' && (*text == '\'' || *text == '"'))
            quote = *text;
        else
            buffer_add_char(&word, *text);
    }
    *VECTOR_ADD(arena, &words) = buffer_finish(&word, arena);
    return words;
}

/* A shell would show a name's control characters raw, so such a name is not offered. */
static void offer(Completion *completion, const char *word)
{
    if (text_starts_with(word, completion->typed) &&
        text_equal(word, terminal_escape(completion->arena, bytes_of(word))))
        *VECTOR_ADD(completion->arena, &completion->offers) = word;
}

static void offer_choices(Completion *completion, const char *choices)
{
    for (char *rest = arena_copy_text(completion->arena, choices); rest != NULL;)
        offer(completion, strsep(&rest, " "));
}

static void offer_values(Completion *completion, const char *placeholder)
{
    if (text_equal(placeholder, "FILE") || text_equal(placeholder, "DIR") || text_equal(placeholder, "PATH")) {
        completion->wants_files = true;
        return;
    }
    Invocation invocation = {0};

    VECTOR_EACH (flag, &completion->line.flags) {
        if (flag->id >= FLAG_URL && flag->id <= FLAG_CA_FILE && flag->value != NULL)
            *VECTOR_ADD(completion->arena, &invocation.values[flag->id]) = flag->value;
    }
    TextList names = client_list_names(completion->arena, &invocation, placeholder, completion->typed);

    VECTOR_EACH (name, &names)
        offer(completion, *name);
}

static void offer_flag_values(Completion *completion, const GivenFlag *flag)
{
    if (flag->setting != NULL)
        completion->wants_files = flag->setting->kind == KIND_PATH;
    else if (FLAGS[flag->id].choices != NULL)
        offer_choices(completion, FLAGS[flag->id].choices);
    else
        offer_values(completion, FLAGS[flag->id].placeholder);
}

static void offer_flags(Completion *completion, const CommandSpec *command)
{
    offer(completion, "--help");
    for (FlagId id = 0; id < FLAG_COUNT; id++) {
        if (command_flags(command) & FLAG_BIT(id))
            offer(completion, flag_spelling(completion->arena, id));
    }
    for (SettingId id = 0; id < SETTING_COUNT && command->takes_settings; id++) {
        if (text_equal(command->name, "serve") || id == SETTING_DATA_DIR || id == SETTING_DATABASE ||
            id == SETTING_CONFIG)
            offer(completion, arena_printf(completion->arena, "--%s", SETTINGS[id].flag));
    }
}

static void offer_for_command(Completion *completion, const CommandSpec *command)
{
    const TextList *words = &completion->line.words;
    size_t name_size = command->verb == NULL ? 1 : 2;
    bool is_optional;

    if (words->count > 0 &&
        !command_is_named(command, words->items[0], name_size == 2 && words->count > 1 ? words->items[1] : NULL))
        return;
    if (completion->typed[0] == '-' && !completion->line.has_ended_flags) {
        if (words->count > 0)
            offer_flags(completion, command);
    } else if (words->count < name_size) {
        offer(completion, words->count == 0 ? command->name : command->verb);
    } else {
        const char *operand = command_operand(completion->arena, command, words->count - name_size, &is_optional);

        if (text_equal(operand, "GRANT"))
            offer_choices(completion, FLAGS[FLAG_GRANT].choices);
        else if (operand != NULL && (command->run != NULL || text_equal(operand, "DIR")))
            offer_values(completion, operand);
    }
}

void completion_print(Arena *arena, const char *text)
{
    TextList words = split_words(arena, text);
    Completion completion = {.arena = arena, .prefix = "", .typed = words.items[words.count - 1]};
    const char *equals = text_starts_with(completion.typed, "--") ? strchr(completion.typed, '=') : NULL;
    int count = MAX_OF((int)words.count - 2, 0);

    if (equals != NULL && words.count > 1) {
        completion.prefix = arena_copy_bytes(arena, (Bytes){completion.typed, (size_t)(equals + 1 - completion.typed)});
        words.items[++count] = arena_copy_bytes(arena, (Bytes){completion.typed, (size_t)(equals - completion.typed)});
        completion.typed = equals + 1;
    }
    completion.line = arguments_split(arena, count, (char *const *)words.items + 1);
    const GivenFlag *last =
        completion.line.flags.count == 0 ? NULL : &completion.line.flags.items[completion.line.flags.count - 1];

    if (last != NULL && last->value == NULL && given_flag_takes_value(last)) {
        offer_flag_values(&completion, last);
    } else if (equals == NULL) {
        COMMAND_EACH (command)
            offer_for_command(&completion, command);
    }
    puts(completion.wants_files && completion.offers.count == 0 ? "files" : "words");
    texts_sort(&completion.offers);
    VECTOR_EACH (word, &completion.offers) {
        if (word == completion.offers.items || !text_equal(word[-1], *word))
            printf("%s%s\n", completion.prefix, *word);
    }
}
