/* Collects the columns of a file that do not fit a table, and reports them in one error. */
#ifndef TARN_PARQUET_MISMATCHES_H
#define TARN_PARQUET_MISMATCHES_H

#include "tarn/base/error.h"
#include "tarn/base/vector.h"

/* No message has room for more names than this, so later ones need not be spelt in full. */
#define MISMATCH_NAME_LIMIT 400

typedef struct {
    const char *column;
    const char *reason; /* follows the column's name in a sentence */
} Mismatch;

typedef struct {
    VECTOR(Mismatch) list;
    bool has_missing, has_extra, has_other;
} Mismatches;

/* Fills `error` and returns false. Reasons give way to names when the message cannot hold both. */
bool mismatches_report(const Mismatches *mismatches, Error *error);

#endif
