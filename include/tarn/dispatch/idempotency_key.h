/* The header Idempotency-Key, which every protocol takes. */
#ifndef TARN_DISPATCH_IDEMPOTENCY_KEY_H
#define TARN_DISPATCH_IDEMPOTENCY_KEY_H

#include "tarn/dispatch/call.h"
#include "tarn/lake/commit/request.h"

/*
 * Sets the key's text, hash and time of arrival, if the request has the header. `target` says whatever tells two
 * requests with the same body apart, and may be empty.
 */
bool call_read_idempotency_key(Call *call, const char *target, IdempotencyKey *key);
/* The same without the hash, for a body that is not JSON. */
bool call_read_unhashed_key(Call *call, IdempotencyKey *key);

#endif
