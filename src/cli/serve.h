/* tarn serve and tarn routes. */
#ifndef TARN_CLI_SERVE_H
#define TARN_CLI_SERVE_H

#include "tarn/base/arena.h"

/* Serves until SIGTERM or SIGINT, and answers the requests in flight before it returns the exit status. */
int command_serve(Arena *arena, int count, char **arguments);
int command_routes(Arena *arena, int count, char **arguments);

#endif
