/* From a record batch's metadata and bytes to its arrays, unpacking what is compressed. */
#ifndef TARN_ROWS_ARROW_BATCH_H
#define TARN_ROWS_ARROW_BATCH_H

#include "array.h"

/* On the memory of one batch, and on that of all dictionaries. What is not compressed takes none. */
#define ARROW_MEMORY_LIMIT (512 * MEBIBYTE)

typedef struct {
    FlatTable header; /* a RecordBatch */
    Bytes body;
    Arena *arena;
    size_t memory_limit; /* to which the arena may grow */
} ArrowBatch;

/* Gives a struct with a child for each of the fields. */
bool arrow_load_batch(const ArrowBatch *batch, const ArrowField *fields, size_t count, ArrowArray *root, Error *error);

#endif
