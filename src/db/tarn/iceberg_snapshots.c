/* Finding the snapshots that changed one table, and the statements on tarn_iceberg_snapshot. */
#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/db/iceberg.h"

static bool take_step(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (HistorySteps *)target->result) =
        (HistoryStep){row_snapshot(row, 0), row_text(target->arena, row, 5), row_bool(row, 6)};
    return true;
}

/* The text is only searched for the table's id here. tarn/lake/changes.h says what it means. */
void db_read_history_steps(DbConnection *db, Arena *arena, int64_t table_id, IdRange ids, const IdList *also,
                           int64_t limit, HistorySteps *steps)
{
    *steps = (HistorySteps){0};
    db_queue(db,
             "SELECT * FROM (SELECT " SNAPSHOT_COLUMNS ","
             "  (SELECT changes_made FROM ducklake_snapshot_changes c WHERE c.snapshot_id = s.snapshot_id) AS changes,"
             "  lead(snapshot_id) OVER (ORDER BY snapshot_id DESC) IS DISTINCT FROM snapshot_id - 1 AS follows_hole"
             "  FROM ducklake_snapshot s WHERE snapshot_id BETWEEN $2::bigint - 1 AND $3"
             "  ORDER BY snapshot_id DESC OFFSET 0) steps"
             " WHERE snapshot_id >= $2 AND (follows_hole OR snapshot_id = ANY ($4::bigint[])"
             "  OR coalesce(changes, '') = '' OR strpos(changes || ',', ':' || $1::bigint || ',') > 0)"
             " ORDER BY snapshot_id DESC LIMIT $5",
             PARAMS(param_int(db, table_id), param_int(db, ids.first), param_int(db, ids.last), param_ids(db, also),
                    param_int(db, limit)),
             take_step, ROW_TARGET(db, arena, steps));
}

void db_count_existing_snapshots(DbConnection *db, const IdList *ids, int64_t *count)
{
    db_queue(db,
             "SELECT count((SELECT snapshot_id FROM ducklake_snapshot WHERE snapshot_id = wanted))"
             " FROM unnest($1::bigint[]) wanted",
             PARAMS(param_ids(db, ids)), take_int, count);
}

static bool take_snapshot(void *context, const Row *row, Error *error)
{
    (void)error;
    *(Snapshot *)context = row_snapshot(row, 0);
    return true;
}

void db_read_first_snapshot(DbConnection *db, IdRange ids, Snapshot *snapshot)
{
    snapshot->id = NONE;
    db_queue(
        db, "SELECT " SNAPSHOT_COLUMNS " FROM ducklake_snapshot WHERE snapshot_id BETWEEN $1 AND $2 ORDER BY 1 LIMIT 1",
        PARAMS(param_int(db, ids.first), param_int(db, ids.last)), take_snapshot, snapshot);
}

void db_add_served_snapshot(DbConnection *db, int64_t table_id, const ServedSnapshot *snapshot)
{
    BulkStatement *bulk =
        bulk_row_of(db,
                    "INSERT INTO tarn_iceberg_snapshot AS i SELECT unnest($1::bigint[]), unnest($2::bigint[]),"
                    " timestamptz 'epoch' + unnest($3::bigint[]) * interval '1 microsecond', unnest($4::bigint[])"
                    " ON CONFLICT (table_id, snapshot_id) DO UPDATE SET unchanged_through = excluded.unchanged_through"
                    " WHERE i.unchanged_through < excluded.unchanged_through",
                    4);

    bulk_int(bulk, table_id);
    bulk_int(bulk, snapshot->id);
    bulk_int(bulk, snapshot->time);
    bulk_int(bulk, snapshot->unchanged_through);
}

static bool take_served_snapshot(void *context, const Row *row, Error *error)
{
    (void)error;
    *(ServedSnapshot *)context = (ServedSnapshot){row_int(row, 0), row_time(row, 1), row_int(row, 2)};
    return true;
}

void db_read_served_snapshot(DbConnection *db, int64_t table_id, int64_t at_most, ServedSnapshot *snapshot)
{
    *snapshot = (ServedSnapshot){NONE, NONE, NONE};
    db_queue(db,
             "SELECT snapshot_id, snapshot_time, unchanged_through FROM tarn_iceberg_snapshot"
             " WHERE table_id = $1 AND snapshot_id <= $2 ORDER BY snapshot_id DESC LIMIT 1",
             PARAMS(param_int(db, table_id), param_int(db, at_most)), take_served_snapshot, snapshot);
}

void db_prune_served_snapshots(DbConnection *db, int64_t table_id)
{
    db_queue_once(db,
                  "DELETE FROM tarn_iceberg_snapshot i WHERE table_id = $1 AND NOT EXISTS"
                  " (SELECT FROM tarn_iceberg_part p WHERE p.table_id = $1 AND p.snapshot_id = i.snapshot_id)",
                  PARAMS(param_int(db, table_id)), NULL, NULL);
}
