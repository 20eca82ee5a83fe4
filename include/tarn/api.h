/*
 * Tarn's own HTTP protocol. It is a front end of the catalog: each handler decodes JSON into the model, calls the
 * catalog, and encodes what comes back.
 */
#ifndef TARN_API_H
#define TARN_API_H

#include "tarn/dispatch.h"

extern const Protocol API_PROTOCOL;

#endif
