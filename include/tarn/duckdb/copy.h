/* Having DuckDB write a data file. */
#ifndef TARN_DUCKDB_COPY_H
#define TARN_DUCKDB_COPY_H

#include "tarn/parquet/writer.h"

/* The options of a COPY, apart from field ids and dictionaries. `memory` is what each thread has of the process's. */
void sql_write_parquet_options(Buffer *sql, const ParquetWriteOptions *options, const char *compression, size_t memory,
                               const Column *columns, size_t count);

#endif
