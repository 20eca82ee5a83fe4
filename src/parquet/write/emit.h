/* Writing Thrift's compact protocol, and the plain numbers of which page encodings are made as well. */
#ifndef TARN_PARQUET_WRITE_EMIT_H
#define TARN_PARQUET_WRITE_EMIT_H

#include "parquet/thrift.h"
#include "tarn/base/buffer.h"

/* The lowest `size` bytes of the number, which are at most eight. */
void emit_little_endian(Buffer *out, uint64_t number, size_t size);
void emit_varint(Buffer *out, uint64_t number);
void emit_zigzag(Buffer *out, int64_t number);
void emit_sized_bytes(Buffer *out, Bytes bytes);

/* A struct that is being written, which starts with `last_id` zero. Its fields must come in ascending order. */
typedef struct {
    Buffer *out;
    int last_id;
} OpenStruct;

void emit_bool(OpenStruct *parent, int id, bool value);
void emit_i8(OpenStruct *parent, int id, int64_t value);
void emit_i32(OpenStruct *parent, int id, int64_t value);
void emit_i64(OpenStruct *parent, int id, int64_t value);
void emit_bytes(OpenStruct *parent, int id, Bytes value);
/* The caller then writes the `count` items. */
void emit_list(OpenStruct *parent, int id, ThriftType item_type, size_t count);
OpenStruct emit_struct(OpenStruct *parent, int id);
void emit_empty_struct(OpenStruct *parent, int id);
void emit_end(const OpenStruct *finished);

#endif
