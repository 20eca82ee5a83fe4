/* ServerState pg_dump and pg_restore, with the user's environment and terminal. */
#ifndef TARN_CLI_CLIENT_PROGRAM_H
#define TARN_CLI_CLIENT_PROGRAM_H

#include "tarn/db/backup.h"

/*
 * The --dbname argument for a database on one of its servers. Other users can see arguments, so its password goes into
 * the environment.
 */
bool client_program_connection(Arena *arena, const char *url, ServerAddress server, const char **argument,
                               Error *error);
/* The first argument is a program on the PATH, and NULL ends them. Fails unless it succeeds. */
bool client_program_run(const char *const *arguments, Error *error);

#endif
