/* The routes that list, move and remove the consumers of change feeds. None of them makes a snapshot. */
#include "tarn/db/consumers.h"

#include "api/browse/common.h"
#include "api/codec/codec.h"
#include "api/handlers.h"
#include "tarn/base/text.h"
#include "tarn/lake/json.h"
#include "tarn/plan/feed.h"

/* A table as the request gives it. */
typedef struct {
    const char *name;
    int64_t id;
    const TableHistory *history; /* NULL if the id was taken as it is */
} Target;

static Level needed_level(const Call *call)
{
    return call->route->writes ? LEVEL_WRITE : LEVEL_READ;
}

static bool find_target(Call *call, DbConnection *db, Target *target)
{
    ReadTransaction transaction = {.planner = call->lake->planner, .db = db, .arena = call->arena};
    ObjectName name;

    if (target->name == NULL && target->id == NONE)
        return error_set(&call->error, ERROR_INVALID_REQUEST, "give a table or a table_id");
    if ((target->name != NULL && !decode_object_name(call->arena, "table", target->name, &name, &call->error)) ||
        !read_transaction_begin(&transaction, NULL, &call->error) ||
        !feed_find_table(&transaction, call->rights, target->name == NULL ? NULL : &name, target->id,
                         transaction.head.id, &target->history, &call->error))
        return false;
    db_rollback(db);
    const TableHistory *history = target->history;
    const TableVersion *newest = &history->versions.items[history->versions.count - 1];

    target->id = history->id;
    return rights_check_table(call->rights, needed_level(call), &newest->schema.lineage, history->id, newest->text,
                              &call->error);
}

/* With a grant on the whole lake, an id alone is taken as it is, since consumers outlive their table. */
static bool find_queried_target(Call *call, DbConnection *db, Target *target)
{
    const char *id = call_query(call, "table_id");

    *target = (Target){.name = call_query(call, "table"), .id = NONE};
    if (id != NULL && !text_to_count(id, &target->id))
        return error_set(&call->error, ERROR_INVALID_REQUEST, "table_id is a whole number, not \"%s\"", id);
    if ((target->name == NULL && rights_cover_lake(call->rights, needed_level(call))) || find_target(call, db, target))
        return true;
    call->error.pointer[0] = '\0';
    return false;
}

static void write_consumer(JsonWriter *out, const Consumer *consumer)
{
    json_begin_object(out);
    json_write_member_text(out, "name", consumer->name);
    json_write_member_int(out, "table_id", consumer->table_id);
    json_write_member_int(out, "snapshot", consumer->snapshot);
    json_write_key(out, "moved_at");
    time_write_json(out, consumer->time);
    json_end_object(out);
}

bool read_consumers(Call *call, DbConnection *db, JsonWriter *out)
{
    Consumers consumers = {0};
    Target target;
    ListPage page;

    if (!find_queried_target(call, db, &target) ||
        !page_begin(call, arena_printf(call->arena, "%" PRId64, target.id), &page))
        return false;
    db_read_consumers(db, call->arena, target.id, page.request.cursor.start, page.request.limit + 1, &consumers);
    if (!db_flush(db, &call->error))
        return false;
    int64_t next = (int64_t)consumers.count > page.request.limit ? consumers.items[--consumers.count].id : NONE;

    json_begin_object(out);
    json_begin_member_array(out, "consumers");
    VECTOR_EACH (consumer, &consumers)
        write_consumer(out, consumer);
    page_end_unversioned(call, out, &page, next);
    return true;
}

static bool refuse_move(DbConnection *db, const ConsumerMove *move, Error *error)
{
    int64_t position;

    db_read_consumer(db, move->table_id, move->name, &position);
    if (!db_flush(db, error))
        return false;
    if (position == NONE)
        return error_set(error, ERROR_CONFLICT, "table %" PRId64 " has no consumer \"%s\"", move->table_id, move->name);
    if (move->expected != NONE && move->expected != position) {
        error_fill(error, ERROR_CONFLICT, "consumer \"%s\" is at snapshot %" PRId64 ", not %" PRId64, move->name,
                   position, move->expected);
        return error_under_key(error, "expected_snapshot");
    }
    error_fill(error, ERROR_CONFLICT, "consumer \"%s\" is at snapshot %" PRId64 " already", move->name, position);
    error_fill_hint(error, "to move it back, add \"rewind\": true");
    return error_under_key(error, "snapshot");
}

