/* How many rows and files a table has at a snapshot, and how that changed since an earlier one. */
#ifndef TARN_LAKE_COUNTS_H
#define TARN_LAKE_COUNTS_H

#include "tarn/base/common.h"

/* What happened after one snapshot, up to and including a later one. The last three may be negative. */
typedef struct {
    int64_t rows_added, rows_removed, files_added, files_removed;
    int64_t size_bytes, inlined_rows, inlined_deletes;
} CountsDelta;

typedef struct {
    int64_t rows, files, size_bytes, inlined_rows, inlined_deletes;
    CountsDelta delta; /* since the snapshot before it in the request */
    bool is_exact;     /* false if the rows of a file that was not read may be counted at too early a snapshot */
} TableCounts;

/* A catalog may claim any number of rows or bytes, so a sum stops at the ends of the range. It can always be negated.
 */
static inline int64_t counts_add(int64_t left, int64_t right)
{
    int64_t sum;

    if (__builtin_add_overflow(left, right, &sum))
        return right > 0 ? INT64_MAX : -INT64_MAX;
    return MAX_OF(sum, -INT64_MAX);
}

#endif
