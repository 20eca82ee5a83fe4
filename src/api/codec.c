#include "codec.h"

bool decode_snapshot_choice(Arena *arena, int64_t id, const char *timestamp, const char *tag, SnapshotChoice *choice,
                            Error *error)
{
    Value time;

    *choice = (SnapshotChoice){.kind = id != NONE ? AT_ID : tag != NULL ? AT_TAG : AT_HEAD, .number = id, .tag = tag};
    if ((id != NONE) + (timestamp != NULL) + (tag != NULL) > 1)
        return error_set(error, ERROR_INVALID_REQUEST, "give only one of snapshot, timestamp and tag");
    if (timestamp == NULL)
        return true;
    /* Clients' clocks have nanoseconds. Cutting them off cannot change which snapshot is meant. */
    if (value_parse(arena, (Type){.id = TYPE_TIMESTAMP_NS}, TEXT_API, bytes_of(timestamp), &time, error) &&
        time.integer > 0 && time.integer < INT64_MAX) {
        time.integer /= 1000;
    } else if (!value_parse(arena, (Type){.id = TYPE_TIMESTAMPTZ}, TEXT_API, bytes_of(timestamp), &time, error)) {
        error->code = ERROR_INVALID_REQUEST;
        return error_under_key(error, "timestamp");
    }
    *choice = (SnapshotChoice){.kind = AT_TIME, .number = (int64_t)time.integer};
    return true;
}

bool decode_object_name(Arena *arena, const char *key, const char *text, ObjectName *name, Error *error)
{
    return object_name_parse(arena, text, name, error) || error_under_key(error, key);
}

bool decode_texts(Arena *arena, const char *key, json_t *array, TextList *texts, Error *error)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!reader_read_value(json_array_get(array, i), MEMBER_TEXT, VECTOR_ADD(arena, texts), error))
            return error_under_item(error, key, i);
    }
    return true;
}

bool decode_ids(Arena *arena, const char *key, json_t *array, IdList *ids, Error *error)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!reader_read_value(json_array_get(array, i), MEMBER_COUNT, VECTOR_ADD(arena, ids), error))
            return error_under_item(error, key, i);
    }
    return true;
}

void encode_lifetime(JsonWriter *writer, Lifetime life, int64_t snapshot)
{
    writer_member_int(writer, "begin_snapshot", life.begin);
    if (life.end <= snapshot)
        writer_member_int(writer, "end_snapshot", life.end);
}
