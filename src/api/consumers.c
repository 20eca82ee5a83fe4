/* The routes that list, move and remove the consumers of change feeds. None of them makes a snapshot. */
#include "tarn/store/consumers.h"

#include "codec.h"
#include "get_common.h"
#include "handlers.h"
#include "tarn/feed.h"

/* A table as the request gives it, and the head at which it was looked up. */
typedef struct {
    const char *name;
    int64_t id;
    Snapshot head;
    TableHistory history; /* empty if the id was taken as it is */
} Target;

static Level needed_level(const Call *call)
{
    return call->route->writes ? LEVEL_WRITE : LEVEL_READ;
}

static bool find_target(Call *call, Store *store, Target *target)
{
    TableHistory *history = &target->history;
    ObjectName name;

    if (target->name == NULL && target->id == NONE)
        return error_set(&call->error, ERROR_INVALID_REQUEST, "give a table or a table_id");
    if ((target->name != NULL && !decode_object_name(call->arena, "table", target->name, &name, &call->error)) ||
        !get_chosen_snapshot(call, store, &(SnapshotChoice){.kind = AT_HEAD}, &target->head) ||
        !feed_find_table(store, call->arena, call->rights, target->name == NULL ? NULL : &name, target->id,
                         target->head.id, history, &call->error))
        return false;
    const TableVersion *newest = &history->versions.items[history->versions.count - 1];

    target->id = history->id;
    return rights_check_table(call->rights, needed_level(call), &newest->schema.lineage, history->id, newest->text,
                              &call->error);
}

/* With a grant on the whole lake, an id alone is taken as it is, since consumers outlive their table. */
static bool find_queried_target(Call *call, Store *store, Target *target)
{
    const char *id = call_query(call, "table_id");

    *target = (Target){.name = call_query(call, "table"), .id = NONE};
    if (id != NULL && !text_to_count(id, &target->id))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "table_id is a whole number, not \"%s\"", id);
    if ((target->name == NULL && rights_cover_lake(call->rights, needed_level(call))) ||
        find_target(call, store, target))
        return true;
    call->error.pointer[0] = '\0';
    return false;
}

static void write_consumer(JsonWriter *out, const Consumer *consumer)
{
    writer_begin_object(out);
    writer_member_text(out, "name", consumer->name);
    writer_member_int(out, "table_id", consumer->table_id);
    writer_member_int(out, "snapshot", consumer->snapshot);
    writer_key(out, "moved_at");
    time_write_json(out, consumer->time);
    writer_end_object(out);
}

bool read_consumers(Call *call, Store *store, JsonWriter *out)
{
    Consumers consumers = {0};
    Target target;
    Page page;

    if (!find_queried_target(call, store, &target) ||
        !page_begin(call, arena_printf(call->arena, "%" PRId64, target.id), &page))
        return false;
    store_read_consumers(store, call->arena, target.id, page.start, page.limit + 1, &consumers);
    if (!store_flush(store, &call->error))
        return false;
    int64_t next = (int64_t)consumers.count > page.limit ? consumers.items[--consumers.count].id : NONE;

    writer_begin_object(out);
    writer_member_array(out, "consumers");
    VECTOR_EACH (consumer, &consumers)
        write_consumer(out, consumer);
    writer_end_array(out);
    /* Consumers have no history, so the list is of no snapshot in particular. */
    page.snapshot = 0;
    page_write_token(call, out, &page, next);
    writer_end_object(out);
    return true;
}

static bool refuse_move(Store *store, const ConsumerMove *move, Error *error)
{
    int64_t position;

    store_read_consumer(store, move->table_id, move->name, &position);
    if (!store_flush(store, error))
        return false;
    if (position == NONE)
        return error_set(error, ERROR_CONFLICT, "table %" PRId64 " has no consumer \"%s\"", move->table_id, move->name);
    if (move->expected != NONE && move->expected != position)
        return error_set(error, ERROR_CONFLICT, "consumer \"%s\" is at snapshot %" PRId64 ", not %" PRId64, move->name,
                         position, move->expected) ||
               error_under_key(error, "expected_snapshot");
    error_fill(error, ERROR_CONFLICT, "consumer \"%s\" is at snapshot %" PRId64 " already", move->name, position);
    return error_hint(error, "to move it back, add \"rewind\": true") || error_under_key(error, "snapshot");
}

