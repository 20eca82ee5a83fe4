/*
 * Committing a flush or a compaction.
 * src/maintain/README.md says what each kind does to history.
 */
#ifndef TARN_COMMIT_REWRITE_H
#define TARN_COMMIT_REWRITE_H

#include "tarn/commit/stored_parquet.h"
#include "tarn/db/paths.h"
#include "tarn/db/rewrite.h"
#include "tarn/lake/rewrite.h"

/* These add up, so that the order of rows does not matter. */
uint64_t rewrite_digest(int64_t id, int64_t snapshot);
/* Inlined deletes after `through` are left out. */
uint64_t rewrite_digest_deletes(const DeleteFiles *files, const InlinedDeletes *inlined, int64_t through);

typedef struct {
    int64_t id;
    const char *path; /* complete */
    int64_t size_bytes;
} RetiredFile;

typedef VECTOR(RetiredFile) RetiredFiles;

/*
 * For files whose rows this transaction has removed: schedules those for clean-up that lie in the data path and that no
 * other row has. Adds their number to `*count`.
 */
bool files_retire(Database *database, DbConnection *db, Arena *arena, const RetiredFiles *files, int64_t *count,
                  Error *error);
/* Whether other contents have been put at the path since it was scheduled. A missing file has none. */
bool file_is_overwritten(const Storage *storage, Arena *arena, const ScheduledFile *file, bool *is_overwritten,
                         Error *error);
/* Adds the delete files. */
void files_list_retired(Arena *arena, const char *folder, const DeleteFiles *deletes, RetiredFiles *files);

/* A bound of the catalog, in either of its spellings. False for NULL, NaN or anything else that bounds nothing. */
bool stats_parse_bound(Arena *arena, Type type, const char *text, Value *value);

#endif
