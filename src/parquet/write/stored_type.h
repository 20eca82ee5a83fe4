/* How each of DuckLake's types is stored. */
#ifndef TARN_PARQUET_WRITE_STORED_TYPE_H
#define TARN_PARQUET_WRITE_STORED_TYPE_H

#include "parquet/element.h"

typedef struct {
    PhysicalType physical;
    size_t width;      /* of a value, in bytes; zero if it varies */
    int64_t converted; /* or NONE */
    LogicalType logical;
    BoundForm form; /* how its values are ordered */
} StoredType;

/* Of a nested type or a variant, only the two annotations count. */
StoredType stored_type_of(Type type);
/* Adds a scalar that is not NULL in the PLAIN encoding, except that a boolean takes a whole byte. */
void stored_type_add_value(Buffer *out, Type type, const StoredType *stored, const Value *value);

#endif
