/* How a table remembers a file that it has loaded. */
#ifndef TARN_LAKE_LOADED_FILES_H
#define TARN_LAKE_LOADED_FILES_H

#include "tarn/base/vector.h"

typedef struct {
    const char *name; /* a complete path, or what a client calls its upload */
    int64_t name_digest, content_digest;
} LoadedFile;

typedef VECTOR(LoadedFile) LoadedFiles;

#endif
