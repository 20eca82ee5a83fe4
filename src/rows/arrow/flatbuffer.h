/* Reading FlatBuffers, in which Arrow's metadata is written. What lies outside the buffer reads as zero. */
#ifndef TARN_ROWS_ARROW_FLATBUFFER_H
#define TARN_ROWS_ARROW_FLATBUFFER_H

#include "tarn/base/common.h"

typedef struct {
    Bytes bytes;
    bool is_damaged; /* some read has been outside it */
} FlatBuffer;

typedef struct {
    FlatBuffer *buffer;
    size_t at; /* zero if it is absent; its fields then are too */
} FlatTable;

/* All of its items lie inside the buffer. */
typedef struct {
    FlatBuffer *buffer;
    size_t at, count;
} FlatVector;

/* A signed little-endian number of 1, 2, 4 or 8 bytes. */
int64_t little_endian_read(const char *data, size_t width);

FlatTable flat_root(FlatBuffer *buffer);
/* Fields go by their position in the schema, where a union counts as two. */
int64_t flat_number(FlatTable table, int field, size_t width, int64_t otherwise);
FlatTable flat_table(FlatTable table, int field);
Bytes flat_string(FlatTable table, int field);
FlatVector flat_vector(FlatTable table, int field, size_t item_size);
FlatVector flat_tables(FlatTable table, int field);
FlatTable flat_table_at(FlatVector tables, size_t index);
/* In a vector of numbers or structs: the eight bytes at this offset. */
int64_t flat_long_at(FlatVector vector, size_t offset);

#endif
