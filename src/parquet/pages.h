/* Decoding the pages of a flat int64 column. The numbers are those of parquet.thrift. */
#ifndef TARN_PARQUET_PAGES_H
#define TARN_PARQUET_PAGES_H

#include "file.h"

/* Where values go. A decoder that finds its bytes wrong fails with pages_refuse_damaged. */
typedef struct {
    Int64Sink *sink;
    void *context;
    Error *error;
} ValueOutput;

/* One column of one row group. */
typedef struct {
    Bytes bytes;
    int64_t codec, value_count;
    bool is_optional;
} ColumnChunk;

bool pages_read(Arena *arena, const ColumnChunk *chunk, const ValueOutput *output);
bool pages_refuse_damaged(Error *error);

/* Each of these gives exactly `count` values, or fails. */
bool encoding_read_plain(Bytes bytes, int64_t count, const ValueOutput *output);
/* Runs and bit-packed groups of `width` bits, as levels and dictionary indexes are stored. */
bool encoding_read_hybrid(Bytes bytes, unsigned width, int64_t count, const ValueOutput *output);
bool encoding_read_deltas(Bytes bytes, int64_t count, const ValueOutput *output);
/* Up to eight little-endian bytes. */
uint64_t encoding_number(Bytes bytes);

#endif
