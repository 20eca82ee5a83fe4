/* Queuing statements, and collecting their results in one round trip. */
#include "pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "session.h"

/* Each inlined table has an INSERT of its own, so a connection could otherwise prepare without end. */
#define PREPARED_LIMIT 512
#define QUICK_SIZE (4 * MEBIBYTE)
#define QUICK_STATEMENTS 1000

struct Prepared {
    char name[40];
    UT_hash_handle hh;
    char sql[];
};

struct Pending {
    Prepared *preparing; /* set if this is the result of preparing a statement, not of running it */
    RowHandler *handler;
    void *context;
    bool is_commit, is_guard;
};

static void forget_statement(Store *store, Prepared *statement)
{
    HASH_DEL(store->prepared, statement); // NOLINT(clang-analyzer-core.NullDereference): it is in the table
    free(statement);
}

void pipeline_forget(Store *store)
{
    Prepared *statement = store->prepared;

    HASH_CLEAR(hh, store->prepared);
    while (statement != NULL) {
        Prepared *next = statement->hh.next;

        free(statement);
        statement = next;
    }
    store->pending.count = 0;
    store->is_guarded = false;
}

void pipeline_drop_handlers(Store *store)
{
    VECTOR_EACH (pending, &store->pending)
        pending->handler = NULL;
}

static ErrorCode code_of(const char *sqlstate)
{
    /* Connection, rollback, resources, lock time-out, operator intervention, system, a standby, session limits. */
    static const char *const UNAVAILABLE[] = {"08", "40", "53", "55P03", "57", "58", "25006", "25P03", "25P04"};

    for (size_t i = 0; i < COUNT_OF(UNAVAILABLE); i++) {
        if (text_starts_with(sqlstate, UNAVAILABLE[i]))
            return ERROR_UNAVAILABLE;
    }
    if (text_starts_with(sqlstate, "54"))
        return ERROR_TOO_LARGE;
    return text_equal(sqlstate, "42501") ? ERROR_FORBIDDEN : ERROR_INTERNAL;
}

void store_note_loss(Store *store, const char *reason)
{
    if (store->failed)
        return;
    store->failed = true;
    error_fill(&store->failure, ERROR_UNAVAILABLE, "PostgreSQL is unavailable: %.*s", (int)strcspn(reason, "\n"),
               reason);
    memcpy(store->failure.sqlstate, "08006", sizeof store->failure.sqlstate);
}

void store_note_failure(Store *store, const PGresult *result)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    if (sqlstate == NULL)
        store_note_loss(store,
                        store->connection == NULL ? "the connection is lost" : PQerrorMessage(store->connection));
    if (store->failed)
        return;
    store->failed = true;
    error_fill(&store->failure, code_of(sqlstate), "PostgreSQL: %s",
               PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
    /* Writers take turns by this table's key, so a clash there is a failure to serialise. */
    if (text_equal(sqlstate, "23505") &&
        text_equal(PQresultErrorField(result, PG_DIAG_TABLE_NAME), "ducklake_snapshot"))
        sqlstate = "40001";
    (void)snprintf(store->failure.sqlstate, sizeof store->failure.sqlstate, "%s", sqlstate);
}

bool store_error_is_lost_race(const Error *error)
{
    /* Serialization failure, deadlock, a guard's division by zero. */
    return text_equal(error->sqlstate, "40001") || text_equal(error->sqlstate, "40P01") ||
           text_equal(error->sqlstate, "22012");
}

bool store_error_is_transient(const Error *error)
{
    /* Unique violation, undefined table, duplicate table. */
    return store_error_is_lost_race(error) || text_equal(error->sqlstate, "23505") ||
           text_equal(error->sqlstate, "42P01") || text_equal(error->sqlstate, "42P07");
}

bool store_error_is_lost_connection(const Error *error)
{
    return error->code == ERROR_UNAVAILABLE &&
           (text_starts_with(error->sqlstate, "08") || text_starts_with(error->sqlstate, "57P"));
}

static void expect_result(Store *store, int sent, Pending pending)
{
    if (!sent)
        store_note_failure(store, NULL);
    pipeline_end_sending(store);
    *VECTOR_ADD(store->scratch, &store->pending) = pending;
}

static void send_unprepared(Store *store, const char *sql, Params params, int binary, Pending pending)
{
    pipeline_begin_sending(store, params);
    expect_result(store,
                  PQsendQueryParams(store->connection, sql, params.count, NULL, params.values, NULL, NULL, binary),
                  pending);
}

void pipeline_guard_session(Store *store, const char *sql)
{
    if (store->connection == NULL || store->failed || !session_needs_guard(store, sql))
        return;
    store->is_guarded = true;
    send_unprepared(store, SESSION_GUARD, PARAMS(store->session), 0, (Pending){.is_guard = true});
}

static bool can_send(Store *store, const char *sql)
{
    bulk_queue_all(store);
    if (store->connection == NULL)
        store_note_failure(store, NULL);
    pipeline_note_past_time(store);
    pipeline_guard_session(store, sql);
    return !store->failed;
}

