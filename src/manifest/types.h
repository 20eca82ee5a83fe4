/* The forms in which Iceberg writes a served type and its values. */
#ifndef TARN_MANIFEST_TYPES_H
#define TARN_MANIFEST_TYPES_H

#include "tarn/base/json_writer.h"
#include "tarn/manifest/schema.h"

/* All of these take a served type that is not nested, and a value of it that is not NULL. */

const char *iceberg_type_name(Arena *arena, Type type);
/* The specification's binary form of a single value, as Avro bytes. */
void iceberg_write_bound(Buffer *out, Type type, const Value *value);
/* Whether its JSON form can say the value. It has no NaN, no infinity, and only years of four digits. */
bool iceberg_json_can_say(Type type, const Value *value);
void iceberg_write_json_value(JsonWriter *json, Arena *arena, Type type, const Value *value);

#endif
