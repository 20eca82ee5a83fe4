/* The embedded PostgreSQL: a child process that lives as long as Tarn and is restarted when it dies. */
#ifndef TARN_CLI_POSTGRES_H
#define TARN_CLI_POSTGRES_H

#include "tarn/base/error.h"

typedef struct Postgres Postgres;

/* Blocks until it accepts connections. Creates what `data_dir` lacks. The calling thread must outlive the result. */
bool postgres_start(const char *data_dir, Postgres **postgres, Error *error);
/* The same, but if a Tarn is serving `data_dir` it uses that one's PostgreSQL, which stopping then leaves alone. */
bool postgres_start_or_join(const char *data_dir, Postgres **postgres, Error *error);
bool postgres_was_joined(const Postgres *postgres);
/* Holds no secret and nothing that needs quoting, and is the same on every start. */
const char *postgres_connection_string(const Postgres *postgres);
/* The data folder's real name. */
const char *postgres_data_dir(const Postgres *postgres);
/* The folder for the lake's files, ending in a slash. */
const char *postgres_data_path(const Postgres *postgres);
void postgres_stop(Postgres *postgres);

#endif
