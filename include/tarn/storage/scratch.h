/* Lending a local file to a temporary folder without copying it. */
#ifndef TARN_STORAGE_SCRATCH_H
#define TARN_STORAGE_SCRATCH_H

#include "tarn/storage.h"

/*
 * Gives a local file the unused name `to`, as a hard link that is not durable. Whoever writes to `to` changes the file
 * itself. False if there can be no link, as for an object in a bucket or a file on another file system. Blocks.
 */
bool storage_link_scratch(const Storage *storage, Arena *arena, const char *from, const char *to);

#endif
