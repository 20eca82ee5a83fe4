/* Rows as bytes, for as long as they wait for their file. Only this process reads them. */
#ifndef TARN_ROWS_FILES_PACKING_H
#define TARN_ROWS_FILES_PACKING_H

#include "tarn/value.h"

void value_pack(Buffer *out, const Column *column, const Value *value);
/* Returns where the next one begins. Text points into the packed bytes. */
const char *value_unpack(Arena *arena, const Column *column, const char *at, Value *value);

void row_pack(Buffer *out, const Column *columns, size_t count, const Value *values);
const char *row_unpack(Arena *arena, const Column *columns, size_t count, const char *at, Value *values);

#endif
