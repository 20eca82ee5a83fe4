/* Verifying a JWT with the provider's cached keys. tarn/auth.h has the rest of Issuer. */
#ifndef TARN_AUTH_ISSUER_H
#define TARN_AUTH_ISSUER_H

#include "tarn/auth.h"

/* AUTH_PENDING means that the keys must be fetched first, which `wait` does not allow. */
AuthState issuer_identify(Issuer *issuer, Arena *arena, Bytes token, AuthWait wait, Caller *caller, Error *error);

#endif
