/* Detecting a failover or restore, and writing the gap in snapshot ids that follows one. */
#include "tarn/db/history.h"

#include <string.h>

#include "db/ducklake/sql.h"
#include "db/ducklake/write/stale_tables.h"
#include "db/pg/connection.h"
#include "tarn/base/log.h"
#include "tarn/db/write.h"

/* A gap has this many ids, and one more for each millisecond since the head, so that two restores of a dump differ. */
#define NARROWEST_GAP 1000000
/* A commit of many files leaps over file ids, so their gap is wider. */
#define FILE_IDS_PER_SNAPSHOT 1000
#define GAP_ATTEMPTS 100

/* The identifiers that tarn_metadata records. A failover changes the timeline, and a restore one of the others. */
enum {
    ID_CLUSTER,
    ID_TIMELINE,
    ID_DATABASE,
    ID_TABLE,
    ID_COUNT
};

#define CATALOG_OIDS                                                                                                   \
    "(SELECT oid::bigint FROM pg_database WHERE datname = current_database()), "                                       \
    "'ducklake_snapshot'::regclass::oid::bigint"

typedef struct {
    DbConnection *db;
    bool *needs_gap; /* may be NULL */
    Snapshot seen;   /* by this process, before the read */
    Snapshot head;
    int64_t now;
    bool is_recorded, has_lost_seen;
    bool has_changed[ID_COUNT];
} HistoryCheck;

void database_note_head(Database *database, const Snapshot *head)
{
    pthread_mutex_lock(&database->mutex);
    if (head->id > database->newest_seen.id)
        database->newest_seen = *head;
    pthread_mutex_unlock(&database->mutex);
}

static bool may_have_lost_snapshots(const HistoryCheck *history)
{
    return history->has_lost_seen || memchr(history->has_changed, true, sizeof history->has_changed) != NULL;
}

static bool take_history(void *context, const Row *row, Error *error)
{
    HistoryCheck *history = context;
    const Timeline *timeline = &history->db->timeline;
    const int64_t ids[ID_COUNT] = {timeline->cluster, timeline->number, row_int(row, 8), row_int(row, 9)};
    /* A snapshot that has taken the id of a lost one is younger. */
    bool is_seen_gone =
        row_is_null(row, 6) ? history->seen.id > row_int(row, 0) : row_time(row, 6) > history->seen.time;

    (void)error;
    history->head = row_snapshot(row, 0);
    history->now = row_time(row, 5);
    history->has_lost_seen = history->seen.id > 0 && is_seen_gone && row_is_null(row, 7);
    history->is_recorded = !row_is_null(row, 10);
    for (int i = 0; i < ID_COUNT; i++)
        history->has_changed[i] = ids[i] != NONE && row_int(row, 10 + i) != NONE && row_int(row, 10 + i) != ids[i];
    if (!may_have_lost_snapshots(history))
        database_note_head(history->db->database, &history->head);
    if (history->needs_gap != NULL)
        *history->needs_gap = may_have_lost_snapshots(history);
    return true;
}

static void read_history(DbConnection *db, HistoryCheck *history, bool *needs_gap)
{
    *history = (HistoryCheck){.db = db, .needs_gap = needs_gap};
    pthread_mutex_lock(&db->database->mutex);
    history->seen = db->database->newest_seen;
    pthread_mutex_unlock(&db->database->mutex);
    db_queue(db,
             "SELECT " SNAPSHOT_COLUMNS ", clock_timestamp(),"
             " (SELECT snapshot_time FROM ducklake_snapshot WHERE snapshot_id = $1), " END_OF_GAP(
                 "$1") ", " CATALOG_OIDS ", ids[1], ids[2], ids[3], ids[4]"
                       " FROM (SELECT * FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1) head"
                       " LEFT JOIN (SELECT value::bigint[] AS ids FROM tarn_metadata WHERE key = 'history') h ON true",
             PARAMS(param_int(db, history->seen.id)), take_history, history);
}

void db_read_needs_gap(DbConnection *db, bool *needs_gap)
{
    *needs_gap = false;
    read_history(db, ARENA_NEW(db->scratch, HistoryCheck), needs_gap);
}

/* It needs the table's primary key, which a restore makes after the rows, so it fails while one is under way. */
static void record_identifiers(DbConnection *db)
{
    db_execute(db,
               "INSERT INTO tarn_metadata (key, value) VALUES ('history', ARRAY[$1::bigint, $2::bigint, " CATALOG_OIDS
               "]::text) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
               PARAMS(param_int(db, db->timeline.cluster), param_int(db, db->timeline.number)));
}

/*
 * DuckDB may have used lost ids already. A snapshot is from before the loss if it is no younger than the lost one that
 * this process saw, or than the last commit that the standby replayed; or if it came with the rest of a dump.
 */
