/* The JSON forms of a time and a snapshot, which replies and stored results share. */
#include "tarn/lake/json.h"

#include "tarn/value/json.h"

void time_write_json(JsonWriter *writer, int64_t time)
{
    const Column column = {.type = {.id = TYPE_TIMESTAMPTZ}};

    value_write_json(writer, &column, &(Value){.integer = time});
}

void time_write_json_member(JsonWriter *writer, const char *key, int64_t time)
{
    json_write_key(writer, key);
    if (time == NONE || time == FOREVER)
        json_write_null(writer);
    else
        time_write_json(writer, time);
}

void snapshot_write_json(JsonWriter *writer, const Snapshot *snapshot)
{
    json_begin_object(writer);
    json_write_member_int(writer, "id", snapshot->id);
    json_write_key(writer, "time");
    time_write_json(writer, snapshot->time);
    json_end_object(writer);
}
