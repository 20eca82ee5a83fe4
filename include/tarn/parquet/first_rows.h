/* Where a file's first rows are stored, so that a reader of a few need not fetch the rest. */
#ifndef TARN_PARQUET_FIRST_ROWS_H
#define TARN_PARQUET_FIRST_ROWS_H

#include "tarn/parquet.h"

/* How many bytes from the start of the file hold the row groups of its first `row_count` rows. All, if in doubt. */
int64_t parquet_size_of_first_rows(const ParquetSource *source, int64_t row_count);

#endif
