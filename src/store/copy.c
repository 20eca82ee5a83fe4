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

static void enter_pipeline(Store *store)
{
    if (PQstatus(store->connection) != CONNECTION_OK || !PQenterPipelineMode(store->connection))
        store_disconnect(store);
}

bool store_run_script(Store *store, const char *sql, Error *error)
{
    if (leave_pipeline(store)) {
        PGresult *result = PQexec(store->connection, sql);

        if (PQresultStatus(result) != PGRES_COMMAND_OK && PQresultStatus(result) != PGRES_TUPLES_OK)
            store_note_failure(store, result);
        PQclear(result);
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

static void receive_rows(Store *store, RowHandler *handler, void *context)
{
    char *message;

    for (size_t skip = COPY_HEADER_SIZE; PQgetCopyData(store->connection, &message, 0) > 0; skip = 0) {
        store->failed = !handle_message(message + skip, handler, context, &store->failure);
        PQfreemem(message);
        if (store->failed) {
            /* Hanging up is the one quick way to stop the server from sending the rest. */
            store_disconnect(store);
            return;
        }
    }
    for (PGresult *result; (result = PQgetResult(store->connection)) != NULL; PQclear(result)) {
        if (PQresultStatus(result) != PGRES_COMMAND_OK) {
            store_note_failure(store, result);
            PQclear(result);
            store_disconnect(store);
            return;
        }
    }
}

void store_stream(Store *store, const char *sql, Params params, RowHandler *handler, void *context)
{
    if (!leave_pipeline(store))
        return;
    PGresult *result = PQexec(store->connection, copy_statement(store, sql, params));

    if (PQresultStatus(result) == PGRES_COPY_OUT)
        receive_rows(store, handler, context);
    else
        store_note_failure(store, result);
    PQclear(result);
    enter_pipeline(store);
}
