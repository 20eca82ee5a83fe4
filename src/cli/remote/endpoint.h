/* Where the server is, which of its lakes is meant, and who is calling. */
#ifndef TARN_CLI_REMOTE_ENDPOINT_H
#define TARN_CLI_REMOTE_ENDPOINT_H

#include "cli/usage/arguments.h"

#define DEFAULT_URL "http://127.0.0.1:7474"

typedef struct {
    const char *url; /* with any prefix of the paths, and no final slash */
    bool is_loopback;
    const char *lake;
    const char *token, *ca_file; /* each may be NULL */
} ServerEndpoint;

/* From the flags, or else from the variables. No error repeats the token or the URL, which could hold one. */
bool endpoint_find(Arena *arena, const Invocation *invocation, ServerEndpoint *endpoint, Error *error);

#endif
