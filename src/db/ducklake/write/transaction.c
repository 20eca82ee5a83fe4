/* The frame of a commit: the writers' lock, snapshot rows and COMMIT. */
#include <stdio.h>

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/db/write.h"

typedef struct {
    Database *database;
    WriteState *state;
} StateRead;

static bool take_state(void *context, const Row *row, Error *error)
{
    const StateRead *read = context;
    bool changed;

    *read->state = (WriteState){row_snapshot(row, 0), row_time(row, 5), row_bool(row, 6)};
    return database_note_version(read->database, row, 7, &changed, error);
}

void db_begin_write(DbConnection *db)
{
    /* READ COMMITTED, so that each statement after the lock sees what the last holder wrote. */
    db_execute(db, "BEGIN", NO_PARAMS);
    db_lock_writers(db);
}

void db_lock_writers(DbConnection *db)
{
    db_execute(db, LOCK_UNTIL_STALLED(WRITERS_LOCK), NO_PARAMS);
}

void db_claim_snapshot(DbConnection *db, int64_t id)
{
    /* Others wait on this row's key until the transaction ends, although the row is deleted at once. */
    db_execute(db, "INSERT INTO ducklake_snapshot (snapshot_id) VALUES ($1)", PARAMS(param_int(db, id)));
    db_execute(db, "DELETE FROM ducklake_snapshot WHERE snapshot_id = $1", PARAMS(param_int(db, id)));
}

#define REQUIRES_MESSAGE                                                                                               \
    "EXISTS (SELECT FROM ducklake_metadata WHERE key = 'require_commit_message' AND scope IS NULL"                     \
    " AND lower(value) = 'true')"

void db_read_write_state(DbConnection *db, WriteState *state)
{
    db_queue(db,
             "SELECT " SNAPSHOT_COLUMNS ", clock_timestamp(), " REQUIRES_MESSAGE ", " VERSION_QUERY
             " FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1",
             NO_PARAMS, take_state, CONTEXT(db, (StateRead){db->database, state}));
}

void db_assert_write_state(DbConnection *db, const WriteState *state)
{
    db_execute(db,
               ASSERTION("(SELECT snapshot_id = $1 AND snapshot_time = $2 FROM ducklake_snapshot"
                         " ORDER BY snapshot_id DESC LIMIT 1) AND " REQUIRES_MESSAGE " = $3 AND " VERSION_QUERY
                         " = $4"),
               PARAMS(param_int(db, state->head.id), param_time(db, state->head.time),
                      state->requires_message ? "t" : "f", db->database->format->version));
}

bool db_commit(DbConnection *db, int64_t newest_id, Error *error)
{
    /* Expiry frees ids, so the primary key alone does not prove that ours are the newest. */
    db_execute(db, ASSERTION(NEWEST_SNAPSHOT " = $1"), PARAMS(param_int(db, newest_id)));
    db_queue_commit(db);
    return db_flush(db, error);
}

#define WITHOUT_VERSION BEGIN_OF_VERSION("=") " IS NULL"

bool db_commit_missing_schema_versions(DbConnection *db, const Snapshot *since, Error *error)
{
    /* A snapshot brings every version above its predecessor's, or just its own if that one has expired. */
    db_execute(db,
               "WITH missing AS (SELECT DISTINCT table_id, schema_version FROM ducklake_inlined_data_tables i"
               "  WHERE schema_version > $1 AND " WITHOUT_VERSION "),"
               " steps AS MATERIALIZED (SELECT snapshot_id, CASE WHEN lag(snapshot_id) OVER ids = snapshot_id - 1"
               "  THEN lag(schema_version) OVER ids + 1 ELSE schema_version END AS low, schema_version AS high"
               "  FROM ducklake_snapshot WHERE snapshot_id >= $2 AND EXISTS (SELECT FROM missing)"
               "  WINDOW ids AS (ORDER BY snapshot_id)),"
               " firsts AS MATERIALIZED (SELECT min(snapshot_id) AS id, schema_version FROM steps,"
               "  generate_series(low, high) schema_version WHERE low <= high GROUP BY schema_version)"
               " INSERT INTO ducklake_schema_versions (begin_snapshot, schema_version, table_id)"
               " SELECT id, schema_version, table_id FROM missing JOIN firsts USING (schema_version)",
               PARAMS(param_int(db, since->schema_version), param_int(db, since->id)));
    db_queue_commit(db);
    return db_flush(db, error);
}

static bool take_writer(void *context, const Row *row, Error *error)
{
    (void)error;
    (void)snprintf(context, WRITER_NAME_SIZE, "%.*s", (int)row->cells[0].size, row->cells[0].data);
    return true;
}

void db_read_retrying_writer(DbConnection *db, const TextList *ignored, char name[WRITER_NAME_SIZE])
{
    /*
     * After a lost race DuckDB reads the change log together with the table statistics. Someone who lists snapshots
     * reads only the log, and a dump reads Tarn's tables too.
     */
    name[0] = '\0';
    db_queue(db,
             "SELECT virtualtransaction FROM pg_locks WHERE pid <> pg_backend_pid() AND mode = 'AccessShareLock'"
             " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
             " AND relation IN ('ducklake_snapshot_changes'::regclass, 'ducklake_table_stats'::regclass,"
             "  'tarn_commit'::regclass) AND virtualtransaction <> ALL ($1) GROUP BY virtualtransaction, pid"
             " HAVING count(*) = 2 AND bool_and(relation <> 'tarn_commit'::regclass)"
             " AND (SELECT application_name FROM pg_stat_get_activity(pid)) IS DISTINCT FROM 'tarn' LIMIT 1",
             PARAMS(param_texts(db, ignored)), take_writer, name);
}

void db_add_snapshot(DbConnection *db, const Snapshot *snapshot, const char *changes, const CommitNote *note)
{
    BulkStatement *bulk =
        bulk_row_of(db,
                    "INSERT INTO ducklake_snapshot (" SNAPSHOT_COLUMNS ") SELECT unnest($1::bigint[]),"
                    " timestamptz 'epoch' + unnest($2::bigint[]) * interval '1 microsecond',"
                    " unnest($3::bigint[]), unnest($4::bigint[]), unnest($5::bigint[])",
                    5);

    /* DuckDB takes this key before any other row lock. The opposite order deadlocks with it. */
    bulk_move_first(db, bulk);
    bulk_int(bulk, snapshot->id);
    bulk_int(bulk, snapshot->time);
    bulk_int(bulk, snapshot->schema_version);
    bulk_int(bulk, snapshot->next_catalog_id);
    bulk_int(bulk, snapshot->next_file_id);

    bulk = bulk_row_of(db,
                       "INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made, author, commit_message,"
                       " commit_extra_info) SELECT unnest($1::bigint[]), unnest($2::text[]), unnest($3::text[]),"
                       " unnest($4::text[]), unnest($5::text[])",
                       5);
    bulk_int(bulk, snapshot->id);
    bulk_text(bulk, changes);
    bulk_text(bulk, note->author);
    bulk_text(bulk, note->message);
    bulk_text(bulk, note->extra_info);
}
