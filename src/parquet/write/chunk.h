/* Writing one column of one row group: its pages, and what the footer says of them. */
#ifndef TARN_PARQUET_WRITE_CHUNK_H
#define TARN_PARQUET_WRITE_CHUNK_H

#include "tarn/parquet/writer.h"
#include "tree.h"

/*
 * Appends the leaf's entries to `file`, which holds the file from its first byte, and a ColumnChunk to `footer`.
 * Returns the size that the pages would have without compression.
 */
int64_t chunk_write(const SchemaNode *leaf, const ParquetWriteOptions *options, Buffer *file, Buffer *footer);

#endif
