/* GET tables/{name}/growth: a table's rows and size over time, for a chart. */
#include "api/handlers.h"
#include "members.h"
#include "query.h"
#include "tarn/catalog/browse.h"

static void write_point(JsonWriter *out, const GrowthPoint *point)
{
    json_begin_object(out);
    member_write_snapshot(out, "snapshot", &point->snapshot);
    json_write_member_int(out, "rows", point->rows);
    json_write_member_bool(out, "rows_exact", point->has_exact_rows);
    json_write_member_int(out, "size_bytes", point->size_bytes);
    json_write_member_bool(out, "size_exact", point->has_exact_size);
    json_write_member_bool(out, "follows_gap", point->follows_gap);
    json_end_object(out);
}

bool get_growth(Call *call, JsonWriter *out)
{
    ObjectName name;
    SnapshotChoice at;
    Growth growth;

    if (!object_name_parse(call->arena, call->parameter, &name, &call->error) ||
        !query_read_snapshot_choice(call, &at) ||
        !catalog_trace_growth(&call->session, &name, &at, &growth, &call->error))
        return false;
    json_begin_object(out);
    json_begin_member_array(out, "points");
    VECTOR_EACH (point, &growth.points)
        write_point(out, point);
    json_end_array(out);
    json_write_member_int(out, "snapshots", growth.snapshot_count);
    json_write_member_bool(out, "complete", growth.is_complete);
    json_end_object(out);
    return true;
}
