/*
 * A commit's result as JSON. Tarn's protocol replies in this form, and the table tarn_commit stores it. The two must
 * stay the same, because a replica of an earlier release sends the stored text as its reply.
 */
#ifndef TARN_LAKE_COMMIT_JSON_H
#define TARN_LAKE_COMMIT_JSON_H

#include "tarn/base/json_writer.h"
#include "tarn/lake/commit/result.h"

void commit_result_write_json(JsonWriter *writer, const CommitResult *result);
/* The same as members of the open object. */
void commit_result_write_members(JsonWriter *writer, const CommitResult *result);
/* Reads what this or an earlier release has written. Members that only a later release knows are left out. */
bool commit_result_read_json(Arena *arena, Bytes text, CommitResult *result, Error *error);

#endif
