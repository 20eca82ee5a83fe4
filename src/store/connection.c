/* Opening, checking and pooling connections. */
#include "connection.h"

#include <poll.h>
#include <stdlib.h>

#include "pipeline.h"
#include "session.h"
#include "tarn/store/history.h"

#define IDLE_LIMIT 10
/* Long enough for every queue to drain. Otherwise each request in turn would wait out a time-out of its own. */
#define SHUN_MICROS 1000000
#define SLOW_FAILURE_MICROS 1000000

/* The URL overrides what stands before it. Other replicas are recognised by the application name. */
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

static void shun_if_slow(Database *database, int64_t began)
{
    int64_t now = clock_monotonic_micros();

    if (now - began >= SLOW_FAILURE_MICROS && database->heard_at < began)
        database->shunned_until = now + SHUN_MICROS;
}

bool database_answers(Database *database)
{
    int64_t began = clock_monotonic_micros();

    if (PQpingParams(KEYS, VALUES(database, NULL), 1) != PQPING_NO_RESPONSE)
        return true;
    shun_if_slow(database, began);
    /* A failure that comes at once, as for want of a descriptor, says nothing about the open connections. */
    return clock_monotonic_micros() >= database->shunned_until;
}

static bool open_session(Store *store, const char *wanted, Error *error)
{
    Database *database = store->database;
    int64_t began = clock_monotonic_micros();

    store->connection = PQconnectdbParams(KEYS, VALUES(database, wanted), 1);
    if (PQstatus(store->connection) != CONNECTION_OK || PQsetnonblocking(store->connection, 1) != 0 ||
        !PQenterPipelineMode(store->connection)) {
        store_note_failure(store, NULL);
        shun_if_slow(database, began);
    }
    PQsetNoticeProcessor(store->connection, log_notice, NULL);
    return session_begin(store, error);
}

/* libpq is asked for a primary only after a standby has answered, since a pool may tell it what was once true. */
static bool reach_primary(Store *store, Error *error)
{
    if (!open_session(store, NULL, error))
        return false;
    if (!store->is_standby || store->database->accepts_standby)
        return true;
    store_disconnect(store);
    if (open_session(store, "primary", error) && !store->is_standby)
        return true;
    store_note_loss(store, "the server is a standby, and no primary answers");
    return store_flush(store, error);
}

static bool connect_store(Store *store, Error *error)
{
    const Database *database = store->database;

    if (reach_primary(store, error) && session_check_timeline(store, error) &&
        (!database->is_open || database->read_only || store_check_history(store, error)))
        return true;
    store_disconnect(store);
    return false;
}

void database_end_stalled_writer(Database *database)
{
    Store *store = store_new(database);
    Error ignored;

    store->is_probe = true;
    if (open_session(store, NULL, &ignored)) {
        store_queue_once(store,
                         "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)"
                         " WHERE locktype = 'advisory' AND granted AND datname = current_database()"
                         " AND (classid::int, objid::int) = (" WRITERS_LOCK ") AND wait_event_type = 'Client'"
                         " AND application_name = 'tarn' AND state_change < now() - interval '" STALL_TIMEOUT "'",
                         NO_PARAMS, NULL, NULL);
        (void)store_flush(store, &ignored);
    }
    store_free(store);
}

Store *store_new(Database *database)
{
    Store *store = memory_alloc(sizeof(Store));

    store->database = database;
    store->scratch = arena_new();
    return store;
}

void store_disconnect(Store *store)
{
    PQfinish(store->connection);
    store->connection = NULL;
    pipeline_forget(store);
}

void store_free(Store *store)
{
    bulk_discard_all(store);
    store_disconnect(store);
    arena_free(store->scratch);
    free(store);
}

bool store_ready(Store *store, Error *error)
{
    if (clock_monotonic_micros() < store->database->shunned_until) {
        store_note_loss(store, "it has stopped answering");
        return store_flush(store, error);
    }
    if (store->connection != NULL) {
        /* An idle connection has something to read only when the server is closing it. */
        struct pollfd socket = {.fd = PQsocket(store->connection), .events = POLLIN};

        if (poll(&socket, 1, 0) == 0 && store->generation == store->database->generation)
            return true;
        store_disconnect(store);
    }
    return connect_store(store, error);
}

bool store_acquire(Database *database, Store **store, Error *error)
{
    pthread_mutex_lock(&database->mutex);
    *store = database->idle;
    if (*store != NULL) {
        database->idle = (*store)->next_idle;
        database->idle_count--;
    }
    pthread_mutex_unlock(&database->mutex);
    if (*store == NULL)
        *store = store_new(database);
    if (store_ready(*store, error))
        return true;
    store_free(*store);
    *store = NULL;
    return false;
}

void store_release(Store *store)
{
    Database *database = store->database;

    store_rollback(store);
    pthread_mutex_lock(&database->mutex);
    bool keep = database->idle_count < IDLE_LIMIT;

    if (keep) {
        store->next_idle = database->idle;
        database->idle = store;
        database->idle_count++;
    }
    pthread_mutex_unlock(&database->mutex);
    if (!keep)
        store_free(store);
}

void store_begin_read(Store *store)
{
    store_execute(store, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", NO_PARAMS);
}

void store_begin(Store *store)
{
    store_execute(store, "BEGIN", NO_PARAMS);
}

bool store_end(Store *store, Error *error)
{
    store_queue_commit(store);
    return store_flush(store, error);
}

bool store_share_view(Store *store, Arena *arena, const char **name, Error *error)
{
    TextList names = {0};

    store_queue(store, "SELECT pg_export_snapshot()", NO_PARAMS, take_texts, INTO(store, arena, &names));
    if (!store_flush(store, error))
        return false;
    *name = names.items[0]; // NOLINT(clang-analyzer-core.NullDereference): the flush has filled it
    return true;
}

void store_adopt_view(Store *store, const char *name)
{
    store_queue_once(store, arena_printf(store->scratch, "SET TRANSACTION SNAPSHOT '%s'", name), NO_PARAMS, NULL, NULL);
}

void store_begin_borrowing_locks(Store *store)
{
    store_execute(store, "SAVEPOINT borrowing", NO_PARAMS);
}

void store_return_locks(Store *store)
{
    store_execute(store, "ROLLBACK TO borrowing", NO_PARAMS);
}

void store_rollback(Store *store)
{
    Error ignored;

    bulk_discard_all(store);
    pipeline_drop_handlers(store);
    (void)store_flush(store, &ignored);
    store->deadline = 0;
    if (store->connection == NULL || PQtransactionStatus(store->connection) == PQTRANS_IDLE)
        return;
    store_queue_once(store, "ROLLBACK", NO_PARAMS, NULL, NULL);
    if (!store_flush(store, &ignored))
        store_disconnect(store);
}
