/* The server's messages name options as the API has them. At a command line, they should name the flags. */
#ifndef TARN_CLI_USAGE_WORDING_H
#define TARN_CLI_USAGE_WORDING_H

#include "flags.h"

/* Turns "set merge_schema" into "set --merge-schema", for the flags in the set. Users' text stays as it is. */
const char *wording_name_flags(Arena *arena, const char *message, FlagSet flags);

#endif
