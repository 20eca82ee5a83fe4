/* Listing, moving and removing consumers. */
#include "tarn/catalog/consumers.h"

#include "consumer_lag.h"
#include "tarn/db/consumers.h"
#include "tarn/plan/definitions.h"
#include "tarn/plan/feed.h"

static bool refuse_missing_table(Error *error)
{
    return error_set(error, ERROR_INVALID_REQUEST, "give a table or a table_id");
}

/* Finds the table at the newest snapshot, and checks the caller's level on it. */
static bool find_table(const CatalogSession *session, DbConnection *db, ConsumerTable table, Level needed,
                       const TableHistory **history, Error *error)
{
    ReadTransaction transaction = {.planner = session->lake->planner, .db = db, .arena = session->arena};

    if (table.name == NULL && table.id == NONE)
        return refuse_missing_table(error);
    if (!read_transaction_begin(&transaction, NULL, error) ||
        !feed_find_table(&transaction, session->rights, table.name, table.id, transaction.head.id, history, error))
        return false;
    db_rollback(db);
    return history_check_level(*history, session->rights, needed, history_newest_version(*history)->text, error);
}

/*
 * Consumers outlive their table, so a caller with a grant on the whole lake may give an id that no table has any more.
 * `*history` is NULL if the id was taken as it is.
 */
static bool find_table_id(const CatalogSession *session, DbConnection *db, ConsumerTable table, Level needed,
                          int64_t *id, const TableHistory **history, Error *error)
{
    *id = table.id;
    *history = NULL;
    if (table.name == NULL && rights_cover_lake(session->rights, needed))
        return true;
    if (!find_table(session, db, table, needed, history, error))
        return false;
    *id = (*history)->id;
    return true;
}

static bool read_page(const CatalogSession *session, DbConnection *db, const ConsumerListRequest *request,
                      ConsumerPage *page, Error *error)
{
    Consumers *found = &page->consumers;
    const TableHistory *history;
    int64_t table_id;

    if (request->table.name == NULL && request->table.id == NONE && !rights_cover_lake(session->rights, LEVEL_READ)) {
        (void)rights_refuse(LEVEL_READ, "the", "lake", error);
        return error_hint(error, "give a table or a table_id to list the consumers of one table");
    }
    if (!find_table_id(session, db, request->table, LEVEL_READ, &table_id, &history, error))
        return false;
    db_begin_read(db);
    db_read_consumers(db, session->arena, table_id, request->page.cursor.start, page_limit(&request->page) + 1, found);
    if (!db_flush(db, error))
        return false;
    page->next_id = (int64_t)found->count > page_limit(&request->page) ? found->items[--found->count].id : NONE;
    return !request->with_lag || consumer_lag_measure(session, db, page, error);
}

bool catalog_list_consumers(const CatalogSession *session, const ConsumerListRequest *request, ConsumerPage *page,
                            Error *error)
{
    DbConnection *db;

    *page = (ConsumerPage){0};
    if (!session_borrow_db(session, &db, error))
        return false;
    bool listed = read_page(session, db, request, page, error);

    db_release(db);
    return listed;
}

/* Finds out why a move changed nothing. Always false. */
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

static bool move_consumer(const CatalogSession *session, DbConnection *db, const ConsumerMoveRequest *request,
                          Consumer *consumer, Error *error)
{
    ConsumerMove move = {.name = request->name,
                         .expected = request->expected,
                         .rewind = request->rewind,
                         .caller = session->caller.name};
    SnapshotChoice choice = request->position;
    const TableHistory *history;
    Consumers moved = {0};
    Snapshot position;

    if (!find_table(session, db, request->table, LEVEL_WRITE, &history, error))
        return false;
    choice.is_position = true;
    if (!db_find_snapshot(db, &choice, &position, error)) {
        if (error->code == ERROR_SNAPSHOT_EXPIRED)
            error_fill_hint(error, "read the whole table at one snapshot, and put the consumer there");
        return error_under_key(error, "snapshot");
    }
    move.table_id = history->id;
    move.snapshot = choice.number;
    VECTOR_EACH (version, &history->versions)
        *VECTOR_ADD(session->arena, &move.table_names) = version->text;
    db_move_consumer(db, session->arena, &move, &moved);
    if (!db_flush(db, error))
        return false;
    if (moved.count == 0)
        return refuse_move(db, &move, error);
    *consumer = moved.items[0];
    return true;
}

bool catalog_move_consumer(const CatalogSession *session, const ConsumerMoveRequest *request, Consumer *moved,
                           Error *error)
{
    DbConnection *db;

    if (!name_check(request->name, error) || !admin_borrow_db_to_write(session, &db, error))
        return false;
    bool succeeded = move_consumer(session, db, request, moved, error);

    db_release(db);
    return succeeded;
}

/*
 * A dropped table's consumer is removed by whoever may write the table that has its name now. For a table that was
 * renamed and still exists, the caller needs write on that table too.
 */
static bool remove_from_predecessors(const CatalogSession *session, DbConnection *db, const TableHistory *table,
                                     const char *name, Consumers *removed, Error *error)
{
    ReadTransaction transaction = {.planner = session->lake->planner, .db = db, .arena = session->arena};
    const TableVersion *version = history_newest_version(table);
    IdList ids = {0};

    read_transaction_queue_begin(&transaction, NULL);
    db_read_consumer_predecessors(db, session->arena, table->id, version, name, &ids);
    if (!read_transaction_await_begin(&transaction, error))
        return false;
    VECTOR_EACH (id, &ids) {
        const TableHistory *history;

        if (!definition_find_by_id(&transaction, NULL, *id, &history, error)) {
            if (error->code == ERROR_TABLE_NOT_FOUND)
                continue;
            return false;
        }
        const TableVersion *newest = history_newest_version(history);

        if (newest->life.end == FOREVER && history_level(history, session->rights) < LEVEL_WRITE) {
            error_fill(error, ERROR_FORBIDDEN,
                       "consumer \"%s\" belongs to the table that was called %s before, which you may not write", name,
                       version->text);
            return error_hint(error, "to leave it there, give the consumer a position on the present table");
        }
    }
    db_rollback(db);
    VECTOR_EACH (id, &ids)
        db_remove_consumer(db, session->arena, *id, name, removed);
    return db_flush(db, error);
}

static bool remove_consumer(const CatalogSession *session, DbConnection *db, ConsumerTable table, const char *name,
                            Consumer *consumer, Error *error)
{
    const TableHistory *history;
    Consumers removed = {0};
    int64_t table_id;

    if (table.name == NULL && table.id == NONE)
        return refuse_missing_table(error);
    if (!find_table_id(session, db, table, LEVEL_WRITE, &table_id, &history, error))
        return false;
    if (table.id == NONE && !remove_from_predecessors(session, db, history, name, &removed, error))
        return false;
    db_remove_consumer(db, session->arena, table_id, name, &removed);
    if (!db_flush(db, error))
        return false;
    if (removed.count == 0)
        return error_set(error, ERROR_NOT_FOUND, "table %" PRId64 " has no consumer \"%s\"", table_id, name);
    *consumer = removed.items[0];
    return true;
}

bool catalog_remove_consumer(const CatalogSession *session, ConsumerTable table, const char *name, Consumer *removed,
                             Error *error)
{
    DbConnection *db;

    if (!name_check(name, error) || !admin_borrow_db_to_write(session, &db, error))
        return false;
    bool succeeded = remove_consumer(session, db, table, name, removed, error);

    db_release(db);
    return succeeded;
}
