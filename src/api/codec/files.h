/* Resolved files as JSON, for plans, the change feed and the tasks of outside engines. */
#ifndef TARN_API_CODEC_FILES_H
#define TARN_API_CODEC_FILES_H

#include "tarn/base/json_writer.h"
#include "tarn/lake/scan.h"

/* A file at one snapshot. `info` names the columns of its `stats`, and is NULL if it has none. */
void encode_file(JsonWriter *json, const ResolvedFile *resolved, const ScanInfo *info);
/* A file that was resolved with its history up to `snapshot`: it and each of its deletes say when they hold. */
void encode_file_history(JsonWriter *json, const ResolvedFile *resolved, int64_t snapshot);
/* The member `mappings`, unless there are none. */
void encode_mappings(JsonWriter *json, const Mappings *mappings);

#endif
