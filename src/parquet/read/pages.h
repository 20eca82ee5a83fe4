/* Decoding the pages of a flat column. The numbers are those of parquet.thrift. */
#ifndef TARN_PARQUET_READ_PAGES_H
#define TARN_PARQUET_READ_PAGES_H

#include "parquet/file.h"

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
    bool allows_nulls;  /* otherwise a NULL is an error */
    int64_t *allowance; /* if not NULL: how many more bytes may be unpacked */
} ColumnChunk;

/* A data page, unpacked and with its levels checked. */
typedef struct {
    int64_t encoding;
    int64_t row_count; /* at least one */
    int64_t count;     /* of its values that are not NULL */
    Bytes levels;      /* of an optional column: 1 for each row that has a value */
    Bytes values;
} DataPage;

typedef struct {
    ColumnChunk chunk;
    Arena *arena, *page_arena;
    Thrift input;
    int64_t left;     /* values in the pages to come */
    Bytes dictionary; /* `data` is NULL until there is one */
} ChunkCursor;

/* The cursor ends with `arena`. */
ChunkCursor pages_open(Arena *arena, const ColumnChunk *chunk);
/* The page is valid until the next call. */
bool pages_next(ChunkCursor *cursor, DataPage *data, Error *error);
/* Takes `size` from an allowance, which may be NULL. */
bool pages_spend(int64_t *allowance, int64_t size, Error *error);
bool pages_refuse_encoding(int64_t encoding, Error *error);

/* Gives the values of an int64 column. */
bool pages_read(Arena *arena, const ColumnChunk *chunk, const ValueOutput *output);
bool pages_refuse_damaged(Error *error);

/* Runs and bit-packed groups of `width` bits, as levels and dictionary indexes are stored. */
typedef struct {
    Thrift input;
    unsigned width;
    uint64_t left; /* after this run */
    Bytes run;
    bool is_packed;
    uint64_t at, length;
} HybridCursor;

/* DELTA_BINARY_PACKED. */
typedef struct {
    Thrift input;
    uint64_t miniblock_count, miniblock_size;
    uint64_t value, least; /* sums wrap around, by design */
    uint64_t left;         /* after this miniblock */
    bool is_at_first;
    Bytes widths; /* of the block's miniblocks to come */
    Bytes packed;
    unsigned width;
    uint64_t at, length;
} DeltaCursor;

/* A cursor gives up to `count` values. It returns false if its bytes are wrong. */
HybridCursor hybrid_open(Bytes bytes, unsigned width, int64_t count);
bool hybrid_next(HybridCursor *cursor, uint64_t *value);
/* Passes those of the next values that the encoding gives as repeats of the last, and says how many. */
uint64_t hybrid_skip_repeats(HybridCursor *cursor);
DeltaCursor deltas_open(Bytes bytes, int64_t count);
bool deltas_next(DeltaCursor *cursor, uint64_t *value);
/* The bytes after the values of a new cursor. */
bool deltas_find_rest(DeltaCursor cursor, Bytes *rest);

/* Each of these gives exactly `count` values, or fails. */
bool encoding_read_plain(Bytes bytes, int64_t count, const ValueOutput *output);
bool encoding_read_hybrid(Bytes bytes, unsigned width, int64_t count, const ValueOutput *output);
bool encoding_read_deltas(Bytes bytes, int64_t count, const ValueOutput *output);
/* Up to eight little-endian bytes. */
uint64_t encoding_number(Bytes bytes);

#endif
