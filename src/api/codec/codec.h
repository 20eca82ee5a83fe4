/* JSON to and from the parts of the model that several routes share. Pointers in errors are relative to the input. */
#ifndef TARN_API_CODEC_CODEC_H
#define TARN_API_CODEC_CODEC_H

#include "tarn/base/json_writer.h"
#include "tarn/json.h"
#include "tarn/lake/names.h"
#include "tarn/lake/snapshot.h"

/* The members `snapshot`, `snapshot_time`, `timestamp` and `tag`. `id` is NONE and the others NULL when absent. */
typedef struct {
    int64_t id;
    const char *time_of_id, *timestamp, *tag;
} RawChoice;

/* `prefix` is what the members' names begin with, such as `after_`. */
bool decode_snapshot_choice(Arena *arena, const char *prefix, const RawChoice *raw, SnapshotChoice *choice,
                            Error *error);
/* Reads the member `key`, whose value is `text`. */
bool decode_object_name(Arena *arena, const char *key, const char *text, ObjectName *name, Error *error);
/* Refuses the member `key` if it has too many items. It may be NULL. */
bool decode_check_count(const char *key, const json_t *array, size_t limit, Error *error);
/* Filters and types take dozens of times the size of their text. `parsed` is the arena's size before decoding. */
bool decode_check_growth(const Arena *arena, size_t parsed, Error *error);
/* Reads the member `key`, an array of strings, unless it is NULL. */
bool decode_texts(Arena *arena, const char *key, json_t *array, TextList *texts, Error *error);
bool decode_ids(Arena *arena, const char *key, json_t *array, IdList *ids, Error *error);
void encode_column(JsonWriter *writer, Arena *arena, const Column *column);
/* As members of the open object. An end after `snapshot` is left out. */
void encode_lifetime(JsonWriter *writer, Lifetime life, int64_t snapshot);

#endif
