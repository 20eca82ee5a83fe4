/*
 * Committing a flush or a compaction.
 * src/maintain/README.md says what each kind does to history.
 */
#ifndef TARN_COMMIT_REWRITE_H
#define TARN_COMMIT_REWRITE_H

#include "tarn/commit/stored_parquet.h"
#include "tarn/db/paths.h"
#include "tarn/db/rewrite.h"

typedef enum {
    REWRITE_FLUSH_ROWS,    /* inlined rows to backdated data files */
    REWRITE_FLUSH_DELETES, /* all deletes of each data file to one backdated delete file */
    REWRITE_MERGE,         /* files without deletes to one backdated file */
    REWRITE_REPLACE,       /* the live rows of files to one that begins now */
    REWRITE_KIND_COUNT,
} RewriteKind;

typedef struct {
    /* What is planned. */
    const char *name;    /* relative to the table's folder */
    bool is_delete_file; /* in a flush of rows, for the output before it */
    int64_t row_count;
    uint64_t digest;      /* of each row's id or position with its snapshot; see rewrite_digest */
    IdRange snapshots;    /* of its rows, if it is backdated */
    int64_t data_file_id; /* of a delete file for an existing one */
    int64_t partition_id;
    TextList partition_values;
    /* What was written. */
    int64_t size_bytes, footer_size;
    ColumnStatsList stats;
    RowKeys keys; /* of flushed rows, in the file's order */
} RewriteOutput;

typedef struct {
    const char *task_id;
    RewriteKind kind;
    int64_t table_id;
    int64_t snapshot; /* at which it was planned */
    const char *inlined_table;
    IdList file_ids;         /* of the data files that it reads or writes deletes for, ascending */
    uint64_t deletes_digest; /* of their deletes then */
    VECTOR(RewriteOutput) outputs;
} Rewrite;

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
