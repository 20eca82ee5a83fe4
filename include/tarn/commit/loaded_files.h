/*
 * Remembering which files a table has loaded. A load describes its files, leaves out those that the table remembers,
 * and adds a note_loaded_files to its commit. That operation decides the race between two loads of one file.
 */
#ifndef TARN_COMMIT_LOADED_FILES_H
#define TARN_COMMIT_LOADED_FILES_H

#include "tarn/db.h"
#include "tarn/lake/load.h"
#include "tarn/lake/loaded_files.h"
#include "tarn/storage.h"

/* A name in the data path counts without that path, so that it stays the same when the lake moves. */
LoadedFile loaded_file_describe(const char *data_path, const char *name, int64_t size, Bytes tail);
/* For an upload with a source, whose body has this size and tail after gunzip. */
LoadedFile loaded_file_describe_upload(const char *data_path, const Upload *upload, int64_t size, Bytes tail);
/* Describes files in storage, in the order of their paths. Blocks. */
bool loaded_files_describe(const Storage *storage, Arena *arena, const char *data_path, const TextList *paths,
                           LoadedFiles *files, Error *error);
/*
 * Sets `is_loaded[i]` for each file that the table remembers, or that is listed a second time. Fails with
 * duplicate_file if it remembers only other content under a file's name: adding the rows and leaving them out could
 * both be wrong. Blocks.
 */
bool loaded_files_find(DbConnection *db, Arena *arena, int64_t table_id, const LoadedFiles *files, bool *is_loaded,
                       Error *error);

#endif
