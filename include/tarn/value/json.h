/* Values to and from the JSON of Tarn's protocol. */
#ifndef TARN_VALUE_JSON_H
#define TARN_VALUE_JSON_H

#include "tarn/base/json_writer.h"
#include "tarn/json.h"
#include "tarn/value.h"

/* Reads a request's value, nested or not. A missing struct field is NULL. Does not check `nullable`. */
bool value_from_json(Arena *arena, const Column *column, json_t *json, Value *value, Error *error);
/* The same for a bound or a filter's constant, where an integer too takes the nearest float. */
bool value_nearest_from_json(Arena *arena, const Column *column, json_t *json, Value *value, Error *error);
void value_write_json(JsonWriter *writer, const Column *column, const Value *value);

#endif
