/* The one table of commands. Parsing, help, the man page and completion all follow it. */
#ifndef TARN_CLI_USAGE_COMMANDS_H
#define TARN_CLI_USAGE_COMMANDS_H

#include "flags.h"
#include "tarn/base/error.h"

typedef struct Remote Remote;

/* A command that has both ways to run is `tarn token`. */
typedef struct {
    const char *name;
    const char *verb;     /* the second word, or NULL. Without one, a command means its verb `list`. */
    const char *operands; /* such as "TABLE FILE..." or "[TABLE]"; the words tell completion what to offer */
    const char *summary;
    const char *details; /* a paragraph, or NULL */
    FlagSet flags;
    /* On a running server. It also takes CLIENT_FLAGS. */
    bool (*run)(Remote *remote, Error *error);
    /* Without a server. It reads the arguments after its name itself, and returns the exit status. */
    int (*run_directly)(Arena *arena, int count, char **arguments);
    bool takes_settings;
} CommandSpec;

/* The last has no name. */
extern const CommandSpec COMMANDS[];

#define COMMAND_EACH(command) for (const CommandSpec *command = COMMANDS; (command)->name != NULL; (command)++)

/* Whether it has this name and, unless that is NULL, this verb. */
bool command_is_named(const CommandSpec *command, const char *name, const char *verb);
FlagSet command_flags(const CommandSpec *command);
/* Such as "tag create". */
const char *command_title(Arena *arena, const CommandSpec *command);
/* Such as "tarn tag create NAME". */
const char *command_synopsis(Arena *arena, const CommandSpec *command);
/* The operand at this position without its brackets and dots, or NULL if the command takes no such one. */
const char *command_operand(Arena *arena, const CommandSpec *command, size_t position, bool *is_optional);

#endif
