/* Keeping a file that was written in a temporary folder. */
#ifndef TARN_STORAGE_KEEP_H
#define TARN_STORAGE_KEEP_H

#include "tarn/storage.h"

/* Like a durable storage_copy, but by a hard link where that gives the same file. Nothing may write to `from` again. */
bool storage_keep_scratch(const Storage *source, Arena *arena, const char *from, const Storage *target, const char *to,
                          Error *error);

#endif
