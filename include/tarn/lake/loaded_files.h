/* How a table remembers a file that it has loaded. */
#ifndef TARN_LAKE_LOADED_FILES_H
#define TARN_LAKE_LOADED_FILES_H

#include "tarn/base/vector.h"

/* A file's content is known by its size and this many of its last bytes, which take one read. */
#define LOADED_TAIL_SIZE ((size_t)64 * 1024)

typedef struct {
    const char *name; /* a complete path, or what a client calls its upload */
    int64_t name_digest, content_digest;
} LoadedFile;

typedef VECTOR(LoadedFile) LoadedFiles;

#endif
