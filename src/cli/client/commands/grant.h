/* Grants as the command line writes them, such as read:table:trips. */
#ifndef TARN_CLI_CLIENT_COMMANDS_GRANT_H
#define TARN_CLI_CLIENT_COMMANDS_GRANT_H

#include "cli/client/output.h"

/* Writes its members into an object that has been begun. */
bool client_write_grant(Remote *remote, JsonWriter *body, const char *text, Error *error);
const char *client_show_grant(Arena *arena, const json_t *grant);

#endif
