/* The statements on tarn_consumer. */
#include "tarn/db/consumers.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"

#define COLUMNS "consumer_id, name, table_id, snapshot_id, moved_at"
#define IS_NAMED FOLDED("name") " = " FOLDED("$2::text")
#define THE_CONSUMER "table_id = $1 AND " IS_NAMED

static bool take_consumer(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (Consumers *)target->result) = (Consumer){.id = row_int(row, 0),
                                                                         .name = row_text(target->arena, row, 1),
                                                                         .table_id = row_int(row, 2),
                                                                         .snapshot = row_int(row, 3),
                                                                         .moved_at = row_time(row, 4)};
    return true;
}

void db_read_consumer(DbConnection *db, int64_t table_id, const char *name, int64_t *snapshot)
{
    *snapshot = NONE;
    if (db->database->has_tarn_tables)
        db_queue(db, "SELECT snapshot_id FROM tarn_consumer WHERE " THE_CONSUMER, PARAMS(param_int(db, table_id), name),
                 take_int, snapshot);
}

/*
 * Whether the consumer's table has had the name $3, or NULL for a row from before that was recorded. It goes through
 * to_jsonb because a lake that is served read-only may lack the column.
 */
#define KNOWS_NAME "nullif(to_jsonb(c) -> 'table_names', 'null') @> to_jsonb(" FOLDED("$3::text") ")"

void db_read_consumer_predecessors(DbConnection *db, Arena *arena, int64_t table_id, const TableVersion *version,
                                   const char *name, IdList *table_ids)
{
    /*
     * ducklake_table has the names that a table got after the consumer's last move, and table_names has those that have
     * expired.
     */
    if (db->database->has_tarn_tables)
        db_queue(db,
                 "WITH named AS (SELECT table_id, moved_at, " KNOWS_NAME " AS knows_name FROM tarn_consumer c"
                 "  WHERE " IS_NAMED ")"
                 " SELECT table_id FROM named WHERE table_id <> $1"
                 " AND NOT EXISTS (SELECT FROM named WHERE table_id = $1 AND knows_name IS NOT FALSE)"
                 " AND (knows_name OR table_id IN (SELECT table_id FROM ducklake_table"
                 "  WHERE schema_id = $4 AND " SAME_NAME("table_name", "$5") ")) ORDER BY moved_at DESC",
                 PARAMS(param_int(db, table_id), name, version->text, param_int(db, version->schema.id), version->name),
                 take_ids, ROW_TARGET(db, arena, table_ids));
}

void db_read_consumer_lag(DbConnection *db, int64_t *seconds)
{
    db_queue(db,
             "SELECT greatest(0, (SELECT extract(epoch FROM now() - snapshot_time)::bigint FROM ducklake_snapshot"
             " WHERE snapshot_id > (SELECT min(snapshot_id) FROM tarn_consumer c WHERE EXISTS ("
             "  SELECT FROM ducklake_table t WHERE t.table_id = c.table_id AND end_snapshot IS NULL OFFSET 0))"
             " ORDER BY snapshot_id LIMIT 1))",
             NO_PARAMS, take_int, seconds);
}

void db_read_consumers(DbConnection *db, Arena *arena, int64_t table_id, int64_t first, int64_t limit, Consumers *found)
{
    if (db->database->has_tarn_tables)
        db_queue(db,
                 "SELECT " COLUMNS " FROM tarn_consumer WHERE ($1::bigint IS NULL OR table_id = $1)"
                 " AND consumer_id >= $2 ORDER BY consumer_id LIMIT $3",
                 PARAMS(param_optional(db, table_id), param_int(db, first), param_int(db, limit)), take_consumer,
                 ROW_TARGET(db, arena, found));
}

static bool take_start(void *context, const Row *row, Error *error)
{
    ConsumerStart *starts = context;

    (void)error;
    starts[row_int(row, 0) - 1] = (ConsumerStart){.after = row_int(row, 1), .is_expired = row_bool(row, 2)};
    return true;
}

void db_read_consumer_starts(DbConnection *db, const Consumers *consumers, ConsumerStart *starts)
{
    IdList table_ids = {0};
    IdList positions = {0};

    VECTOR_EACH (consumer, consumers) {
        *VECTOR_ADD(db->scratch, &table_ids) = consumer->table_id;
        *VECTOR_ADD(db->scratch, &positions) = consumer->snapshot;
    }
    db_queue(db,
             "SELECT number, greatest(acknowledged, created - 1),"
             " NOT EXISTS (SELECT FROM ducklake_snapshot WHERE snapshot_id = greatest(acknowledged, created))"
             " FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY c (table_id, acknowledged, number)"
             " LEFT JOIN (SELECT table_id, min(begin_snapshot) AS created FROM ducklake_table"
             "  WHERE table_id IN (SELECT unnest($1)) GROUP BY 1) t USING (table_id)",
             PARAMS(param_ids(db, &table_ids), param_ids(db, &positions)), take_start, starts);
}

#define MOVE_PARAMS(db, move)                                                                                          \
    param_int(db, (move)->table_id), (move)->name, param_int(db, (move)->snapshot), (move)->rewind ? "t" : "f",        \
        (move)->caller, param_texts(db, &(move)->table_names)
#define DISTINCT_FOLDED(names) "ARRAY(SELECT DISTINCT " FOLDED("given") " FROM unnest(" names ") given)"
#define GIVEN_NAMES DISTINCT_FOLDED("$6::text[]")
#define ALL_NAMES DISTINCT_FOLDED("c.table_names || $6::text[]")
#define MOVE                                                                                                           \
    "SET snapshot_id = $3, moved_at = now(), moved_by = $5, table_names = " ALL_NAMES                                  \
    " WHERE (c.snapshot_id <= $3 OR $4::boolean)"
#define CONSUMER_KEY "(table_id, " FOLDED("name") ")"

void db_move_consumer(DbConnection *db, Arena *arena, const ConsumerMove *move, Consumers *moved)
{
    if (move->expected == NONE)
        db_queue(db,
                 "INSERT INTO tarn_consumer AS c (table_id, name, snapshot_id, moved_by, table_names)"
                 " VALUES ($1, $2, $3, $5, " GIVEN_NAMES ")"
                 " ON CONFLICT " CONSUMER_KEY " DO UPDATE " MOVE " AND NOT $7::boolean RETURNING " COLUMNS,
                 PARAMS(MOVE_PARAMS(db, move), move->must_be_new ? "t" : "f"), take_consumer,
                 ROW_TARGET(db, arena, moved));
    else
        db_queue(db, "UPDATE tarn_consumer c " MOVE " AND " THE_CONSUMER " AND snapshot_id = $7 RETURNING " COLUMNS,
                 PARAMS(MOVE_PARAMS(db, move), param_int(db, move->expected)), take_consumer,
                 ROW_TARGET(db, arena, moved));
}

void db_remove_consumer(DbConnection *db, Arena *arena, int64_t table_id, const char *name, Consumers *removed)
{
    db_queue(db, "DELETE FROM tarn_consumer WHERE " THE_CONSUMER " RETURNING " COLUMNS,
             PARAMS(param_int(db, table_id), name), take_consumer, ROW_TARGET(db, arena, removed));
}
