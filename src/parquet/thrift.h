/* A reader of Thrift's compact protocol that is safe on any bytes and allocates nothing. */
#ifndef TARN_PARQUET_THRIFT_H
#define TARN_PARQUET_THRIFT_H

#include "tarn/base/common.h"

typedef enum {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_I8,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
} ThriftType;

/* Once `failed` is set every read gives zero and every struct ends, so a caller need only check it last. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} Thrift;

/* Zeroed before the first field of a struct. */
typedef struct {
    int id;
    ThriftType type;
} ThriftField;

Thrift thrift_open(Bytes bytes);
/* False at the end of the struct. Otherwise the caller must read or skip the field's value. */
bool thrift_next_field(Thrift *thrift, ThriftField *field);

/* The plain pieces, of which page encodings are made as well. */
uint64_t thrift_read_varint(Thrift *thrift);
int64_t thrift_read_zigzag(Thrift *thrift);
/* Gives no bytes if there are too few. */
Bytes thrift_take_bytes(Thrift *thrift, uint64_t wanted);

/* These fail if the field has another type. */
bool thrift_read_bool(Thrift *thrift, ThriftField field);
int64_t thrift_read_int(Thrift *thrift, ThriftField field);
Bytes thrift_read_bytes(Thrift *thrift, ThriftField field);
void thrift_enter_struct(Thrift *thrift, ThriftField field);
/* Returns the number of structs that follow, which is at most the number of bytes left. */
size_t thrift_enter_struct_list(Thrift *thrift, ThriftField field);
/* Likewise for 32-bit integers, which thrift_read_zigzag then reads. */
size_t thrift_enter_int_list(Thrift *thrift, ThriftField field);

void thrift_skip(Thrift *thrift, ThriftField field);
/* Skips the rest of a struct that holds a union, and returns the id of its member, or zero. */
int thrift_read_union_tag(Thrift *thrift);

#endif
