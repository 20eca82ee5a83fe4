/* Keeping a lake's callers out of another lake that lies in its data path, whichever server that one has. */
#ifndef TARN_COMMIT_INNER_LAKES_H
#define TARN_COMMIT_INNER_LAKES_H

#include "tarn/storage.h"

/*
 * Fails with `forbidden` if a folder between the data path and one of the paths has an owner file. A folder without one
 * is not read again in the same minute. Blocks.
 */
bool inner_lakes_refuse(const Storage *storage, Arena *arena, const char *data_path, const TextList *paths,
                        Error *error);

#endif
