/* Decoding the members that several routes share: snapshots, names and lists. */
#include "codec.h"

#include "tarn/base/text.h"

#define DECODED_LIMIT (512 * MEBIBYTE)
/* The year 10000. */
#define LATEST_TIME INT64_C(253402300800000000)

bool decode_check_growth(const Arena *arena, size_t parsed, Error *error)
{
    if (arena_size(arena) - parsed <= DECODED_LIMIT)
        return true;
    error_fill(error, ERROR_TOO_LARGE, "the request needs more than the limit of %zu MiB once it is decoded",
               DECODED_LIMIT / MEBIBYTE);
    return error_hint(error, "split it into smaller requests");
}

static bool decode_time(Arena *arena, const char *key, const char *text, int64_t *micros, Error *error)
{
    Value time;

    /* Clients' clocks have nanoseconds. Cutting them off cannot change which snapshot is meant. */
    if (value_parse(arena, (Type){.id = TYPE_TIMESTAMP_NS}, TEXT_API, bytes_of(text), &time, error) &&
        time.integer > 0 && time.integer < INT64_MAX) {
        time.integer /= 1000;
    } else if (!value_parse(arena, (Type){.id = TYPE_TIMESTAMPTZ}, TEXT_API, bytes_of(text), &time, error)) {
        error->code = ERROR_INVALID_REQUEST;
        return error_under_key(error, key);
    }
    *micros = (int64_t)time.integer;
    return true;
}

bool decode_snapshot_choice(Arena *arena, const char *prefix, const RawChoice *raw, SnapshotChoice *choice,
                            Error *error)
{
    *choice = (SnapshotChoice){.kind = raw->id != NONE    ? AT_ID
                                       : raw->tag != NULL ? AT_TAG
                                                          : AT_HEAD,
                               .number = raw->id,
                               .tag = raw->tag};
    if ((raw->id != NONE) + (raw->timestamp != NULL) + (raw->tag != NULL) > 1)
        return error_set(error, ERROR_INVALID_REQUEST, "give only one of %ssnapshot, %stimestamp and %stag", prefix,
                         prefix, prefix);
    if (raw->time_of_id != NULL) {
        const char *key = arena_printf(arena, "%ssnapshot_time", prefix);

        if (raw->id == NONE) {
            error_fill(error, ERROR_INVALID_REQUEST, "%s needs %ssnapshot", key, prefix);
            return error_under_key(error, key);
        }
        if (!decode_time(arena, key, raw->time_of_id, &choice->time_of_id, error))
            return false;
        if (choice->time_of_id > 0 && choice->time_of_id < LATEST_TIME)
            return true;
        error_fill(error, ERROR_INVALID_REQUEST, "no snapshot has the time \"%s\"", raw->time_of_id);
        return error_under_key(error, key);
    }
    if (raw->timestamp == NULL)
        return true;
    choice->kind = AT_TIME;
    return decode_time(arena, arena_printf(arena, "%stimestamp", prefix), raw->timestamp, &choice->number, error);
}

bool decode_object_name(Arena *arena, const char *key, const char *text, ObjectName *name, Error *error)
{
    return object_name_parse(arena, text, name, error) || error_under_key(error, key);
}

bool decode_check_count(const char *key, const json_t *array, size_t limit, Error *error)
{
    if (json_array_size(array) <= limit)
        return true;
    error_fill(error, ERROR_TOO_LARGE, "\"%s\" has more items than the limit of %zu", key, limit);
    return error_under_key(error, key);
}

bool decode_texts(Arena *arena, const char *key, json_t *array, TextList *texts, Error *error)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!json_read_value(json_array_get(array, i), MEMBER_TEXT, VECTOR_ADD(arena, texts), error))
            return error_under_item(error, key, i);
    }
    return true;
}

bool decode_ids(Arena *arena, const char *key, json_t *array, IdList *ids, Error *error)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!json_read_value(json_array_get(array, i), MEMBER_COUNT, VECTOR_ADD(arena, ids), error))
            return error_under_item(error, key, i);
    }
    return true;
}

void encode_lifetime(JsonWriter *writer, Lifetime life, int64_t snapshot)
{
    json_write_member_int(writer, "begin_snapshot", life.begin);
    if (life.end <= snapshot)
        json_write_member_int(writer, "end_snapshot", life.end);
}
