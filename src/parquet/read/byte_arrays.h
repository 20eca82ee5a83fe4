/* The values of a flat column of short byte arrays, one at a time, so that it can be read beside another column. */
#ifndef TARN_PARQUET_READ_BYTE_ARRAYS_H
#define TARN_PARQUET_READ_BYTE_ARRAYS_H

#include "pages.h"

#define BYTE_ARRAY_LIMIT 4096

typedef struct {
    ChunkCursor pages;
    DataPage page; /* its count is that of the values to come */
    Thrift data;
    HybridCursor indexes;
    DeltaCursor prefix_sizes, sizes;
    uint32_t *dictionary_offsets;
    size_t dictionary_count;
    char *last; /* the value whose prefix the next one shares */
    size_t last_size;
} ByteArrayCursor;

/* The cursor ends with `arena`. */
ByteArrayCursor byte_arrays_open(Arena *arena, const ColumnChunk *chunk);
/* A reader of a column with NULLs calls this before each page, to follow its levels. */
bool byte_arrays_begin_page(ByteArrayCursor *cursor, Error *error);
/* The next value that is not NULL. It is valid until the next call. */
bool byte_arrays_next(ByteArrayCursor *cursor, Bytes *value, Error *error);

#endif