static bool move_consumer(Call *call, DbConnection *db, Consumers *moved, Error *error)
{
    Target target = {.id = NONE};
    ConsumerMove move = {.name = call->parameter, .expected = NONE, .caller = call->caller.name};
    RawChoice raw = {0};
    SnapshotChoice choice;
    Snapshot position;
    const JsonMember members[] = {
        {"snapshot", MEMBER_COUNT, &raw.id, true},
        {"snapshot_time", MEMBER_TEXT, &raw.time_of_id, false},
        {"table", MEMBER_TEXT, &target.name, false},
        {"table_id", MEMBER_COUNT, &target.id, false},
        {"expected_snapshot", MEMBER_COUNT, &move.expected, false},
        {"rewind", MEMBER_BOOL, &move.rewind, false},
    };

    if (!json_read_members(call->body, members, COUNT_OF(members), error) ||
        !decode_snapshot_choice(call->arena, "", &raw, &choice, error) || !find_target(call, db, &target))
        return false;
    choice.is_position = true;
    if (!db_find_snapshot(db, &choice, &position, error)) {
        if (error->code == ERROR_SNAPSHOT_EXPIRED)
            error_fill_hint(error, "read the whole table at one snapshot, and put the consumer there");
        return error_under_key(error, "snapshot");
    }
    VECTOR_EACH (version, &target.history->versions)
        *VECTOR_ADD(call->arena, &move.table_names) = version->text;
    move.snapshot = raw.id;
    move.table_id = target.id;
    db_move_consumer(db, call->arena, &move, moved);
    return db_flush(db, error) && (moved->count > 0 || refuse_move(db, &move, error));
}

/* A dropped table's consumer goes with the name. One of a table that was renamed needs the right to that table. */
static bool remove_from_predecessors(Call *call, DbConnection *db, const Target *target, Consumers *removed,
                                     Error *error)
{
    const TableVersion *version = &target->history->versions.items[target->history->versions.count - 1];
    ReadTransaction transaction = {.planner = call->lake->planner, .db = db, .arena = call->arena};
    IdList ids = {0};

    read_transaction_queue_begin(&transaction, NULL);
    db_read_consumer_predecessors(db, call->arena, target->id, version, call->parameter, &ids);
    if (!read_transaction_await_begin(&transaction, error))
        return false;
    VECTOR_EACH (id, &ids) {
        const TableHistory *history;

        if (!definition_find_by_id(&transaction, NULL, *id, &history, error)) {
            if (error->code == ERROR_TABLE_NOT_FOUND)
                continue;
            return false;
        }
        const TableVersion *newest = &history->versions.items[history->versions.count - 1];

        if (newest->life.end == FOREVER && rights_level(call->rights, &newest->schema.lineage, *id) < LEVEL_WRITE) {
            error_fill(error, ERROR_FORBIDDEN,
                       "consumer \"%s\" belongs to the table that was called %s before, which you may not write",
                       call->parameter, version->text);
            return error_hint(error, "to leave it there, give the consumer a position on the present table");
        }
    }
    db_rollback(db);
    VECTOR_EACH (id, &ids)
        db_remove_consumer(db, call->arena, *id, call->parameter, removed);
    return db_flush(db, error);
}

static bool remove_consumer(Call *call, DbConnection *db, Consumers *removed, Error *error)
{
    Target target;

    if (!find_queried_target(call, db, &target))
        return false;
    if (target.id == NONE)
        return error_set(error, ERROR_INVALID_REQUEST, "give a table or a table_id");
    bool by_name_alone = call_query(call, "table_id") == NULL;

    if (by_name_alone && !remove_from_predecessors(call, db, &target, removed, error))
        return false;
    db_remove_consumer(db, call->arena, target.id, call->parameter, removed);
    if (!db_flush(db, error))
        return false;
    return removed->count > 0 ||
           error_set(error, ERROR_NOT_FOUND, "table %" PRId64 " has no consumer \"%s\"", target.id, call->parameter);
}

bool change_consumer(Call *call, DbConnection *db, JsonWriter *out)
{
    Consumers changed = {0};

    if (!name_check(call->parameter, &call->error) ||
        !(text_equal(call->route->method, "POST") ? move_consumer : remove_consumer)(call, db, &changed, &call->error))
        return false;
    const Consumer *consumer = &changed.items[0];

    call->subject = arena_printf(call->arena, "consumer %s of table %" PRId64, consumer->name, consumer->table_id);
    write_consumer(out, consumer);
    return true;
}
