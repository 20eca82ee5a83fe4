/* Opening and checking connections, and beginning and ending transactions. */
#include "connection.h"

#include <poll.h>
#include <stdlib.h>

#include "db/ducklake/sql.h"
#include "pipeline.h"
#include "session.h"
#include "tarn/base/clock.h"
#include "tarn/base/log.h"
#include "tarn/base/memory.h"
#include "tarn/db/history.h"
#include "tarn/db/staging.h"

/* After a time-out, the server is not tried again for this long. */
#define BACKOFF_MICROS 1000000
#define SLOW_FAILURE_MICROS 1000000

/* The URL, given as dbname, overrides the keys before it. Other replicas are recognised by the application name. */
static const char *const KEYS[] = {"connect_timeout",  "keepalives_idle",      "keepalives_interval",
                                   "tcp_user_timeout", "target_session_attrs", "dbname",
                                   "client_encoding",  "application_name",     NULL};
#define VALUES(database, wanted)                                                                                       \
    ((const char *const[]){"5", "10", "5", "30000", wanted, (database)->url, "UTF8", "tarn", NULL})

static void log_notice(void *unused, const char *message)
{
    (void)unused;
    log_write(LOG_DEBUG, "PostgreSQL: %s", message);
}

static void back_off_if_slow(ConnectionPool *pool, int64_t began)
{
    int64_t now = clock_monotonic_micros();

    if (now - began >= SLOW_FAILURE_MICROS && pool->last_reply_at < began)
        pool->backoff_until = now + BACKOFF_MICROS;
}

static bool is_backing_off(const ConnectionPool *pool)
{
    return clock_monotonic_micros() < pool->backoff_until;
}

static bool ping(const Database *database)
{
    int64_t began = clock_monotonic_micros();

    if (PQpingParams(KEYS, VALUES(database, NULL), 1) != PQPING_NO_RESPONSE)
        return true;
    back_off_if_slow(database->pool, began);
    /* A failure that comes at once, as for want of a descriptor, says nothing about the open connections. */
    return !is_backing_off(database->pool);
}

static bool open_session(DbConnection *db, const char *wanted, Error *error)
{
    Database *database = db->database;
    int64_t began = clock_monotonic_micros();

    db->connection = PQconnectdbParams(KEYS, VALUES(database, wanted), 1);
    if (PQstatus(db->connection) != CONNECTION_OK || PQsetnonblocking(db->connection, 1) != 0 ||
        !PQenterPipelineMode(db->connection)) {
        db_note_failure(db, NULL);
        back_off_if_slow(database->pool, began);
    }
    db->connected_at = clock_monotonic_micros();
    PQsetNoticeProcessor(db->connection, log_notice, NULL);
    return session_begin(db, error);
}

/* libpq is asked for a primary only after a standby has answered, since a pool may report a stale role. */
static bool reach_primary(DbConnection *db, Error *error)
{
    if (!open_session(db, NULL, error))
        return false;
    if (!db->is_standby || db->database->accepts_standby)
        return true;
    db_disconnect(db);
    if (open_session(db, "primary", error) && !db->is_standby)
        return true;
    db_note_loss(db, "the server is a standby, and no primary answers");
    return db_flush(db, error);
}

/* A connection that is younger than the last one to check the lake's history may have reached another server. */
static bool check_history_if_new(DbConnection *db, Error *error)
{
    Database *database = db->database;

    if (!database->is_open || database->read_only || db->connected_at <= database->history_checked_through)
        return true;
    if (!db_check_history(db, error))
        return false;
    database->history_checked_through = db->connected_at;
    return true;
}

static void end_stalled_writer(Database *database)
{
    DbConnection *db = db_new(database);
    Error ignored;

    db->is_probe = true;
    if (open_session(db, NULL, &ignored)) {
        db_queue_once(db,
                      "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)"
                      " WHERE locktype = 'advisory' AND granted AND datname = current_database()"
                      " AND (classid::int, objid::int) IN ((" WRITERS_LOCK "), (" STAGING_LOCK "))"
                      " AND wait_event_type = 'Client'"
                      " AND application_name = 'tarn' AND state_change < now() - interval '" STALL_TIMEOUT "'",
                      NO_PARAMS, NULL, NULL);
        (void)db_flush(db, &ignored);
    }
    db_free(db);
}

