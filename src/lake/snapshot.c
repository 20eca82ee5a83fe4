#include "tarn/lake.h"

void time_write_json(JsonWriter *writer, int64_t time)
{
    const Column column = {.type = {.id = TYPE_TIMESTAMPTZ}};

    value_write_json(writer, &column, &(Value){.integer = time});
}

void snapshot_write_json(JsonWriter *writer, const Snapshot *snapshot)
{
    writer_begin_object(writer);
    writer_member_int(writer, "id", snapshot->id);
    writer_key(writer, "time");
    time_write_json(writer, snapshot->time);
    writer_end_object(writer);
}
