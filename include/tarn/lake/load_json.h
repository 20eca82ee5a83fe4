/* A load's request and its bad rows as JSON. The API and tarn_job have them in the same form. */
#ifndef TARN_LAKE_LOAD_JSON_H
#define TARN_LAKE_LOAD_JSON_H

#include "tarn/base/json_writer.h"
#include "tarn/json.h"
#include "tarn/lake/load.h"

/* Reads and checks what the caller says of a load. `others` are the further members that the object may have. */
bool load_request_read_json(Arena *arena, json_t *object, const JsonMember *others, size_t other_count,
                            LoadRequest *request, Error *error);
/* Writes those members into an open object. */
void load_request_write_json(JsonWriter *out, const LoadRequest *request);
/* Writes the member "bad_rows". */
void bad_rows_write_json(JsonWriter *out, const BadRows *rows);

#endif
