/* What stored bounds and partition values prove, as the files of this module work it out together. */
#ifndef TARN_VALUE_BOUNDS_H
#define TARN_VALUE_BOUNDS_H

#include "tarn/value.h"

/*
 * Sets `low` and `high` around whatever a reader may find where the catalog recorded `text`, for an ordered type. False
 * if the text proves nothing. Both may be NaN.
 */
bool bounds_read_text(Arena *arena, Type type, TextForm form, const char *text, bool maybe_float32, Value *low,
                      Value *high);
/* Whether the value survives DuckDB's storing 128-bit integers as doubles. */
bool bounds_survives_storage(Type type, const Value *value);

/* The hour, counted from 1970, that holds a finite date or timestamp. */
int64_t transform_epoch_hour(Type type, Int128 units);
int64_t transform_calendar_part(TransformKind kind, int64_t epoch_hour);
/* The values that a transform other than identity can give. */
void transform_range(Transform transform, int64_t *low, int64_t *high);

#endif
