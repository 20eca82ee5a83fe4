/* GET counts: the rows and files of tables, at the newest snapshot or along their history. */
#include <string.h>

#include "api/handlers.h"
#include "tarn/base/text.h"
#include "tarn/catalog/browse.h"

/* Whole numbers between commas. */
static bool read_ids(Call *call, const char *parameter, IdList *ids)
{
    const char *at = call_query(call, parameter);

    while (at != NULL) {
        at += strspn(at, " ");
        size_t size = strcspn(at, ",");
        const char *item = arena_copy_bytes(call->arena, (Bytes){at, size});

        if (!text_to_count(item, VECTOR_ADD(call->arena, ids)))
            return error_set(&call->error, ERROR_INVALID_REQUEST,
                             "%s takes whole numbers between commas, and \"%s\" is not one", parameter, item);
        at = at[size] == ',' ? at + size + 1 : NULL;
    }
    return true;
}

static bool read_request(Call *call, CountsRequest *request)
{
    const char *table = call_query(call, "table");

    *request = (CountsRequest){0};
    if (!read_ids(call, "snapshots", &request->snapshots))
        return false;
    if ((table == NULL) == (call_query(call, "table_ids") == NULL))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "give either table or table_ids");
    if (table == NULL)
        return read_ids(call, "table_ids", &request->table_ids);
    ObjectName *name = ARENA_NEW(call->arena, ObjectName);

    request->table = name;
    return object_name_parse(call->arena, table, name, &call->error);
}

static void write_counts(JsonWriter *out, int64_t snapshot, const TableCounts *counts)
{
    json_begin_object(out);
    json_write_member_int(out, "snapshot", snapshot);
    json_write_member_int(out, "rows", counts->rows);
    json_write_member_int(out, "files", counts->files);
    json_write_member_int(out, "size_bytes", counts->size_bytes);
    json_write_member_int(out, "inlined_rows", counts->inlined_rows);
    json_write_member_int(out, "inlined_deletes", counts->inlined_deletes);
    json_write_member_int(out, "rows_added", counts->delta.rows_added);
    json_write_member_int(out, "rows_removed", counts->delta.rows_removed);
    json_write_member_int(out, "files_added", counts->delta.files_added);
    json_write_member_int(out, "files_removed", counts->delta.files_removed);
    json_write_member_bool(out, "exact", counts->is_exact);
    json_end_object(out);
}

bool get_counts(Call *call, JsonWriter *out)
{
    CountsRequest request;
    CountsResult result;

    if (!read_request(call, &request) || !catalog_count(&call->session, &request, &result, &call->error))
        return false;
    json_begin_object(out);
    json_begin_member_array(out, "tables");
    VECTOR_EACH (table, &result.tables) {
        json_begin_object(out);
        json_write_member_int(out, "id", table->table_id);
        json_begin_member_array(out, "counts");
        for (size_t i = 0; i < result.snapshots.count; i++)
            write_counts(out, result.snapshots.items[i], &table->counts[i]);
        json_end_array(out);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}
