/* What `tarn serve` is to do, once flags, environment and file have been weighed, in that order. */
#ifndef TARN_CLI_CONFIG_H
#define TARN_CLI_CONFIG_H

#include "tarn/api.h"

typedef struct {
    /* If set, the first lake lives in the embedded PostgreSQL, and its database and data path are not yet known. */
    const char *data_dir;
    const char *host;
    int port;
    size_t body_limit;
    LogLevel log_level;
    ApiOptions api;
} Config;

/* `arguments` are those after `serve`. The result lives in `arena`. No error repeats a connection string. */
bool config_load(Arena *arena, int count, char *const *arguments, Config *config, Error *error);

#endif
