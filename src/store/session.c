/* Making sure that a connection leads to the lake's primary, and that its session is its own. */
#include "session.h"

#include <stdio.h>
#include <stdlib.h>

#include "pipeline.h"

/*
 * Plans are generic and made once, often while the lake is still empty. Without sequential and bitmap scans to choose
 * from, they stay index scans as it grows. The TCP settings free the locks of a replica whose host has vanished.
 */
static const char SETTINGS[] =
    "SELECT count(set_config(name, value, false)), pg_backend_pid(), pg_is_in_recovery()"
    " FROM (VALUES ('search_path', $1), ('tarn.session', $3), ('TimeZone', 'UTC'), ('DateStyle', 'ISO'),"
    " ('IntervalStyle', 'postgres'), ('extra_float_digits', '1'), ('bytea_output', 'hex'), ('jit', 'off'),"
    " ('plan_cache_mode', 'force_generic_plan'), ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'),"
    " ('lock_timeout', '" LOCK_TIMEOUT "'), ('client_min_messages', 'error'), ('default_transaction_read_only', $2),"
    " ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '4'),"
    " ('tcp_user_timeout', '30000'),"
    " ('default_transaction_isolation', 'read committed'), ('synchronous_commit',"
    "  replace(current_setting('synchronous_commit'), 'off', 'on'))) AS setting(name, value)";

static bool take_session(void *context, const Row *row, Error *error)
{
    Store *store = context;

    (void)error;
    store->is_pooled = strtoll(row->cells[1].data, NULL, 10) != PQbackendPID(store->connection);
    store->is_standby = row->cells[2].data[0] == 't';
    return true;
}

bool session_begin(Store *store, Error *error)
{
    const Database *database = store->database;
    uint64_t number;

    random_fill(&number, sizeof number);
    (void)snprintf(store->session, sizeof store->session, "%016" PRIx64, number);
    store->is_pooled = store->is_standby = false;
    store_queue_once(store, SETTINGS,
                     PARAMS(database->schema == NULL ? "" : sql_name(store, database->schema),
                            database->read_only ? "on" : "off", store->session),
                     take_session, store);
    return store_flush(store, error);
}

static bool take_timeline(void *context, const Row *row, Error *error)
{
    (void)error;
    *(Timeline *)context = (Timeline){.cluster = row_int(row, 0), .number = row_int(row, 1)};
    return true;
}

bool session_check_timeline(Store *store, Error *error)
{
    Database *database = store->database;
    Timeline *timeline = &store->timeline;

    *timeline = (Timeline){NONE, NONE};
    if (!store->is_standby)
        store_queue(store,
                    "SELECT system_identifier, ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint"
                    " FROM pg_control_system()",
                    NO_PARAMS, take_timeline, timeline);
    /* Some hosted services forbid these functions. */
    if (!store_flush(store, error) && error->code == ERROR_UNAVAILABLE)
        return false;
    pthread_mutex_lock(&database->mutex);
    Timeline newest = database->timeline;
    bool is_former = timeline->cluster == newest.cluster && timeline->number < newest.number;

    if (!is_former && timeline->cluster != NONE) {
        database->timeline = *timeline;
        database->generation +=
            newest.number > 0 && (timeline->cluster != newest.cluster || timeline->number != newest.number);
    }
    store->generation = database->generation;
    pthread_mutex_unlock(&database->mutex);
    if (!is_former)
        return true;
    store_note_loss(store, "the server is a former primary, which a standby has replaced");
    return store_flush(store, error);
}

bool session_needs_guard(const Store *store, const char *sql)
{
    /* These must come before a transaction's first query, and touch no table. */
    return store->is_pooled && !store->is_guarded && !text_starts_with(sql, "BEGIN") &&
           !text_starts_with(sql, "SET TRANSACTION") && !text_starts_with(sql, "ROLLBACK");
}

bool session_refuse_shared(Error *error)
{
    error_fill(error, ERROR_UNAVAILABLE, "a connection pool shares its sessions between clients");
    return error_hint(error, "set pool_mode = session, or connect to PostgreSQL itself");
}
