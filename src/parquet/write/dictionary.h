/* The distinct values of a column chunk. They are told apart by their bytes, so -0.0 is not 0.0. */
#ifndef TARN_PARQUET_WRITE_DICTIONARY_H
#define TARN_PARQUET_WRITE_DICTIONARY_H

#include "stored_type.h"

typedef struct {
    Bytes *entries; /* in the order of their first use */
    size_t count;
    uint32_t *indexes; /* for each value */
} ChunkDictionary;

/* False unless it clearly saves space, and its entries fit in `size_limit` bytes. */
bool dictionary_build(Arena *arena, const StoredType *type, const Bytes *values, size_t count, size_t size_limit,
                      ChunkDictionary *dictionary);

#endif
