/* The tables tarn_commit and tarn_key_miss. A result is stored as JSON: see tarn/lake/commit/json.h. */
#include "tarn/db/idempotency.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/base/text.h"
#include "tarn/lake/commit/json.h"

#define OLD "now() - interval '7 days'"
/* Above the size of a group of commits, which share their time. */
#define PRUNE_PAGE "5000"

bool database_has_keys(const Database *database)
{
    return database->has_tarn_tables;
}

static bool take_record(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;
    CommitRecord *record = VECTOR_ADD(target->arena, (CommitRecords *)target->result);

    record->key = row_text(target->arena, row, 0);
    record->caller = row_text(target->arena, row, 1);
    record->request_hash = row_text(target->arena, row, 2);
    if (!commit_result_read_json(target->arena, bytes_of(row_text(target->arena, row, 3)), &record->result, error))
        return false;
    record->result.is_replay = true;
    return true;
}

void db_read_commit_records(DbConnection *db, Arena *arena, const TextList *keys, CommitRecords *records)
{
    /* A read-only server may find the table as version 3 has it, without callers. Then the outer name counts. */
    if (keys->count > 0 && db->database->has_tarn_tables)
        db_queue(db,
                 "SELECT c.* FROM (SELECT '' AS caller) fallback, LATERAL (SELECT key, caller, request_hash, reply"
                 " FROM tarn_commit WHERE key = ANY ($1) ORDER BY key, committed_at DESC) c",
                 PARAMS(param_texts(db, keys)), take_record, ROW_TARGET(db, arena, records));
}

void db_add_commit_record(DbConnection *db, const CommitRecord *record)
{
    Buffer reply = {0};
    BulkStatement *bulk =
        bulk_row_of(db,
                    "INSERT INTO tarn_commit (key, caller, request_hash, snapshot_id, reply, batch)"
                    " SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::text[]), unnest($4::bigint[]),"
                    " unnest($5::text[]), unnest($6::text[])",
                    6);

    commit_result_write_json(&(JsonWriter){.out = &reply}, &record->result);
    bulk_text(bulk, record->key);
    bulk_text(bulk, record->caller);
    bulk_text(bulk, record->request_hash);
    bulk_int(bulk, record->result.snapshot_id);
    bulk_text(bulk, buffer_text(&reply));
    bulk_text(bulk, record->batch);
    buffer_free(&reply);
}

void db_add_key_miss(DbConnection *db, const KeyMiss *miss)
{
    bool covers_lake = rights_cover_lake(miss->rights, LEVEL_WRITE);
    IdList ids = {0};
    IdList schema_ids = {0};
    TextList names = {0};

    for (size_t i = 0; !covers_lake && i < miss->rights->objects.count; i++) {
        if (miss->rights->objects.items[i].level >= LEVEL_WRITE)
            *VECTOR_ADD(db->scratch, &ids) = miss->rights->objects.items[i].id;
    }
    for (size_t i = 0; !covers_lake && i < miss->rights->names.count; i++) {
        const NameRight *right = &miss->rights->names.items[i];

        if (right->level >= LEVEL_WRITE) {
            *VECTOR_ADD(db->scratch, &schema_ids) = right->schema_id;
            *VECTOR_ADD(db->scratch, &names) = right->name;
        }
    }
    db_execute(db,
               "INSERT INTO tarn_key_miss (key, caller, object_ids, missed_at) VALUES ($1, $2,"
               " CASE WHEN $3::bigint[] IS NOT NULL THEN $3 || ARRAY(" TABLES_NAMED(
                   "$4", "$5") " AND table_id <> ALL ($3)) END, clock_timestamp())"
                               " ON CONFLICT (key, caller) DO UPDATE SET object_ids = excluded.object_ids, missed_at = "
                               "excluded.missed_at",
               PARAMS(miss->key, miss->caller, covers_lake ? NULL : param_ids(db, &ids), param_ids(db, &schema_ids),
                      param_texts(db, &names)));
}

