#include "help.h"

#include <string.h>

#include "cli/config/settings.h"
#include "commands.h"
#include "tarn/base/text.h"

#define PARAGRAPH_WIDTH 100
#define TERM_WIDTH 30

#define ABOUT_SETTINGS "It finds the lake by the flags of tarn serve, such as --data-dir, --database or --config."
#define ABOUT_BOTH_PATHS                                                                                               \
    "With --data-dir, --database or --config, or their variables, it needs no server and no token, and goes straight " \
    "to the database. That is how the first token is made."

/* Help and the man page say the same, and differ only in how they set it. */
typedef struct {
    Arena *arena;
    FILE *out;
    bool is_roff;
} HelpPage;

static void put_roff(const HelpPage *page, const char *text)
{
    for (; *text != '\0'; text++) {
        const char *escape = *text == '\\' ? "\\e" : *text == '-' ? "\\-" : *text == '\'' ? "\\(aq" : NULL;

        if (escape != NULL)
            fputs(escape, page->out);
        else
            fputc(*text, page->out);
    }
}

static void put_paragraph(const HelpPage *page, const char *text)
{
    if (page->is_roff) {
        fputs(".PP\n\\&", page->out);
        put_roff(page, text);
        fputc('\n', page->out);
        return;
    }
    fputc('\n', page->out);
    while (*text != '\0') {
        size_t size = strlen(text);

        if (size > PARAGRAPH_WIDTH)
            size = (size_t)((const char *)memrchr(text, ' ', PARAGRAPH_WIDTH + 1) - text);
        fprintf(page->out, "%.*s\n", (int)size, text);
        text += size + (text[size] == ' ');
    }
}

static void put_entry(const HelpPage *page, const char *term, const char *meaning)
{
    if (!page->is_roff) {
        fprintf(page->out, "  %-*s %s\n", TERM_WIDTH, term, meaning);
        return;
    }
    fputs(".TP\n\\fB", page->out);
    put_roff(page, term);
    fputs("\\fR\n\\&", page->out);
    put_roff(page, meaning);
    fputc('\n', page->out);
}

static void put_flags(const HelpPage *page, FlagSet set)
{
    for (FlagId id = 0; id < FLAG_COUNT; id++) {
        const FlagSpec *flag = &FLAGS[id];
        const char *term = flag_spelling(page->arena, id);

        if (!(set & FLAG_BIT(id)))
            continue;
        if (flag->alias != NULL && strlen(flag->alias) == 1)
            term = arena_printf(page->arena, "%s, -%s", term, flag->alias);
        if (flag->placeholder != NULL)
            term = arena_printf(page->arena, "%s %s", term, flag->placeholder);
        put_entry(page, term, flag->help);
    }
}

static void put_settings(const HelpPage *page)
{
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        put_entry(page,
                  arena_printf(page->arena, "--%s%s%s", setting->flag, setting->placeholder[0] == '\0' ? "" : " ",
                               setting->placeholder),
                  setting->fallback == NULL
                      ? setting->help
                      : arena_printf(page->arena, "%s (default %s)", setting->help, setting->fallback));
    }
}

static void put_command(const HelpPage *page, const CommandSpec *command)
{
    bool is_serve = text_equal(command->name, "serve");

    if (page->is_roff) {
        fputs(".SS ", page->out);
        put_roff(page, command_synopsis(page->arena, command));
        fputc('\n', page->out);
    } else {
        fprintf(page->out, "Usage: %s [FLAGS]\n", command_synopsis(page->arena, command));
    }
    put_paragraph(page,
                  arena_printf(page->arena, "%c%s.%s%s", command->summary[0] - 'a' + 'A', command->summary + 1,
                               command->details == NULL ? "" : " ", command->details == NULL ? "" : command->details));
    if (command->takes_settings && !is_serve)
        put_paragraph(page, command->run != NULL ? ABOUT_BOTH_PATHS : ABOUT_SETTINGS);
    if (!page->is_roff && (command->flags != 0 || is_serve))
        put_paragraph(page, "Flags:");
    put_flags(page, command->flags);
    if (is_serve)
        put_settings(page);
}

static void put_client_flags(const HelpPage *page)
{
    put_paragraph(page, "Every command for a running server reads TARN_URL, TARN_TOKEN and TARN_LAKE, and takes:");
    put_flags(page, CLIENT_FLAGS);
}

void help_print_overview(Arena *arena, FILE *out)
{
    HelpPage page = {.arena = arena, .out = out};

    fputs("Tarn is a catalog server for DuckLake.\n", out);
    put_paragraph(&page, "The server, and commands that go straight to its database:");
    COMMAND_EACH (command) {
        if (command->run == NULL)
            put_entry(&page, command_synopsis(arena, command), command->summary);
    }
    put_paragraph(&page, "Commands for a running server:");
    COMMAND_EACH (command) {
        if (command->run != NULL)
            put_entry(&page, command_synopsis(arena, command), command->summary);
    }
    put_client_flags(&page);
    put_paragraph(&page, "tarn COMMAND --help lists a command's own flags, and tarn --version prints the version.");
}

void help_print_command(Arena *arena, const char *name, const char *verb)
{
    HelpPage page = {.arena = arena, .out = stdout};
    bool is_first = true;
    bool has_client = false;

    COMMAND_EACH (command) {
        if (!command_is_named(command, name, command->verb == NULL ? NULL : verb))
            continue;
        if (!is_first)
            putchar('\n');
        put_command(&page, command);
        is_first = false;
        has_client |= command->run != NULL;
    }
    if (has_client)
        put_client_flags(&page);
}

void help_print_roff(Arena *arena)
{
    HelpPage page = {.arena = arena, .out = stdout, .is_roff = true};

    puts(".SH COMMANDS FOR A RUNNING SERVER");
    put_client_flags(&page);
    COMMAND_EACH (command) {
        if (command->run != NULL)
            put_command(&page, command);
    }
    puts(".SH THE SERVER AND ITS DATABASE");
    COMMAND_EACH (command) {
        if (command->run == NULL)
            put_command(&page, command);
    }
}
