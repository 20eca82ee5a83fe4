/*
 * JSON values as the input of a commit, which the committer parses once it knows their types
 * (tarn/lake/commit/input.h). Nothing is copied: the results point into the request's body.
 */
#ifndef TARN_API_CODEC_INPUT_H
#define TARN_API_CODEC_INPUT_H

#include "tarn/json.h"
#include "tarn/lake/commit/input.h"

/* No value if `json` is NULL or JSON's null. */
InputValue input_unless_null(json_t *json);
/* A minimum or maximum, where an integer too takes the nearest float. No value if `json` is NULL. */
InputValue input_bound(json_t *json);
/* Replaces the contents of `record` by an object's members or an array's items. False for any other JSON. */
bool input_record(Arena *arena, json_t *json, InputRecord *record);
/* `array` has an object or an array for each row. */
InputRows input_rows(json_t *array);

#endif
