/*
 * Where a driver gets its keys. It asks its provider before each request and each signed URL, and keeps nothing, so a
 * provider may replace keys at any time. The only provider is the static one, which has the keys from the settings.
 */
#ifndef TARN_STORAGE_CREDENTIALS_H
#define TARN_STORAGE_CREDENTIALS_H

#include "tarn/base/arena.h"
#include "tarn/base/error.h"

typedef struct {
    const char *key_id, *secret;
    const char *session_token; /* NULL unless the key is temporary */
} Credentials;

/* The first member of each provider's own state. */
typedef struct CredentialProvider CredentialProvider;

struct CredentialProvider {
    /*
     * Gives keys that are valid now, and stay readable as long as `arena`. Any thread may call it, the event loop too
     * when a plan signs URLs, so a provider must renew its keys ahead of time and not wait here.
     */
    bool (*get)(CredentialProvider *provider, Arena *arena, Credentials *credentials, Error *error);
    void (*close)(CredentialProvider *provider); /* may be NULL */
};

/* The texts are not copied. */
CredentialProvider *credentials_static(Arena *arena, Credentials credentials);

#endif
