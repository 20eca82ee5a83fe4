/* Matching the patterns of an import or a load, within what its caller may read. */
#ifndef TARN_COMMIT_IMPORT_PATHS_H
#define TARN_COMMIT_IMPORT_PATHS_H

#include "tarn/commit.h"

typedef struct {
    TextList paths;
    IdList patterns;        /* for each path, the position of the pattern that found it */
    const Storage *storage; /* narrowed for a confined caller */
    int64_t table_id;       /* the table that a confined caller's paths were checked for, else NONE */
} ImportPaths;

/* An error points to `table` or into `paths`. It borrows a connection for a confined caller. Blocks. */
bool import_find_paths(Committer *committer, Arena *arena, const Rights *rights, const ObjectName *table,
                       const TextList *patterns, ImportPaths *found, Error *error);

#endif
