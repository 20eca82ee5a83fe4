/* Snapshots and times as JSON. */
#ifndef TARN_LAKE_JSON_H
#define TARN_LAKE_JSON_H

#include "tarn/base/json_writer.h"
#include "tarn/lake/snapshot.h"

/* Writes {"id", "time"}. */
void snapshot_write_json(JsonWriter *writer, const Snapshot *snapshot);
void time_write_json(JsonWriter *writer, int64_t time);
/* Writes `key` and the time, or null for NONE and FOREVER. */
void time_write_json_member(JsonWriter *writer, const char *key, int64_t time);

#endif
