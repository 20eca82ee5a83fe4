/* Collects the columns of a file that do not fit a table, and reports them in one error. */
#ifndef TARN_PARQUET_MISFITS_H
#define TARN_PARQUET_MISFITS_H

#include "tarn/base/error.h"
#include "tarn/base/vector.h"

/* No message has room for more names than this, so later ones need not be spelt in full. */
#define MISFIT_NAME_LIMIT 400

typedef struct {
    const char *column;
    const char *reason; /* follows the column's name in a sentence */
} Misfit;

typedef struct {
    VECTOR(Misfit) list;
    bool has_missing, has_extra, has_other;
} Misfits;

/* Fills `error` and returns false. Reasons give way to names when the message cannot hold both. */
bool misfits_report(const Misfits *misfits, Error *error);

#endif
