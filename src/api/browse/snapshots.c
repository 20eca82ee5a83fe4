/* GET snapshots, and GET one snapshot. */
#include "api/handlers.h"
#include "members.h"
#include "query.h"
#include "tarn/catalog/browse.h"
#include "tarn/lake/json.h"

static const char *const OBJECT_NAMES[] = {
    [OBJECT_SCHEMA] = "schema", [OBJECT_TABLE] = "table", [OBJECT_VIEW] = "view", [OBJECT_MACRO] = "macro"};

static void write_change(JsonWriter *out, Arena *arena, const Change *change)
{
    json_begin_object(out);
    json_write_member_text(out, "kind", change_kind_name(change->kind));
    if (change->kind == CHANGE_UNKNOWN) {
        json_write_member_text(out, "text", change->name.items[0]);
    } else if (change->id != NONE) {
        json_write_member_int(out, "id", change->id);
    } else if (change->kind == CHANGE_CREATED_SCHEMA) {
        member_write_schema_name(out, arena, "schema", &change->name);
    } else {
        TextList schema = change->name;
        const char *name = schema.items[--schema.count];

        member_write_schema_name(out, arena, "schema", &schema);
        json_write_member_text(out, "name", name);
    }
    json_end_object(out);
}

static void write_action(JsonWriter *out, const Action *action)
{
    json_begin_object(out);
    json_write_member_text(out, "kind", ACTION_KIND_NAMES[action->kind]);
    json_write_member_text(out, "object", OBJECT_NAMES[action->object]);
    json_write_member_int(out, "id", action->id);
    json_write_member_text(out, "name", action->name);
    json_write_optional_int(out, "snapshot", action->target_snapshot);
    if (action->written != NULL) {
        json_begin_member_object(out, "written");
        json_write_member_int(out, "rows", action->written->rows);
        json_write_member_int(out, "size_bytes", action->written->size_bytes);
        json_write_optional_text(out, "digest", action->written->digest);
        json_end_object(out);
    }
    json_end_object(out);
}

static void write_snapshot(JsonWriter *out, Arena *arena, const SnapshotDescription *description, bool with_actions)
{
    json_begin_object(out);
    json_write_member_int(out, "id", description->snapshot.id);
    json_write_key(out, "time");
    time_write_json(out, description->snapshot.time);
    json_write_member_int(out, "schema_version", description->snapshot.schema_version);
    json_write_member_text(out, "author", description->note.author);
    json_write_member_text(out, "caller", description->caller);
    json_write_member_text(out, "message", description->note.message);
    json_write_member_text(out, "extra_info", description->note.extra_info);
    json_begin_member_array(out, "changes");
    VECTOR_EACH (change, &description->changes)
        write_change(out, arena, change);
    json_end_array(out);
    if (with_actions) {
        json_begin_member_array(out, "actions");
        VECTOR_EACH (action, &description->actions)
            write_action(out, action);
        json_end_array(out);
        json_write_member_bool(out, "follows_gap", description->follows_gap);
    }
    json_end_object(out);
}

bool get_snapshot(Call *call, JsonWriter *out)
{
    int64_t id;
    SnapshotDescription description;

    if (!query_parse_snapshot_id(call, call->parameter, &id) ||
        !catalog_describe_snapshot(&call->session, id, &description, &call->error))
        return false;
    write_snapshot(out, call->arena, &description, false);
    return true;
}

bool get_snapshots(Call *call, JsonWriter *out)
{
    const char *table = call_query(call, "table");
    ObjectName name = {0};
    SnapshotListRequest request = {.table = table == NULL ? NULL : &name};
    ListPage page;
    SnapshotList list;

    if (table != NULL && !object_name_parse(call->arena, table, &name, &call->error))
        return error_context(&call->error, "the query's table");
    if (!query_read_flag(call, "actions", &request.with_actions) ||
        !query_read_page(call, name.text, &request.at, &page))
        return false;
    request.page = page.request;
    if (!catalog_list_snapshots(&call->session, &request, &list, &call->error))
        return false;
    json_begin_object(out);
    json_begin_member_array(out, "snapshots");
    VECTOR_EACH (description, &list.snapshots)
        write_snapshot(out, call->arena, description, request.with_actions);
    page_end(call, out, &page, &list.next);
    return true;
}