/* A miss has a row for each of its objects. */
static bool take_miss(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;
    KeyMisses *misses = target->result;

    (void)error;
    if (row_int(row, 5) <= 1)
        *VECTOR_ADD(target->arena, misses) =
            (KeyMiss){.key = row_text(target->arena, row, 0),
                      .caller = row_text(target->arena, row, 1),
                      .rights = row_bool(row, 3) ? NULL : ARENA_NEW(target->arena, Rights),
                      .time = row_time(row, 2)};
    Rights *rights = (Rights *)misses->items[misses->count - 1].rights;

    if (rights != NULL && !row_is_null(row, 4))
        *VECTOR_ADD(target->arena, &rights->objects) = (ObjectRight){.id = row_int(row, 4), .level = LEVEL_WRITE};
    return true;
}

void db_read_key_misses(DbConnection *db, Arena *arena, const TextList *keys, int64_t age, KeyMisses *misses)
{
    if (keys->count > 0)
        db_queue(db,
                 "SELECT key, caller, missed_at, object_ids IS NULL, id, number FROM tarn_key_miss"
                 " LEFT JOIN unnest(object_ids) WITH ORDINALITY o(id, number) ON true WHERE key = ANY ($1)"
                 " AND (missed_at > statement_timestamp() - $2::bigint * interval '1 microsecond') IS NOT FALSE"
                 " ORDER BY key, caller, number",
                 PARAMS(param_texts(db, keys), param_optional(db, age)), take_miss, ROW_TARGET(db, arena, misses));
}

void db_assert_new_keys(DbConnection *db, const TextList *keys, int64_t since)
{
    if (keys->count > 0)
        db_execute(db,
                   ASSERTION("(SELECT count(*) FROM tarn_commit WHERE key = ANY ($1)) + (SELECT count(*)"
                             " FROM tarn_key_miss WHERE key = ANY ($1) AND missed_at > $2::timestamptz) = 0"),
                   PARAMS(param_texts(db, keys), param_time(db, since)));
}

static bool take_cursor(void *context, const Row *row, Error *error)
{
    (void)error;
    *(int64_t *)context = row_time(row, 0);
    return true;
}

bool db_prune_keys(DbConnection *db, int64_t *cursor, Error *error)
{
    const char *from = param_time(db, *cursor);

    if (*cursor == 0)
        db_execute(db, "DELETE FROM tarn_key_miss WHERE missed_at < " OLD, NO_PARAMS);
    *cursor = NONE;
    /* A stream's keys end in the number of a batch. After a restart it sends its last batch again, however late. */
    db_queue(
        db,
        "WITH page AS MATERIALIZED (SELECT key, caller, request_hash, batch, committed_at,"
        "  rtrim(batch, '0123456789') AS batch_stream,"
        "  substring(key FROM '^((?:\\w+-)?stream-.+-)\\d+$') AS stream FROM tarn_commit"
        "  WHERE committed_at >= $1 AND committed_at < " OLD " ORDER BY committed_at LIMIT " PRUNE_PAGE "),"
        " ends AS MATERIALIZED (SELECT * FROM (SELECT stream, max(committed_at) AS last_at FROM page"
        "  WHERE stream IS NOT NULL GROUP BY stream) s WHERE NOT EXISTS (SELECT FROM tarn_commit WHERE key > stream"
        "   AND key < stream || ':' AND substr(key, length(stream) + 1) ~ '^\\d+$' AND committed_at > last_at)),"
        " gone AS (DELETE FROM tarn_commit c USING page p"
        "  WHERE (c.key, c.caller, c.request_hash) = (p.key, p.caller, p.request_hash)"
        "  AND (p.batch IS NULL OR EXISTS (SELECT FROM tarn_commit l WHERE l.batch > p.batch_stream"
        "   AND l.batch < p.batch_stream || ':' AND rtrim(l.batch, '0123456789') = p.batch_stream"
        "   AND l.batch <> p.batch AND l.committed_at > p.committed_at))"
        /* A load that resumes asks by its key whether it has committed. */
        "  AND (p.key NOT LIKE 'load-job-%' OR NOT EXISTS (SELECT FROM tarn_job j WHERE j.finished_at IS NULL"
        "   AND strpos(j.request, p.key) > 0))"
        "  AND NOT EXISTS (SELECT FROM ends e WHERE e.stream = p.stream AND e.last_at = p.committed_at))"
        " SELECT max(committed_at) FROM page HAVING count(*) = " PRUNE_PAGE " AND max(committed_at) > $1",
        PARAMS(from), take_cursor, cursor);
    return db_flush(db, error);
}
