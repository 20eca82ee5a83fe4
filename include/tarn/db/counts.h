/* What the catalog says of a table's rows and files at several snapshots. Call it inside one read transaction. */
#ifndef TARN_DB_COUNTS_H
#define TARN_DB_COUNTS_H

#include "tarn/db.h"

/* What happened after one of the snapshots, through the next. The last three may be negative. */
typedef struct {
    int64_t rows_added, rows_removed, files_added, files_removed;
    int64_t size_bytes, inlined_rows, inlined_deletes;
} Movement;

/* A file whose rows, or deletes, may belong to a later span than the one in which it begins. */
typedef struct {
    const char *path;
    bool path_is_relative;
    bool is_delete_file;
    bool is_readable; /* it is Parquet, and not encrypted */
    int64_t begin, partial_max, row_count;
} MixedFile;

typedef VECTOR(MixedFile) MixedFiles;

typedef struct {
    IdList ids;           /* ascending. Each ends a span, and the first span has all of history before it. */
    IdList next_file_ids; /* of each */
} Spans;

/* A catalog may claim any number of rows or bytes, so sums stop at the ends of the range. Each can be negated. */
static inline int64_t counts_add(int64_t left, int64_t right)
{
    int64_t sum;

    if (__builtin_add_overflow(left, right, &sum))
        return right > 0 ? INT64_MAX : -INT64_MAX;
    return MAX_OF(sum, -INT64_MAX);
}

/* Adds to one movement for each span. All of a mixed file is counted where it begins. */
bool db_count_movements(DbConnection *db, Arena *arena, int64_t table_id, const Spans *spans, Movement *movements,
                        MixedFiles *mixed, Error *error);

#endif
