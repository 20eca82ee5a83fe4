/* The provider of keys that never change. */
#include "credentials.h"

typedef struct {
    CredentialProvider provider;
    Credentials credentials;
} StaticProvider;

static bool get_static(CredentialProvider *provider, Arena *arena, Credentials *credentials, Error *error)
{
    (void)arena;
    (void)error;
    *credentials = CONTAINER_OF(provider, StaticProvider, provider)->credentials;
    return true;
}

CredentialProvider *credentials_static(Arena *arena, Credentials credentials)
{
    StaticProvider *self = ARENA_NEW(arena, StaticProvider);

    *self = (StaticProvider){.provider.get = get_static, .credentials = credentials};
    return &self->provider;
}
