/*
 * Imports by a confined caller into a table that shares its folder with another. A file that the other table's writers
 * have not committed is in no catalog, and only its random name protects it. So no pattern may find or spell out a name
 * that an engine gives.
 */
#ifndef TARN_COMMIT_IMPORT_SHARED_FOLDER_H
#define TARN_COMMIT_IMPORT_SHARED_FOLDER_H

#include "tarn/commit/import_paths.h"

/* Whether a live table that the caller may not write has the same folder. */
bool shared_folder_detect(DbConnection *db, Arena *arena, const Rights *rights, const Table *table, bool *is_shared,
                          Error *error);
/* Before the patterns are matched: refuses one whose answer would tell part of such a name. */
bool shared_folder_check_patterns(const TextList *patterns, Error *error);
/* Afterwards: refuses a pattern that has found such a name. */
bool shared_folder_check_matches(const TextList *patterns, const ImportPaths *found, Error *error);

#endif
