/* Which command a line means. `restore` and `token` each have a meaning with a server and one without. */
#include "arguments.h"
#include "tarn/base/buffer.h"
#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

#define TWO_RESTORES                                                                                                   \
    "for a table, write tarn restore TABLE with --snapshot, --timestamp or --tag; for a backup, write tarn restore "   \
    "DIR with --database, --data-dir or --config"

static const CommandSpec *find(const char *name, const char *verb)
{
    COMMAND_EACH (command) {
        if (command_is_named(command, name, verb))
            return command;
    }
    return NULL;
}

static bool refuse_name(Arena *arena, const char *name, Error *error)
{
    Suggestion suggestion = {.typed = name};
    const CommandSpec *meant = NULL;

    error_fill(error, ERROR_INVALID_REQUEST, "unknown command %s", parse_is_plain_word(name) ? name : "");
    COMMAND_EACH (command) {
        suggestion_offer(&suggestion, command->name);
        if (text_equal(command->name, "job") && (command->flags & FLAG_BIT(FLAG_WAIT)) &&
            text_same_name(command->verb, name))
            meant = command;
    }
    if (meant != NULL || suggestion.best != NULL)
        return error_hint(error, "did you mean tarn %s?",
                          meant != NULL ? command_title(arena, meant) : suggestion.best);
    return error_hint(error, "the server is `tarn serve FLAGS`; tarn --help lists the other commands");
}

static bool refuse_verb(const char *name, const char *verb, Error *error)
{
    Suggestion suggestion = {.typed = verb};
    Buffer known = {0};

    error_fill(error, ERROR_INVALID_REQUEST, "unknown command %s %s", name, parse_is_plain_word(verb) ? verb : "");
    COMMAND_EACH (command) {
        if (!command_is_named(command, name, NULL))
            continue;
        suggestion_offer(&suggestion, command->verb);
        buffer_printf(&known, "%starn %s %s", known.size == 0 ? "" : ", ", name, command->verb);
    }
    if (suggestion.best != NULL)
        error_fill_hint(error, "did you mean tarn %s %s?", name, suggestion.best);
    else
        error_fill_hint(error, "the commands are %s", buffer_text(&known));
    buffer_free(&known);
    return false;
}

bool arguments_check_name(Arena *arena, const char *name, const char *verb, Error *error)
{
    const CommandSpec *first = find(name, NULL);

    if (first == NULL)
        return refuse_name(arena, name, error);
    return first->verb == NULL || find(name, verb) != NULL || refuse_verb(name, verb, error);
}

/* The first flag of the line that is in the set, or else NULL. */
static const char *find_flag(const CommandLine *line, FlagSet set, bool or_setting)
{
    VECTOR_EACH (flag, &line->flags) {
        if (flag->id < FLAG_COUNT ? (set & FLAG_BIT(flag->id)) != 0 : or_setting && flag->setting != NULL)
            return flag->typed;
    }
    return NULL;
}

static const char *find_database_variable(Arena *arena)
{
    static const char *const NAMES[] = {"TARN_DATABASE", "TARN_DATA_DIR", "TARN_CONFIG"};

    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (arguments_variable(arena, NAMES[i]) != NULL)
            return NAMES[i];
    }
    return NULL;
}

static bool has_unknown_flag(const CommandLine *line)
{
    VECTOR_EACH (flag, &line->flags) {
        if (flag->id == FLAG_COUNT && flag->setting == NULL)
            return true;
    }
    return false;
}

/* A table's restore needs a flag that a backup's refuses, so neither can be taken for the other. */
static bool choose_restore(Arena *arena, const CommandLine *line, const CommandSpec **command, Error *error)
{
    const char *of_table = find_flag(line, command_flags(*command) & ~FLAG_BIT(FLAG_LAKE), false);
    const char *of_backup = find_flag(line, FLAG_BIT(FLAG_REPLACE), true);

    if (of_table != NULL && of_backup != NULL) {
        error_fill(error, ERROR_INVALID_REQUEST, "%s is for restoring a table, and %s for restoring a backup", of_table,
                   of_backup);
        return error_hint(error, TWO_RESTORES);
    }
    /* A mistyped flag is refused with a suggestion. */
    if (find_flag(line, TIME_TRAVEL_FLAGS, false) != NULL || (of_backup == NULL && has_unknown_flag(line)))
        return true;
    if (of_table != NULL || (of_backup == NULL && find_database_variable(arena) == NULL)) {
        error_fill(error, ERROR_INVALID_REQUEST, "tarn restore needs a snapshot to go back to, or a database");
        return error_hint(error, TWO_RESTORES);
    }
    COMMAND_EACH (other) {
        if (command_is_named(other, "restore", NULL) && other->run == NULL)
            *command = other;
    }
    return true;
}

/* Flags beat variables, as they do for settings. */
static bool choose_token_path(Arena *arena, const CommandLine *line, bool *is_direct, Error *error)
{
    const char *server = find_flag(line, FLAG_BIT(FLAG_URL), false);
    const char *database = find_flag(line, 0, true);
    const char *of_client = find_flag(line, (CLIENT_FLAGS | FLAG_BIT(FLAG_YES)) & ~FLAG_BIT(FLAG_LAKE), false);

    if (server == NULL && database == NULL) {
        server = arguments_variable(arena, "TARN_URL") != NULL ? "TARN_URL" : NULL;
        database = find_database_variable(arena);
    }
    *is_direct = database != NULL;
    if (database == NULL || (server == NULL && of_client == NULL))
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "%s is for a running server, and %s goes straight to a database",
               server != NULL ? server : of_client, database);
    return error_hint(error, "choose with one flag: --url, or else --database, --data-dir or --config");
}

bool arguments_choose_command(Arena *arena, const CommandLine *line, const CommandSpec **command, bool *is_direct,
                              Error *error)
{
    const char *name = line->words.count > 0 ? line->words.items[0] : "";
    const char *verb = line->words.count > 1 ? line->words.items[1] : "list";

    if (!arguments_check_name(arena, name, verb, error))
        return false;
    *command = find(name, find(name, NULL)->verb == NULL ? NULL : verb);
    if (text_equal(name, "token"))
        return choose_token_path(arena, line, is_direct, error);
    if (text_equal(name, "restore") && !choose_restore(arena, line, command, error))
        return false;
    *is_direct = (*command)->run == NULL;
    return true;
}
