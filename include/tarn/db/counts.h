/*
 * What the catalog says of a table's rows and files at several snapshots. The snapshots cut the table's history into
 * spans, and each span gets the changes that happened in it. Call it inside one read transaction.
 */
#ifndef TARN_DB_COUNTS_H
#define TARN_DB_COUNTS_H

#include "tarn/db.h"
#include "tarn/lake/counts.h"

typedef struct {
    IdList ends;          /* the last snapshot of each span, ascending; the first span has all history up to its end */
    IdList next_file_ids; /* of each of those snapshots */
} SnapshotSpans;

/* A file whose rows, or deletes, may belong to a later span than the one in which it begins. */
typedef struct {
    const char *path;
    bool path_is_relative;
    bool is_delete_file;
    bool is_readable; /* it is Parquet, and not encrypted */
    int64_t begin, partial_max, row_count;
    int64_t size_bytes; /* 0 for a delete file */
} MultiSnapshotFile;

typedef VECTOR(MultiSnapshotFile) MultiSnapshotFiles;

/* Adds to one delta for each span. Every row of the `files` that it lists is counted where the file begins. */
bool db_count_deltas(DbConnection *db, Arena *arena, int64_t table_id, const SnapshotSpans *spans, CountsDelta *deltas,
                     MultiSnapshotFiles *files, Error *error);
/* The highest id of a data file that a flush or a merge has dated back to one of the spans. It is left if there is
 * none. */
void db_read_last_backdated_file(DbConnection *db, int64_t table_id, const SnapshotSpans *spans, int64_t *file_id);

#endif