void store_queue(Store *store, const char *sql, Params params, RowHandler *handler, void *context)
{
    Pending pending = {.handler = handler, .context = context};
    size_t size = strlen(sql);
    Prepared *statement;

    if (!can_send(store, sql))
        return;
    HASH_FIND(hh, store->prepared, sql, size, statement);
    if (statement == NULL && HASH_COUNT(store->prepared) >= PREPARED_LIMIT) {
        send_unprepared(store, sql, params, 1, pending);
        return;
    }
    if (statement == NULL) {
        statement = memory_alloc(sizeof(Prepared) + size + 1);
        memcpy(statement->sql, sql, size + 1);
        (void)snprintf(statement->name, sizeof statement->name, "tarn_%s_%d", store->session,
                       store->statement_counter++);
        HASH_ADD(hh, store->prepared, sql, size, statement);
        expect_result(store, PQsendPrepare(store->connection, statement->name, sql, params.count, NULL),
                      (Pending){.preparing = statement});
    }
    pipeline_begin_sending(store, params);
    expect_result(store,
                  PQsendQueryPrepared(store->connection, statement->name, params.count, params.values, NULL, NULL, 1),
                  pending);
}

void store_execute(Store *store, const char *sql, Params params)
{
    store_queue(store, sql, params, NULL, NULL);
}

void store_queue_once(Store *store, const char *sql, Params params, RowHandler *handler, void *context)
{
    if (can_send(store, sql))
        send_unprepared(store, sql, params, 0, (Pending){.handler = handler, .context = context});
}

void store_queue_commit(Store *store)
{
    bulk_queue_all(store);
    /* A cancelled COMMIT can succeed without waiting for a standby. So work that may take long ends before it is sent.
     */
    if (store->deadline != 0 && (store->queued_size > QUICK_SIZE || store->pending.count > QUICK_STATEMENTS))
        pipeline_drain(store);
    store->deadline = 0;
    if (can_send(store, "COMMIT"))
        send_unprepared(store, "COMMIT", NO_PARAMS, 0, (Pending){.is_commit = true});
}

static void handle_rows(Store *store, const Pending *pending, const PGresult *result)
{
    int count = PQnfields(result);
    Bytes *cells = ARENA_ARRAY(store->scratch, Bytes, (size_t)count);

    for (int row = 0; row < PQntuples(result) && !store->failed; row++) {
        for (int i = 0; i < count; i++) {
            cells[i] = (Bytes){PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i),
                               (size_t)PQgetlength(result, row, i)};
        }
        store->failed = !pending->handler(pending->context, &(Row){cells, count}, &store->failure);
    }
}

static bool is_fatal(const PGresult *result)
{
    return !text_equal(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR");
}

/* A failed guard or an unknown statement shows that the pool has lent another session. The next use connects anew. */
static void note_if_shared(Store *store, const Pending *pending, const PGresult *result)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    if (store->failed || !store->is_pooled || !text_equal(sqlstate, pending->is_guard ? "22012" : "26000"))
        return;
    store->failed = !session_refuse_shared(&store->failure);
    memcpy(store->failure.sqlstate, "55000", sizeof store->failure.sqlstate);
    store->generation = NONE;
}

/* False if the connection can say no more. */
static bool collect_result(Store *store, const Pending *pending, bool *committed)
{
    PGresult *result = pipeline_next_result(store);
    ExecStatusType status = PQresultStatus(result);
    bool succeeded = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK;
    bool alive = succeeded || status == PGRES_PIPELINE_ABORTED || !is_fatal(result);

    if (!succeeded) {
        note_if_shared(store, pending, result);
        store_note_failure(store, result);
    }
    if (!succeeded && pending->preparing != NULL)
        forget_statement(store, pending->preparing);
    if (succeeded && pending->handler != NULL)
        handle_rows(store, pending, result);
    if (succeeded && pending->is_commit) {
        *committed = text_equal(PQcmdStatus(result), "COMMIT");
        if (!*committed && !store->failed)
            store->failed = !error_set(&store->failure, ERROR_INTERNAL, "PostgreSQL rolled the transaction back");
    }
    PQclear(result);
    if (alive)
        PQclear(PQgetResult(store->connection)); /* the NULL that ends each statement's results */
    return alive;
}

void pipeline_drain(Store *store)
{
    bool commit_sent = false;
    bool committed = false;
    bool refused = false; /* an ordinary error was seen, after which the server skips COMMIT */

    bulk_queue_all(store);
    if (store->pending.count == 0)
        return;
    store->queued_size = 0;
    bool alive = PQpipelineSync(store->connection);

    VECTOR_EACH (pending, &store->pending) {
        commit_sent |= pending->is_commit;
        alive = alive && collect_result(store, pending, &committed);
        refused |= alive && store->failed && store->failure.sqlstate[0] != '\0' &&
                   !store_error_is_lost_connection(&store->failure);
    }
    store->pending.count = 0;
    bool failed = store->failed;

    if (alive) {
        PGresult *sync = pipeline_next_result(store);

        alive = PQresultStatus(sync) == PGRES_PIPELINE_SYNC;
        PQclear(sync);
    }
    if (alive) {
        store->is_guarded &= PQtransactionStatus(store->connection) != PQTRANS_IDLE;
        return;
    }
    if (committed)
        store->failed = failed;
    else
        store_note_failure(store, NULL);
    if (commit_sent && !committed && !refused)
        store->failure.code = ERROR_COMMIT_UNKNOWN;
    store_disconnect(store);
}

bool store_flush(Store *store, Error *error)
{
    pipeline_drain(store);
    bool failed = store->failed;

    if (failed)
        *error = store->failure;
    store->failed = false;
    store->pending = (__typeof__(store->pending)){0};
    arena_reset(store->scratch);
    return !failed;
}