static void record_gap(DbConnection *db, const HistoryCheck *history, int64_t before, int64_t after)
{
    bool is_promoted = history->has_changed[ID_TIMELINE] && !history->has_changed[ID_CLUSTER];

    db_execute(db,
               "INSERT INTO tarn_metadata (key, value) SELECT 'gap ' || $2::bigint, ARRAY[coalesce((SELECT snapshot_id"
               "  FROM ducklake_snapshot WHERE snapshot_id < $1 AND snapshot_time <= least($3, CASE WHEN $4"
               "   THEN pg_last_xact_replay_timestamp() END, timestamptz 'infinity')"
               "  AND (NOT $5 OR " IS_RESTORED_SNAPSHOT ")"
               "  ORDER BY snapshot_id DESC LIMIT 1), 0), $1::bigint, $2::bigint]::text",
               PARAMS(param_int(db, before), param_int(db, after),
                      history->has_lost_seen ? param_time(db, history->seen.time) : NULL, is_promoted ? "t" : "f",
                      history->has_changed[ID_TABLE] ? "t" : "f"));
}

static bool commit_gap(DbConnection *db, const HistoryCheck *history, Error *error)
{
    const Snapshot *head = &history->head;
    const Snapshot *seen = &history->seen;
    int64_t width = NARROWEST_GAP + MAX_OF(history->now - head->time, 0) / 1000;
    Snapshot before = *head;
    Snapshot after = {
        .id = MAX_OF(head->id, seen->id) + width,
        .time = history->now + 1,
        .schema_version = MAX_OF(head->schema_version, seen->schema_version) + width,
        .next_catalog_id = MAX_OF(head->next_catalog_id, seen->next_catalog_id) + width,
        .next_file_id = MAX_OF(head->next_file_id, seen->next_file_id) + width * FILE_IDS_PER_SNAPSHOT,
    };
    const CommitNote note = {.author = "Tarn", .message = "Skip the ids that a failover or restore may have lost"};

    before.id++;
    before.time = history->now;
    db_add_snapshot(db, &before, NULL, &note);
    db_add_snapshot(db, &after, NULL, &note);
    record_gap(db, history, before.id, after.id);
    record_identifiers(db);
    if (!db_commit(db, after.id, error))
        return false;
    database_note_head(db->database, &after);
    log_write(LOG_WARNING,
              "the database has failed over or been restored, and commits after snapshot %" PRId64
              " may be lost; snapshot ids go on from %" PRId64,
              head->id, after.id);
    return true;
}

/* Another replica may have come first. */
static bool record_under_lock(DbConnection *db, Error *error)
{
    HistoryCheck history = {0};

    db_begin_write(db);
    read_history(db, &history, NULL);
    bool recorded = db_flush(db, error);

    if (recorded && may_have_lost_snapshots(&history)) {
        recorded = commit_gap(db, &history, error);
    } else if (recorded && !history.is_recorded) {
        record_identifiers(db);
        recorded = db_end(db, error);
    }
    db_rollback(db);
    return recorded;
}

bool db_check_history(DbConnection *db, Error *error)
{
    HistoryCheck history = {0};

    read_history(db, &history, NULL);
    if (!db_flush(db, error))
        return false;
    if (history.is_recorded && !may_have_lost_snapshots(&history))
        return true;
    if (may_have_lost_snapshots(&history) && !db_clear_stale_tables(db, error))
        return false;
    for (int attempts = 1; !record_under_lock(db, error); attempts++) {
        /* The caller's own work has not begun, so nothing of it is unknown. */
        if (error->code == ERROR_COMMIT_UNKNOWN)
            error->code = ERROR_UNAVAILABLE;
        if (attempts == GAP_ATTEMPTS || !db_error_is_lost_race(error))
            return error_context(error, "cannot record where the lake's history goes on");
    }
    return true;
}

#define AMBIGUOUS_BASES                                                                                                \
    "FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY base(id, micros, number) WHERE coalesce((SELECT"          \
    " snapshot_time <> timestamptz 'epoch' + nullif(micros, -1) * interval '1 microsecond' FROM ducklake_snapshot"     \
    " WHERE snapshot_id = base.id), " END_OF_GAP("base.id") " IS NOT NULL)"

void db_read_ambiguous_bases(DbConnection *db, Arena *arena, const BaseSnapshots *bases, IdList *positions)
{
    if (bases->ids.count > 0)
        db_queue(db, "SELECT number - 1 " AMBIGUOUS_BASES " ORDER BY 1",
                 PARAMS(param_ids(db, &bases->ids), param_ids(db, &bases->times)), take_ids,
                 ROW_TARGET(db, arena, positions));
}

void db_assert_bases(DbConnection *db, const BaseSnapshots *bases)
{
    if (bases->ids.count > 0)
        db_execute(db, ASSERTION("NOT EXISTS (SELECT " AMBIGUOUS_BASES ")"),
                   PARAMS(param_ids(db, &bases->ids), param_ids(db, &bases->times)));
}

bool snapshot_refuse_ambiguous(int64_t id, bool has_time, Error *error)
{
    if (has_time) {
        error_fill(error, ERROR_CONFLICT,
                   "the lake has no snapshot %" PRId64 " of that time; a failover or restore may have lost it", id);
        return error_hint(error, "what was read at it may be gone; read the newest snapshot and go on from there");
    }
    error_fill(error, ERROR_CONFLICT,
               "a failover or restore may have lost snapshot %" PRId64 ", or given its id to another snapshot", id);
    return error_hint(error, "read the newest snapshot and go on from there, or give the snapshot's time with its id");
}
