/* The entry point. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/client/client.h"
#include "cli/usage/help.h"
#include "command.h"
#include "tarn/base/text.h"

static int print_help(Arena *arena, const CommandLine *line)
{
    size_t first = line->words.count > 0 && text_equal(line->words.items[0], "help");
    const char *verb = line->words.count > first + 1 ? line->words.items[first + 1] : NULL;
    Error error;

    if (line->words.count == first)
        help_print_overview(arena, stdout);
    else if (arguments_check_name(arena, line->words.items[first], verb, &error))
        help_print_command(arena, line->words.items[first], verb);
    else
        return command_report(&error, EXIT_USAGE);
    return EXIT_SUCCESS;
}

/* Such a command takes its words first, so the flags before its name go to the end. */
static int run_directly(Arena *arena, const CommandSpec *command, int name_position, int count, char **arguments)
{
    char **others = ARENA_ARRAY(arena, char *, (size_t)count);

    for (int i = 1; i < count; i++)
        others[i - 1] = arguments[(name_position + i) % count];
    return command->run_directly(arena, count - 1, others);
}

static int run_command(Arena *arena, int count, char **arguments)
{
    CommandLine line = arguments_split(arena, count, arguments);
    const CommandSpec *command;
    Invocation invocation;
    bool is_direct;
    Error error;

    if (line.asks_for_help || (line.words.count > 0 && text_equal(line.words.items[0], "help")))
        return print_help(arena, &line);
    if (!arguments_choose_command(arena, &line, &command, &is_direct, &error))
        return command_report(&error, EXIT_USAGE);
    if (is_direct)
        return run_directly(arena, command, line.name_position, count, arguments);
    if (!invocation_read(arena, &line, command, &invocation, &error))
        return command_report(&error, EXIT_USAGE);
    return client_run(arena, &invocation);
}

/* --roff is for scripts/man-page, and --complete for the scripts in etc/completion. */
static int run(Arena *arena, int count, char **arguments)
{
    if (count < 2) {
        help_print_overview(arena, stderr);
        return EXIT_USAGE;
    }
    if (text_equal(arguments[1], "--version"))
        puts("tarn " TARN_VERSION);
    else if (text_equal(arguments[1], "--roff"))
        help_print_roff(arena);
    else if (text_equal(arguments[1], "--complete") && count == 3)
        completion_print(arena, arguments[2]);
    else
        return run_command(arena, count - 1, arguments + 1);
    return EXIT_SUCCESS;
}

int main(int count, char **arguments)
{
    Arena *arena = arena_new();
    int status = run(arena, count, arguments);

    arena_free(arena);
    return status;
}
