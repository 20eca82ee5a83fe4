/* Reading a command line: telling flags from words, choosing the command, and checking what it was given. */
#ifndef TARN_CLI_USAGE_ARGUMENTS_H
#define TARN_CLI_USAGE_ARGUMENTS_H

#include "cli/config/settings.h"
#include "commands.h"

typedef struct {
    const char *typed;      /* with its dashes, and without its value */
    FlagId id;              /* FLAG_COUNT if no command has it */
    const Setting *setting; /* if it is one of those */
    bool is_negated;
    const char *value; /* NULL for a bare switch, and if it is missing */
} GivenFlag;

typedef struct {
    TextList words; /* the command's name, its verb and its operands */
    VECTOR(GivenFlag) flags;
    int name_position; /* of the first word, among the arguments */
    bool asks_for_help;
    bool has_ended_flags; /* with -- */
} CommandLine;

/* A command for a running server, with all that it was given. */
typedef struct {
    const CommandSpec *command;
    TextList operands;
    TextList values[FLAG_COUNT]; /* a switch has "true" or "false", and a count has only digits */
} Invocation;

/* Flags may stand anywhere. Nothing is refused yet. */
CommandLine arguments_split(Arena *arena, int count, char *const *arguments);
bool given_flag_takes_value(const GivenFlag *flag);

/* choice.c. `is_direct` says that the command runs without a server. */
bool arguments_choose_command(Arena *arena, const CommandLine *line, const CommandSpec **command, bool *is_direct,
                              Error *error);
/* Fails unless a command has this name and, if it has verbs and one is given, this verb. */
bool arguments_check_name(Arena *arena, const char *name, const char *verb, Error *error);

bool invocation_read(Arena *arena, const CommandLine *line, const CommandSpec *command, Invocation *invocation,
                     Error *error);
/* NULL if the flag was not given. */
const char *invocation_text(const Invocation *invocation, FlagId id);
bool invocation_is_on(const Invocation *invocation, FlagId id);
int64_t invocation_count(const Invocation *invocation, FlagId id, int64_t fallback);
/* NULL if an optional one was left out. */
const char *invocation_operand(const Invocation *invocation, size_t position);

/* Without the blanks and line ends around it, which come along when a value is pasted or read from a file. */
const char *arguments_trim(Arena *arena, const char *text);
/* The trimmed value, or NULL if that is empty. */
const char *arguments_variable(Arena *arena, const char *name);

#endif
