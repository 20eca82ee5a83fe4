/* What the commands that work on one lake and then end have in common. */
#ifndef TARN_CLI_COMMAND_H
#define TARN_CLI_COMMAND_H

#include "cli/config/config.h"
#include "exit_status.h"
#include "postgres.h"
#include "tarn/auth/access.h"

/* Prints the error, and returns `status`. */
int command_report(const Error *error, int status);

typedef struct {
    const char *name; /* without dashes */
    TextList values;  /* out */
} CommandFlag;

typedef struct {
    Arena *arena;
    TextList words; /* the arguments before the first flag */
    Config config;
    LakeOptions *lake;
    bool needs_lake;           /* so command_open creates none */
    const char *new_data_path; /* for command_open to record, or NULL */
    Postgres *postgres;
    Database *database;
    DbConnection *db;
} Command;

/* Takes the command's own flags and --lake. All others are those of `tarn serve`, and say where the lake is. */
bool command_parse(Arena *arena, int count, char **arguments, CommandFlag *flags, size_t flag_count, Command *command,
                   Error *error);
/* Starts or joins the embedded PostgreSQL, if that is the lake's. */
bool command_find_database(Command *command, Error *error);
/* The same, and opens the lake. */
bool command_open(Command *command, Error *error);
/* Call it after either, whether or not that succeeded. */
void command_close(Command *command);
/* The last value of a flag, or NULL. */
const char *command_value(const CommandFlag *flag);
/* LEVEL, LEVEL:schema:NAME and so on. */
bool command_parse_grant(Arena *arena, const char *text, GrantRequest *grant, Error *error);

/* Each gets the arguments after its name, and returns the exit status. */
int command_token(Arena *arena, int count, char **arguments);
int command_check(Arena *arena, int count, char **arguments);
int command_backup(Arena *arena, int count, char **arguments);
int command_restore(Arena *arena, int count, char **arguments);
int command_claim(Arena *arena, int count, char **arguments);

#endif
