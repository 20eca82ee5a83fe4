/* The statistics of a column chunk. */
#ifndef TARN_PARQUET_WRITE_STATISTICS_H
#define TARN_PARQUET_WRITE_STATISTICS_H

#include "tree.h"

/* Writes them as the field `id`. `values` are those of the leaf, as in encode.h. */
void statistics_emit(Arena *arena, const SchemaNode *leaf, const Bytes *values, OpenStruct *metadata, int id);

#endif
