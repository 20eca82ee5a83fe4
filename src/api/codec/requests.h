/* The body of POST commit, from JSON to the model. No I/O. */
#ifndef TARN_API_CODEC_REQUESTS_H
#define TARN_API_CODEC_REQUESTS_H

#include "tarn/commit.h"

/* `commit` has its arena, its rights, and a `base_snapshot` of NONE. */
bool decode_commit(json_t *body, Commit *commit, Error *error);

#endif
