/* The members that the replies of several GET routes share. Each function writes into the open object. */
#ifndef TARN_API_BROWSE_MEMBERS_H
#define TARN_API_BROWSE_MEMBERS_H

#include "tarn/base/json_writer.h"
#include "tarn/lake/objects.h"

void member_write_snapshot(JsonWriter *out, const char *key, const Snapshot *snapshot);
/* A name of one part as it is, and one of several as an SQL name. */
void member_write_schema_name(JsonWriter *out, Arena *arena, const char *key, const TextList *parts);
void member_write_columns(JsonWriter *out, Arena *arena, const Column *columns, size_t count);
/* `options`, which are those that are set, and `effective_options`, which adds the defaults. */
void member_write_options(JsonWriter *out, Arena *arena, const ListedOptions *options);

#endif
