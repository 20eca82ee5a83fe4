/* Values that come with types of their own, as Arrow's do: checking them, and giving them a column's type unchanged. */
#ifndef TARN_VALUE_CONVERT_H
#define TARN_VALUE_CONVERT_H

#include "tarn/value.h"

/*
 * Takes a scalar that is not NULL, and that may be outside the range of its type or not be UTF-8. Text is parsed, as in
 * a request. Fails with schema_mismatch if the value would change. The result may point where `value` does.
 */
bool value_convert(Arena *arena, Type from, const Value *value, Type to, Value *result, Error *error);
/* The text of such a scalar. A date or time that is out of range is given as its number. */
void value_format_unchecked(Buffer *out, Type type, const Value *value);
bool value_check_map_keys(Arena *arena, const Column *key_column, const Value *map, Error *error);
/* Refuses a nested value that DuckDB would misread in an inlined table. */
bool value_check_inlinable(const Column *column, const Value *value, Error *error);
/* A copy that shares nothing with `value`. */
Value value_copy(Arena *arena, const Column *column, const Value *value);

#endif
