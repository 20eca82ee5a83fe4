/* The body of POST commit, from JSON to the model. No I/O. */
#ifndef TARN_API_COMMIT_REQUEST_H
#define TARN_API_COMMIT_REQUEST_H

#include "tarn/json.h"
#include "tarn/lake/commit/request.h"

/* Reads all of a commit but its idempotency key, which is in the headers. `commit` points into `body`. */
bool decode_commit(Arena *arena, json_t *body, const Rights *rights, CommitRequest *commit, Error *error);
/* The operations and what they name, for the audit line. The text stops growing once it is past `limit` bytes. */
const char *describe_operations(Arena *arena, const CommitRequest *commit, size_t limit);

#endif
