/* The routes that list, move and remove the consumers of change feeds. */
#include "tarn/catalog/consumers.h"

#include "api/browse/query.h"
#include "api/codec/codec.h"
#include "api/handlers.h"
#include "api/paging.h"
#include "tarn/base/text.h"
#include "tarn/lake/json.h"

/* `text` may be NULL. */
static bool decode_table_name(Call *call, const char *text, ConsumerTable *table)
{
    ObjectName *name = text == NULL ? NULL : ARENA_NEW(call->arena, ObjectName);

    table->name = name;
    return text == NULL || decode_object_name(call->arena, "table", text, name, &call->error);
}

static bool decode_queried_table(Call *call, ConsumerTable *table)
{
    const char *id = call_query(call, "table_id");

    table->id = NONE;
    if (id != NULL && !text_to_count(id, &table->id))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "table_id is a whole number, not \"%s\"", id);
    return decode_table_name(call, call_query(call, "table"), table);
}

static void write_lag(JsonWriter *out, const ConsumerLag *lag)
{
    json_write_member_text(out, "table", lag->table.name);
    json_write_member_bool(out, "dropped", lag->table.is_dropped);
    json_write_member_text(out, "level", level_name(lag->table.level));
    json_write_member_bool(out, "expired", lag->is_expired);
    json_begin_member_object(out, "lag");
    json_write_member_int(out, "snapshots", lag->snapshots);
    if (lag->snapshots > 0)
        time_write_json_member(out, "since", lag->since);
    json_write_member_bool(out, "exact", lag->is_exact);
    json_end_object(out);
}

/* `lag` may be NULL. */
static void write_consumer(JsonWriter *out, const Consumer *consumer, const ConsumerLag *lag)
{
    json_begin_object(out);
    json_write_member_text(out, "name", consumer->name);
    json_write_member_int(out, "table_id", consumer->table_id);
    json_write_member_int(out, "snapshot", consumer->snapshot);
    time_write_json_member(out, "moved_at", consumer->moved_at);
    if (lag != NULL)
        write_lag(out, lag);
    json_end_object(out);
}

static void report_change(Call *call, JsonWriter *out, const Consumer *consumer)
{
    call->subject = arena_printf(call->arena, "consumer %s of table %" PRId64, consumer->name, consumer->table_id);
    write_consumer(out, consumer, NULL);
}

bool get_consumers(Call *call, JsonWriter *out)
{
    ConsumerPage found;
    ListPage page;

    if (!page_begin_by_table(call, "table_id", &page))
        return false;
    ConsumerListRequest request = {.page = page.request};

    if (!query_read_flag(call, "lag", &request.with_lag) || !decode_queried_table(call, &request.table) ||
        !catalog_list_consumers(&call->session, &request, &found, &call->error))
        return call_drop_error_pointer(call);
    json_begin_object(out);
    json_begin_member_array(out, "consumers");
    for (size_t i = 0; i < found.consumers.count; i++)
        write_consumer(out, &found.consumers.items[i], request.with_lag ? &found.lags[i] : NULL);
    page_end_unversioned(call, out, &page, found.next_id);
    return true;
}

bool move_consumer(Call *call, JsonWriter *out)
{
    ConsumerMoveRequest request = {.table.id = NONE, .name = call->parameter, .expected = NONE};
    const char *table = NULL;
    RawChoice raw = {0};
    const JsonMember members[] = {
        {"snapshot", MEMBER_COUNT, &raw.id, true},
        {"snapshot_time", MEMBER_TEXT, &raw.time_of_id, false},
        {"table", MEMBER_TEXT, &table, false},
        {"table_id", MEMBER_COUNT, &request.table.id, false},
        {"expected_snapshot", MEMBER_COUNT, &request.expected, false},
        {"rewind", MEMBER_BOOL, &request.rewind, false},
    };
    Consumer moved;

    if (!json_read_members(call->body, members, COUNT_OF(members), &call->error) ||
        !decode_snapshot_choice(call->arena, "", &raw, &request.position, &call->error) ||
        !decode_table_name(call, table, &request.table) ||
        !catalog_move_consumer(&call->session, &request, &moved, &call->error))
        return false;
    report_change(call, out, &moved);
    return true;
}

bool remove_consumer(Call *call, JsonWriter *out)
{
    ConsumerTable table;
    Consumer removed;

    if (!decode_queried_table(call, &table) ||
        !catalog_remove_consumer(&call->session, table, call->parameter, &removed, &call->error))
        return call_drop_error_pointer(call);
    report_change(call, out, &removed);
    return true;
}
