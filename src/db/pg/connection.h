/* A connection, and queuing statements on it. src/db/README.md describes the pipeline. */
#ifndef TARN_DB_PG_CONNECTION_H
#define TARN_DB_PG_CONNECTION_H

#include <libpq-fe.h>

#include "db/database.h"
#include "params.h"
#include "pool.h"
#include "row.h"

typedef struct PendingResult PendingResult;
typedef struct PreparedStatement PreparedStatement;

struct DbConnection {
    Database *database;
    PGconn *connection;
    char session[17]; /* random, and new for each connection */
    bool is_pooled, is_standby;
    bool is_probe;   /* it only ends a stalled writer for which another connection waits */
    bool is_guarded; /* the open transaction has had its SESSION_GUARD */
    Timeline timeline;
    int64_t generation;         /* the pool's when it connected; or NONE, so that it connects anew */
    int64_t connected_at;       /* on the monotonic clock */
    bool is_set_for_other_lake; /* its search path and its prepared statements are */
    Arena *scratch;             /* for parameters and handler contexts; reset by each flush */
    VECTOR(PendingResult) pending;
    PreparedStatement *prepared;
    int statement_counter;
    int64_t cursor_counter;
    BulkStatement *bulks;
    bool in_script;   /* which may build an index, and so has no limit on its time */
    size_t sent_size; /* of parameters, since libpq last was known to have sent all */
    int64_t deadline; /* on the monotonic clock; 0 for none */
    int64_t time_limit_seconds;
    size_t queued_size; /* of the statements since the last round trip */
    bool failed;        /* since the last flush */
    Error failure;
    /* The pool's. */
    DbUse use;
    PoolShare share;
    int64_t released_at;
    DbConnection *prev, *next;
};

/* A connection that no pool counts. It connects in db_ready. */
DbConnection *db_new(Database *database);
void db_free(DbConnection *db);

/* Queues a statement, prepared on first use. `handler`, if any, sees each row during the next flush. */
void db_queue(DbConnection *db, const char *sql, Params params, RowHandler *handler, void *context);
void db_execute(DbConnection *db, const char *sql, Params params);
/* The same, unprepared and with rows in text format: for DDL and for tables that come and go. */
void db_queue_once(DbConnection *db, const char *sql, Params params, RowHandler *handler, void *context);
/* Flushes, then streams a SELECT whose parameters are all integers through COPY. A failure waits for the next flush. */
void db_stream(DbConnection *db, const char *sql, Params params, RowHandler *handler, void *context);
/* Runs a script, or a statement that cannot be pipelined. */
bool db_run_script(DbConnection *db, const char *sql, Error *error);
/* If the connection is lost from here on, the flush fails with commit_unknown. */
void db_queue_commit(DbConnection *db);
/* Drops what is queued and runs the statement. False if no transaction was open, or the connection had to be closed. */
bool db_undo(DbConnection *db, const char *rollback);
void db_disconnect(DbConnection *db);
/* Fills `db->failure` from a failed result, or from the connection if `result` is NULL, unless it is filled. */
void db_note_failure(DbConnection *db, const PGresult *result);

/* Copies a handler's context, given as a compound literal, to where it lasts until the flush. */
#define CONTEXT(db, ...) arena_copy((db)->scratch, &(__VA_ARGS__), sizeof(__VA_ARGS__))

#define ROW_TARGET(db, arena, target) CONTEXT(db, (RowTarget){arena, target})

#endif
