/* POST iceberg-exports: a tagged snapshot of a table as a plain Iceberg table. */
#include "api/codec/codec.h"
#include "api/handlers.h"
#include "tarn/catalog/iceberg.h"
#include "tarn/lake/json.h"

bool export_iceberg(Call *call, JsonWriter *out)
{
    const char *table = NULL;
    const char *tag = NULL;
    const JsonMember members[] = {{"table", MEMBER_TEXT, &table, true}, {"tag", MEMBER_TEXT, &tag, true}};
    ObjectName name;
    IcebergExport export;

    if (!json_read_members(call->body, members, COUNT_OF(members), &call->error) ||
        !decode_object_name(call->arena, "table", table, &name, &call->error) ||
        !catalog_export_iceberg(&call->session, &name, tag, &export, &call->error))
        return false;
    call->subject = arena_printf(call->arena, "table %s", export.table);
    call->snapshot = export.snapshot.id;
    json_begin_object(out);
    json_write_member_text(out, "table", export.table);
    json_write_key(out, "snapshot");
    snapshot_write_json(out, &export.snapshot);
    json_write_member_text(out, "metadata_location", export.location);
    json_end_object(out);
    return true;
}
