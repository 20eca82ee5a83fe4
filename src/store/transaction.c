/* The frame of a commit: the writers' lock, snapshot rows, idempotency records and COMMIT. */
#include "connection.h"
#include "tarn/store/write.h"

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

void store_begin_write(Store *store, bool claim, WriteState *state)
{
    /* READ COMMITTED, so that each statement after the lock sees what the last holder wrote. */
    store_execute(store, "BEGIN", NO_PARAMS);
    store_execute(store, "SELECT pg_advisory_xact_lock(" WRITERS_LOCK ")", NO_PARAMS);
    if (claim) {
        /* Others wait on this row's key until the transaction ends, although the row is deleted at once. */
        store_execute(store,
                      "INSERT INTO ducklake_snapshot (snapshot_id) SELECT max(snapshot_id) + 1 FROM ducklake_snapshot",
                      NO_PARAMS);
        store_execute(
            store,
            "DELETE FROM ducklake_snapshot WHERE snapshot_id = (SELECT max(snapshot_id) FROM ducklake_snapshot)"
            " AND 1 / (schema_version IS NULL)::int = 1",
            NO_PARAMS);
    }
    store_queue(store,
                "SELECT " SNAPSHOT_COLUMNS ", clock_timestamp(), EXISTS (SELECT FROM ducklake_metadata"
                "  WHERE key = 'require_commit_message' AND scope IS NULL AND lower(value) = 'true'), " VERSION_QUERY
                " FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1",
                NO_PARAMS, take_state, CONTEXT(store, (StateRead){store->database, state}));
}

bool store_commit(Store *store, int64_t newest_id, Error *error)
{
    /*
     * Expiry frees ids, so the primary key alone does not prove that ours are the newest. Only an error stops a
     * pipelined COMMIT, hence the division.
     */
    if (newest_id != NONE)
        store_execute(store, "SELECT 1 / (max(snapshot_id) = $1)::int FROM ducklake_snapshot",
                      PARAMS(param_int(store, newest_id)));
    store_execute(store, "COMMIT", NO_PARAMS);
    store_mark_commit(store);
    return store_flush(store, error);
}

void store_read_rival_waiting(Store *store, bool *waiting)
{
    /*
     * A writer that lost a race reads the change log in a fresh transaction; one that is about to lose waits for our
     * transaction. An older transaction that holds the table is a reader. Its start is hidden if another role owns it.
     */
    store_queue(
        store,
        "SELECT EXISTS (SELECT FROM pg_lock_status() l, pg_stat_get_activity(l.pid) a"
        " WHERE l.pid <> pg_backend_pid() AND l.relation = 'ducklake_snapshot_changes'::regclass"
        " AND l.database = a.datid AND a.datid = (SELECT oid FROM pg_database WHERE datname = current_database())"
        " AND l.mode IN ('AccessShareLock', 'RowExclusiveLock') AND a.application_name <> 'tarn'"
        " AND a.usesysid IS NOT NULL AND coalesce(a.xact_start > clock_timestamp() - interval '2 s', true))",
        NO_PARAMS, take_bool, waiting);
}

void store_add_snapshot(Store *store, const Snapshot *snapshot, const char *changes, const CommitNote *note)
{
    Bulk *bulk = bulk_row_of(store,
                             "INSERT INTO ducklake_snapshot (" SNAPSHOT_COLUMNS ") SELECT unnest($1::bigint[]),"
                             " timestamptz 'epoch' + unnest($2::bigint[]) * interval '1 microsecond',"
                             " unnest($3::bigint[]), unnest($4::bigint[]), unnest($5::bigint[])",
                             5);

    /* DuckDB takes this key before any other row lock. The opposite order deadlocks with it. */
    bulk_move_first(store, bulk);
    bulk_int(bulk, snapshot->id);
    bulk_int(bulk, snapshot->time);
    bulk_int(bulk, snapshot->schema_version);
    bulk_int(bulk, snapshot->next_catalog_id);
    bulk_int(bulk, snapshot->next_file_id);

    bulk = bulk_row_of(store,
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

static bool take_record(void *context, const Row *row, Error *error)
{
    const Into *into = context;

    (void)error;
    *VECTOR_ADD(into->arena, (CommitRecords *)into->target) =
        (CommitRecord){row_text(into->arena, row, 0), row_text(into->arena, row, 1), row_text(into->arena, row, 2)};
    return true;
}

void store_read_commit_records(Store *store, Arena *arena, const TextList *keys, CommitRecords *records)
{
    if (keys->count > 0 && store->database->has_tarn_tables)
        store_queue(store, "SELECT key, request_hash, reply FROM tarn_commit WHERE key = ANY ($1)",
                    PARAMS(param_texts(store, keys)), take_record, INTO(store, arena, records));
}

void store_add_commit_record(Store *store, const CommitRecord *record, int64_t snapshot)
{
    Bulk *bulk =
        bulk_row_of(store,
                    "INSERT INTO tarn_commit (key, request_hash, snapshot_id, reply) SELECT unnest($1::text[]),"
                    " unnest($2::text[]), unnest($3::bigint[]), unnest($4::text[])",
                    4);

    bulk_text(bulk, record->key);
    bulk_text(bulk, record->request_hash);
    bulk_int(bulk, snapshot);
    bulk_text(bulk, record->reply);
}
