/* Facts about types and columns that only this module needs. */
#ifndef TARN_VALUE_TYPE_H
#define TARN_VALUE_TYPE_H

#include "tarn/value.h"

#define DECIMAL_PRECISION_LIMIT 38
#define INT128_LIMIT ((Int128)(~(UInt128)0 >> 1))

bool type_is_integer(Type type);
bool type_is_numeric(Type type); /* an integer, a float or a decimal */
bool type_is_timestamp(Type type);
/* The range of a boolean, a decimal (unscaled) or an integer other than uint128. */
void type_range(Type type, Int128 *low, Int128 *high);
const char *type_base_name(TypeId id); /* without a decimal's precision */
/* column_require among the children of `parent`. */
bool column_require_field(const Column *parent, const char *name, const Column **field, Error *error);
/* Refuses a list or map with the wrong number of children, which a damaged catalog can hold. */
bool column_check_children(const Column *column, Error *error);
int column_height(const Column *column); /* 1 for a scalar */
/* This type is opaque text like an unknown one, but its rows can be inlined. */
bool column_is_timestamptz_ns(const Column *column);
/* The child that describes one of the items of a nested value. */
const Column *column_of_item(const Column *column, size_t index);

#endif
