/* Shared by the parts of the local driver. */
#ifndef TARN_STORAGE_LOCAL_LOCAL_H
#define TARN_STORAGE_LOCAL_LOCAL_H

#include <sys/stat.h>

#include "storage/driver.h"

/* Reports `errno` for an action such as "write". */
bool local_fail_to(const char *action, const char *path, Error *error);
/* The same for reading, where the path may be missing. */
bool local_fail(const char *path, Error *error);
/* Follows every link of `path`, which must end in an allowed location. `real` has room for PATH_MAX bytes. */
bool local_resolve(const Storage *storage, const char *path, char *real, struct stat *status, Error *error);
bool local_require_file(const char *path, const struct stat *status, Error *error);
/* Opens a regular file for reading. */
bool local_open(const Storage *storage, const char *path, int *descriptor, int64_t *size, Error *error);

/* Both give what has just been made the permissions of the folder that holds it, as far as the system allows. */
void local_inherit_permissions(int descriptor, const char *path);
void local_share_folder(const char *path);
/* Adds a hint on who may write the folder that holds `path`. */
void local_explain_denial(const char *path, Error *error);

/* Makes the folder and those above it, durably. */
bool local_make_folder(const Storage *storage, Arena *arena, const char *folder, Error *error);
bool local_sync_folder(const char *folder, Error *error);

bool local_glob(const ResolvedPath *pattern, Arena *arena, TextList *paths, Error *error);
bool local_duplicate(const ResolvedPath *target, Arena *arena, FileDuplicate *files, size_t count, Error *error);
bool local_create(const ResolvedPath *file, Arena *arena, const CopySource *source, bool is_scratch, Error *error);
bool local_put(const ResolvedPath *file, Arena *arena, Bytes content, bool replaces, Error *error);
bool local_remove(const ResolvedPath *file, Arena *arena, Error *error);
bool local_list(const ResolvedPath *folder, ListingSink *sink, void *context, Error *error);

#endif
