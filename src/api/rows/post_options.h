/* What the query and the headers of POST rows say about its body. Each function fails into `call->error`. */
#ifndef TARN_API_ROWS_POST_OPTIONS_H
#define TARN_API_ROWS_POST_OPTIONS_H

#include "tarn/dispatch/call.h"
#include "tarn/lake/load.h"

/* All but the key's hash. The format stays unknown if neither the query nor Content-Type gives it. */
bool post_read_options(Call *call, Upload *upload);
/* Takes a format that is still unknown from the start of the body, and refuses options that the format lacks. */
bool post_settle_format(Call *call, Bytes start, LoadOptions *options);
/* Adds whatever, apart from the body, tells two requests with one key apart. */
void post_hash_options(const Call *call, const Upload *upload, Sha256 *hash);

#endif