static bool move_consumer(Call *call, Store *store, Consumers *moved, Error *error)
{
    Target target = {.id = NONE};
    ConsumerMove move = {.name = call->parameter, .expected = NONE, .caller = call->caller.name};
    RawChoice raw = {0};
    SnapshotChoice choice;
    Snapshot position;
    const Member members[] = {
        {"snapshot", MEMBER_COUNT, &raw.id, true},
        {"snapshot_time", MEMBER_TEXT, &raw.time_of_id, false},
        {"table", MEMBER_TEXT, &target.name, false},
        {"table_id", MEMBER_COUNT, &target.id, false},
        {"expected_snapshot", MEMBER_COUNT, &move.expected, false},
        {"rewind", MEMBER_BOOL, &move.rewind, false},
    };

    if (!reader_read_members(call->body, members, COUNT_OF(members), error) ||
        !decode_snapshot_choice(call->arena, "", &raw, &choice, error) || !find_target(call, store, &target))
        return false;
    choice.is_position = true;
    if (!store_find_snapshot(store, &choice, &position, error)) {
        if (error->code == ERROR_SNAPSHOT_EXPIRED)
            error_fill_hint(error, "read the whole table at one snapshot, and put the consumer there");
        return error_under_key(error, "snapshot");
    }
    VECTOR_EACH (version, &target.history.versions)
        *VECTOR_ADD(call->arena, &move.table_names) = version->text;
    move.snapshot = raw.id;
    move.table_id = target.id;
    store_move_consumer(store, call->arena, &move, moved);
    return store_flush(store, error) && (moved->count > 0 || refuse_move(store, &move, error));
}

/* A dropped table's consumer goes with the name. One of a table that was renamed needs the right to that table. */
static bool remove_from_predecessors(Call *call, Store *store, const Target *target, Consumers *removed, Error *error)
{
    const TableVersion *version = &target->history.versions.items[target->history.versions.count - 1];
    IdList ids = {0};

    store_read_consumer_predecessors(store, call->arena, target->id, version, call->parameter, &ids);
    if (!store_flush(store, error))
        return false;
    VECTOR_EACH (id, &ids) {
        TableHistory history;

        if (!store_load_table(store, call->arena, *id, &history, error))
            return false;
        const TableVersion *newest =
            history.versions.count == 0 ? NULL : &history.versions.items[history.versions.count - 1];

        if (newest != NULL && newest->life.end == FOREVER &&
            rights_level(call->rights, &newest->schema.lineage, *id) < LEVEL_WRITE) {
            error_fill(error, ERROR_FORBIDDEN,
                       "consumer \"%s\" belongs to the table that was called %s before, which you may not write",
                       call->parameter, version->text);
            return error_hint(error, "to leave it there, give the consumer a position on the present table");
        }
    }
    VECTOR_EACH (id, &ids)
        store_remove_consumer(store, call->arena, *id, call->parameter, removed);
    return store_flush(store, error);
}

static bool remove_consumer(Call *call, Store *store, Consumers *removed, Error *error)
{
    Target target;

    if (!find_queried_target(call, store, &target))
        return false;
    if (target.id == NONE)
        return error_set(error, ERROR_INVALID_REQUEST, "give a table or a table_id");
    bool by_name_alone = call_query(call, "table_id") == NULL;

    if (by_name_alone && !remove_from_predecessors(call, store, &target, removed, error))
        return false;
    store_remove_consumer(store, call->arena, target.id, call->parameter, removed);
    if (!store_flush(store, error))
        return false;
    return removed->count > 0 ||
           error_set(error, ERROR_NOT_FOUND, "table %" PRId64 " has no consumer \"%s\"", target.id, call->parameter);
}

bool change_consumer(Call *call, Store *store, JsonWriter *out)
{
    Consumers changed = {0};

    if (!name_check(call->parameter, &call->error) ||
        !(text_equal(call->route->method, "POST") ? move_consumer : remove_consumer)(call, store, &changed,
                                                                                     &call->error))
        return false;
    const Consumer *consumer = &changed.items[0];

    call->subject = arena_printf(call->arena, "consumer %s of table %" PRId64, consumer->name, consumer->table_id);
    write_consumer(out, consumer);
    return true;
}
