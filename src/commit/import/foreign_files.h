/* What the catalog needs for a file whose writer did not know the lake: a name mapping, and a partition. */
#ifndef TARN_COMMIT_IMPORT_FOREIGN_FILES_H
#define TARN_COMMIT_IMPORT_FOREIGN_FILES_H

#include "commit/data/append.h"

bool mappings_load(CommitContext *context, int64_t table_id, Mappings *mappings, Error *error);
/* Of the first with the same fields, or else their count. */
size_t mappings_position(const Mappings *mappings, const Mapping *wanted);
/* Files of one layout share a mapping. Returns its id. */
int64_t mappings_find_or_add(CommitContext *context, int64_t table_id, Mappings *mappings, Mapping wanted);
/* A file that is not provably in one partition goes in without one. Its bounds still prune. */
void file_derive_partition(Arena *arena, const Table *table, const FileBuckets *buckets, NewFile *file);

#endif