bool database_probe(Database *database)
{
    ConnectionPool *pool = database->pool;
    int64_t asked_at = clock_monotonic_micros();

    pthread_mutex_lock(&pool->probing);
    if (pool->probed_at < asked_at) {
        pool->answered_probe = ping(database);
        pool->probed_at = clock_monotonic_micros();
    }
    bool answers = pool->answered_probe;

    if (answers && database->is_open && !database->read_only && !is_backing_off(pool))
        end_stalled_writer(database);
    pthread_mutex_unlock(&pool->probing);
    return answers;
}

DbConnection *db_new(Database *database)
{
    DbConnection *db = memory_alloc(sizeof(DbConnection));

    db->database = database;
    db->scratch = arena_new();
    return db;
}

void db_disconnect(DbConnection *db)
{
    PQfinish(db->connection);
    db->connection = NULL;
    pipeline_forget(db);
}

void db_free(DbConnection *db)
{
    bulk_discard_all(db);
    db_disconnect(db);
    arena_free(db->scratch);
    free(db);
}

bool db_is_usable(const DbConnection *db)
{
    /* An idle connection has something to read only when the server is closing it. */
    struct pollfd socket = {.fd = PQsocket(db->connection), .events = POLLIN};

    return db->connection != NULL && poll(&socket, 1, 0) == 0 && db->generation == db->database->pool->generation &&
           (!db->is_standby || db->database->accepts_standby);
}

static bool make_ready(DbConnection *db, Error *error)
{
    bool changes_lake = db->is_set_for_other_lake;
    bool is_ready;

    db->is_set_for_other_lake = false;
    if (!db_is_usable(db)) {
        db_disconnect(db);
        is_ready = reach_primary(db, error) && session_check_timeline(db, error);
    } else if (changes_lake) {
        is_ready = session_change_lake(db, error);
    } else {
        return true;
    }
    if (is_ready && check_history_if_new(db, error))
        return true;
    db_disconnect(db);
    return false;
}

/* If every request waited for a silent server, its lakes would take up the workers that other lakes need. */
static bool may_answer(const Database *database)
{
    ConnectionPool *pool = database->pool;
    int64_t until = pool->backoff_until;

    if (until == 0)
        return true;
    if (clock_monotonic_micros() < until || atomic_exchange(&pool->is_retried, true))
        return false;
    bool answers = ping(database) && atomic_compare_exchange_strong(&pool->backoff_until, &until, 0);

    pool->is_retried = false;
    return answers;
}

bool db_ready(DbConnection *db, Error *error)
{
    if (may_answer(db->database))
        return make_ready(db, error);
    db_note_loss(db, "it has stopped answering");
    return db_flush(db, error);
}

void db_begin_read(DbConnection *db)
{
    db_execute(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", NO_PARAMS);
}

void db_end_read(DbConnection *db)
{
    db_execute(db, "ROLLBACK", NO_PARAMS);
}

void db_begin(DbConnection *db)
{
    db_execute(db, "BEGIN", NO_PARAMS);
}

bool db_end(DbConnection *db, Error *error)
{
    db_queue_commit(db);
    return db_flush(db, error);
}

bool db_export_snapshot(DbConnection *db, Arena *arena, const char **name, Error *error)
{
    TextList names = {0};

    db_queue(db, "SELECT pg_export_snapshot()", NO_PARAMS, take_texts, ROW_TARGET(db, arena, &names));
    if (!db_flush(db, error))
        return false;
    *name = names.items[0]; // NOLINT(clang-analyzer-core.NullDereference): the flush has filled it
    return true;
}

void db_import_snapshot(DbConnection *db, const char *name)
{
    db_queue_once(db, arena_printf(db->scratch, "SET TRANSACTION SNAPSHOT '%s'", name), NO_PARAMS, NULL, NULL);
}

void db_begin_borrowing_locks(DbConnection *db)
{
    db_execute(db, "SAVEPOINT borrowing", NO_PARAMS);
}

void db_return_locks(DbConnection *db)
{
    db_execute(db, "ROLLBACK TO borrowing", NO_PARAMS);
}

bool db_undo(DbConnection *db, const char *rollback)
{
    Error ignored;

    bulk_discard_all(db);
    pipeline_drop_handlers(db);
    (void)db_flush(db, &ignored);
    db->deadline = 0;
    if (db->connection == NULL || PQtransactionStatus(db->connection) == PQTRANS_IDLE)
        return false;
    db_queue_once(db, rollback, NO_PARAMS, NULL, NULL);
    if (db_flush(db, &ignored))
        return true;
    db_disconnect(db);
    return false;
}

void db_rollback(DbConnection *db)
{
    (void)db_undo(db, "ROLLBACK");
}
