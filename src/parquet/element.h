/* One node of a footer's schema, as written. The numbers are those of parquet.thrift. */
#ifndef TARN_PARQUET_ELEMENT_H
#define TARN_PARQUET_ELEMENT_H

#include "file.h"

enum {
    REPETITION_REQUIRED,
    REPETITION_OPTIONAL,
    REPETITION_REPEATED,
};

enum {
    CONVERTED_UTF8,
    CONVERTED_MAP,
    CONVERTED_MAP_KEY_VALUE,
    CONVERTED_LIST,
    CONVERTED_ENUM,
    CONVERTED_DECIMAL,
    CONVERTED_DATE,
    CONVERTED_TIME_MILLIS,
    CONVERTED_TIME_MICROS,
    CONVERTED_TIMESTAMP_MILLIS,
    CONVERTED_TIMESTAMP_MICROS,
    CONVERTED_UINT_8,
    CONVERTED_UINT_16,
    CONVERTED_UINT_32,
    CONVERTED_UINT_64,
    CONVERTED_INT_8,
    CONVERTED_INT_16,
    CONVERTED_INT_32,
    CONVERTED_INT_64,
    CONVERTED_JSON,
    CONVERTED_BSON,
    CONVERTED_INTERVAL,
};

enum {
    LOGICAL_ABSENT,
    LOGICAL_STRING,
    LOGICAL_MAP,
    LOGICAL_LIST,
    LOGICAL_ENUM,
    LOGICAL_DECIMAL,
    LOGICAL_DATE,
    LOGICAL_TIME,
    LOGICAL_TIMESTAMP,
    LOGICAL_INTEGER = 10,
    LOGICAL_NULL,
    LOGICAL_JSON,
    LOGICAL_BSON,
    LOGICAL_UUID,
    LOGICAL_FLOAT16,
    LOGICAL_VARIANT,
    LOGICAL_GEOMETRY,
    LOGICAL_GEOGRAPHY,
};

enum {
    UNIT_MILLIS = 1,
    UNIT_MICROS,
    UNIT_NANOS,
};

typedef struct {
    int kind;
    int64_t scale, precision; /* decimal */
    int64_t bit_width;        /* integer */
    bool is_signed;
    int unit; /* time, timestamp */
    bool is_utc;
} LogicalType;

typedef struct {
    Bytes name;
    int64_t physical, converted, repetition, field_id; /* NONE if absent */
    int64_t type_length, child_count, scale, precision;
    LogicalType logical;
} SchemaElement;

SchemaElement element_read(Thrift *thrift);
/*
 * Sets the type or the problem of a leaf's field, and how to read its bounds. Fails where DuckDB would refuse to open
 * the file.
 */
bool element_resolve_type(const SchemaElement *element, FileField *field, LeafColumn *leaf, Error *error);

#endif
