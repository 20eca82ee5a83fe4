/* What the table of commands says about itself: as help, as the man page, and to a shell that completes a word. */
#ifndef TARN_CLI_USAGE_HELP_H
#define TARN_CLI_USAGE_HELP_H

#include <stdio.h>

#include "tarn/base/arena.h"

void help_print_overview(Arena *arena, FILE *out);
/* Of every command with this name and, unless that is NULL or it has none, this verb. */
void help_print_command(Arena *arena, const char *name, const char *verb);
/* The man page's sections on commands and flags. */
void help_print_roff(Arena *arena);

/*
 * completion.c. `text` is a shell's command line up to the cursor. The first line that is printed is `files` or
 * `words`, and any others are the words that may stand in place of the last one. It prints no error.
 */
void completion_print(Arena *arena, const char *text);

#endif
