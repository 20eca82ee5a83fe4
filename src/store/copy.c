/* Statements that cannot be pipelined: COPY, which streams large results at the lowest cost per row, and scripts. */
#include <endian.h>
#include <string.h>

#include "pipeline.h"

#define COPY_HEADER_SIZE 19
#define COPY_COLUMN_LIMIT 32

static bool leave_pipeline(Store *store)
{
    pipeline_drain(store);
    if (!store->failed && !PQexitPipelineMode(store->connection))
        store_note_failure(store, NULL);
    return !store->failed;
}

/* A connection that is in the middle of a query cannot, and is closed. */
static void enter_pipeline(Store *store)
{
    if (PQstatus(store->connection) != CONNECTION_OK || !PQenterPipelineMode(store->connection))
        store_disconnect(store);
}

/* Takes the results of a simple query up to its end, or up to the rows of a COPY, which is when it returns true. */
static bool take_results(Store *store)
{
    for (PGresult *result; (result = pipeline_next_result(store)) != NULL;) {
        ExecStatusType status = PQresultStatus(result);

        if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_COPY_OUT)
            store_note_failure(store, result);
        PQclear(result);
        if (status == PGRES_COPY_OUT)
            return true;
        if (PQstatus(store->connection) != CONNECTION_OK)
            break;
    }
    return false;
}

static bool run_query(Store *store, const char *sql)
{
    if (PQsendQuery(store->connection, sql))
        return take_results(store);
    store_note_failure(store, NULL);
    return false;
}

bool store_run_script(Store *store, const char *sql, Error *error)
{
    if (leave_pipeline(store)) {
        store->in_script = true;
        (void)run_query(store, sql);
        store->in_script = false;
        enter_pipeline(store);
    }
    return store_flush(store, error);
}

static const char *copy_statement(Store *store, const char *sql, Params params)
{
    Buffer out = {0};

    buffer_add_text(&out, "COPY (");
    for (; *sql != '\0'; sql++) {
        if (*sql == '$')
            buffer_printf(&out, "(%s)::bigint", params.values[*++sql - '1']);
        else
            buffer_add_char(&out, *sql);
    }
    buffer_add_text(&out, ") TO STDOUT (FORMAT binary)");
    return buffer_finish(&out, store->scratch);
}

/* The server sends one row in each message: a count of cells, then each cell's length and bytes. */
static bool handle_message(const char *at, RowHandler *handler, void *context, Error *error)
{
    Bytes cells[COPY_COLUMN_LIMIT];
    uint16_t count;

    memcpy(&count, at, sizeof count);
    at += sizeof count;
    count = be16toh(count);
    if (count > COPY_COLUMN_LIMIT)
        return true; /* the trailer */
    for (int i = 0; i < count; i++) {
        uint32_t size;

        memcpy(&size, at, sizeof size);
        at += sizeof size;
        cells[i] = size == UINT32_MAX ? (Bytes){0} : (Bytes){at, be32toh(size)};
        at += cells[i].size;
    }
    return handler(context, &(Row){cells, count}, error);
}

typedef struct {
    char *data;
    int size; /* negative after the last */
} Message;

static bool take_message(PGconn *connection, void *context)
{
    Message *message = context;

    message->size = PQgetCopyData(connection, &message->data, 1);
    return message->size != 0;
}

static void receive_rows(Store *store, RowHandler *handler, void *context)
{
    Message message;

    for (size_t skip = COPY_HEADER_SIZE; !store->failed; skip = 0) {
        if (!take_message(store->connection, &message) && !pipeline_await(store, take_message, &message))
            break;
        if (message.size < 0) {
            /* libpq goes on reporting a COPY if it cannot read the rest. */
            if (take_results(store))
                store_note_failure(store, NULL);
            break;
        }
        store->failed = !handle_message(message.data + skip, handler, context, &store->failure);
        PQfreemem(message.data);
    }
    /* Hanging up is the one quick way to stop the server from sending the rest. */
    if (store->failed)
        store_disconnect(store);
}

void store_stream(Store *store, const char *sql, Params params, RowHandler *handler, void *context)
{
    pipeline_guard_session(store, sql);
    if (!leave_pipeline(store))
        return;
    if (run_query(store, copy_statement(store, sql, params)))
        receive_rows(store, handler, context);
    enter_pipeline(store);
}
