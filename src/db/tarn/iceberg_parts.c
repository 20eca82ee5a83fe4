/* The statements on tarn_iceberg_table, tarn_iceberg_part and tarn_iceberg_export. */
#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/db/iceberg.h"

#define GENERATION_KEY "'iceberg_generation'"
#define ADVANCE_GENERATION                                                                                             \
    "INSERT INTO tarn_metadata AS m SELECT " GENERATION_KEY ", '1' WHERE EXISTS (SELECT FROM tarn_iceberg_table)"      \
    " ON CONFLICT (key) DO UPDATE SET value = (m.value::bigint + 1)::text"
#define TABLE_LOCK "hashtextextended('tarn iceberg ' || 'ducklake_snapshot'::regclass::oid, $1)"
#define HAS_TAG "EXISTS (SELECT FROM tarn_tag t WHERE t.snapshot_id = e.snapshot_id)"
#define IS_EXPIRED                                                                                                     \
    "p.snapshot_id IS NOT NULL AND NOT EXISTS (SELECT FROM ducklake_snapshot s"                                        \
    " WHERE s.snapshot_id BETWEEN p.snapshot_id AND coalesce((SELECT unchanged_through FROM tarn_iceberg_snapshot "    \
    "served"                                                                                                           \
    " WHERE served.table_id = p.table_id AND served.snapshot_id = p.snapshot_id), p.snapshot_id))"
/* DuckDB's expiry tells nobody, so the lists are searched for expired ones. */
#define CLEANUP_FROM                                                                                                   \
    "CASE WHEN EXISTS (SELECT FROM tarn_iceberg_export e WHERE e.table_id = i.table_id AND NOT " HAS_TAG               \
    ") THEN 'epoch' ELSE coalesce(cleanup_from, (SELECT min(leased_at) FROM tarn_iceberg_part p"                       \
    " WHERE p.table_id = i.table_id AND " IS_EXPIRED ")) END"
/* A condition with ANY would be planned for a table that was empty then. */
#define PARTS_BY_KEY(columns)                                                                                          \
    "SELECT p.* FROM unnest($2::text[]) wanted, LATERAL (SELECT " columns " FROM tarn_iceberg_part"                    \
    " WHERE table_id = $1 AND key = wanted COLLATE \"C\" OFFSET 0) p ORDER BY key"

static bool take_stamp(void *context, const Row *row, Error *error)
{
    (void)error;
    *(MirrorStamp *)context = (MirrorStamp){row_int(row, 0), row_int(row, 1)};
    return true;
}

void db_read_mirror_stamp(DbConnection *db, MirrorStamp *stamp)
{
    /* DuckDB's expiry raises no generation, but it nearly always takes the oldest snapshot. */
    db_queue(db,
             "SELECT coalesce((SELECT value::bigint FROM tarn_metadata WHERE key = " GENERATION_KEY "), 0)"
             " + (SELECT min(snapshot_id) FROM ducklake_snapshot),"
             " (SELECT (sum(hashtextextended(name, snapshot_id)) % 9223372036854775807)::bigint FROM tarn_tag)",
             NO_PARAMS, take_stamp, stamp);
}

void db_advance_mirror_generation(DbConnection *db)
{
    db_execute(db, ADVANCE_GENERATION, NO_PARAMS);
}

void db_lock_mirrored_table(DbConnection *db, int64_t table_id, bool is_exclusive)
{
    db_execute(db,
               is_exclusive ? "SELECT pg_advisory_xact_lock(" TABLE_LOCK ")"
                            : "SELECT pg_advisory_xact_lock_shared(" TABLE_LOCK ")",
               PARAMS(param_int(db, table_id)));
}

void db_try_lock_mirrored_table(DbConnection *db, int64_t table_id, bool *is_locked)
{
    db_queue(db, "SELECT pg_try_advisory_xact_lock(" TABLE_LOCK ")", PARAMS(param_int(db, table_id)), take_bool,
             is_locked);
}

void db_lock_mirrored_row(DbConnection *db, int64_t table_id)
{
    db_execute(db, "SELECT FROM tarn_iceberg_table WHERE table_id = $1 FOR UPDATE", PARAMS(param_int(db, table_id)));
}

static bool take_table(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (MirroredTables *)target->result) =
        (MirroredTable){.table_id = row_int(row, 0),
                        .folder = row_text(target->arena, row, 1),
                        .marker = row_text(target->arena, row, 2),
                        .epoch = row_int(row, 3),
                        .cleanup_from = row_is_null(row, 4) ? NONE : row_time(row, 4)};
    return true;
}

void db_read_mirrored_tables(DbConnection *db, Arena *arena, int64_t table_id, MirroredTables *tables)
{
    *tables = (MirroredTables){0};
    db_queue(db,
             "SELECT table_id, folder, marker, epoch, " CLEANUP_FROM " FROM tarn_iceberg_table i"
             " WHERE table_id BETWEEN $1 AND $2 ORDER BY 1",
             PARAMS(param_int(db, table_id), param_int(db, table_id == NONE ? FOREVER : table_id)), take_table,
             ROW_TARGET(db, arena, tables));
}

void db_save_mirrored_table(DbConnection *db, const MirroredTable *table)
{
    db_execute(db,
               "INSERT INTO tarn_iceberg_table VALUES ($1, $2, $3, $4, $5) ON CONFLICT (table_id) DO UPDATE"
               " SET folder = $2, marker = $3, epoch = $4, cleanup_from = $5",
               PARAMS(param_int(db, table->table_id), table->folder, table->marker, param_int(db, table->epoch),
                      table->cleanup_from == NONE ? NULL : param_time(db, table->cleanup_from)));
}

void db_remove_mirrored_table(DbConnection *db, int64_t table_id)
{
    db_execute(db, "DELETE FROM tarn_iceberg_table WHERE table_id = $1", PARAMS(param_int(db, table_id)));
}

void db_read_mirror_cleanup_from(DbConnection *db, int64_t *time)
{
    *time = NONE;
    db_queue(db,
             "SELECT since FROM (SELECT " CLEANUP_FROM " FROM tarn_iceberg_table i) due (since)"
             " WHERE since IS NOT NULL ORDER BY 1 LIMIT 1",
             NO_PARAMS, take_time, time);
}

void db_distrust_mirrors_of_files(DbConnection *db, const IdList *file_ids)
{
    db_queue_once(db,
                  "UPDATE tarn_iceberg_table SET marker = ''"
                  " WHERE table_id IN (SELECT table_id FROM ducklake_data_file WHERE data_file_id = ANY ($1))",
                  PARAMS(param_ids(db, file_ids)), NULL, NULL);
    db_advance_mirror_generation(db);
}

void db_read_repeated_files(DbConnection *db, Arena *arena, const IdList *file_ids, IdList *repeated)
{
    db_queue(db,
             "SELECT wanted FROM unnest($1::bigint[]) wanted,"
             " LATERAL (SELECT * FROM ducklake_data_file WHERE data_file_id = wanted OFFSET 0) f WHERE EXISTS"
             " (SELECT FROM (SELECT * FROM ducklake_data_file"
             "   WHERE hashtextextended(path, 0) = hashtextextended(f.path, 0) OFFSET 0) o"
             "  WHERE o.path = f.path AND o.table_id = f.table_id AND o.data_file_id < f.data_file_id"
             "  AND (o.end_snapshot IS NULL OR o.end_snapshot > f.begin_snapshot))",
             PARAMS(param_ids(db, file_ids)), take_ids, ROW_TARGET(db, arena, repeated));
}

static bool take_part(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;
    StoredPart *part = VECTOR_ADD(target->arena, (StoredParts *)target->result);

    (void)error;
    part->key = row_text(target->arena, row, 0);
    if (row->count == 2) {
        part->record = (Bytes){arena_copy_bytes(target->arena, row->cells[1]), row->cells[1].size};
    } else {
        part->files = row_text(target->arena, row, 1);
        part->needs = row_text(target->arena, row, 2);
    }
    return true;
}

void db_read_part_records(DbConnection *db, Arena *arena, int64_t table_id, const TextList *keys, StoredParts *parts)
{
    db_queue(db, PARTS_BY_KEY("key, record"), PARAMS(param_int(db, table_id), param_texts(db, keys)), take_part,
             ROW_TARGET(db, arena, parts));
}

void db_read_part_links(DbConnection *db, Arena *arena, int64_t table_id, const TextList *keys, StoredParts *parts)
{
    db_queue(db, PARTS_BY_KEY("key, files, needs"), PARAMS(param_int(db, table_id), param_texts(db, keys)), take_part,
             ROW_TARGET(db, arena, parts));
}

void db_read_files_leased_since(DbConnection *db, Arena *arena, int64_t table_id, int64_t time, TextList *lists)
{
    db_queue(db, "SELECT files FROM tarn_iceberg_part WHERE table_id = $1 AND leased_at >= $2",
             PARAMS(param_int(db, table_id), param_time(db, time)), take_texts, ROW_TARGET(db, arena, lists));
}

/* Two replicas may have made the same part, in rare cases with other bytes. Readers may have either. */
void db_add_part(DbConnection *db, int64_t table_id, const StoredPart *part)
{
    BulkStatement *bulk = bulk_row_of(
        db,
        "INSERT INTO tarn_iceberg_part AS p SELECT unnest($1::bigint[]), unnest($2::text[]), unnest($3::smallint[]),"
        " unnest($4::text[]), unnest($5::text[]), decode(unnest($6::text[]), 'hex'), unnest($7::bigint[]),"
        " clock_timestamp() ON CONFLICT (table_id, key) DO UPDATE SET leased_at = excluded.leased_at,"
        " files = p.files || CASE WHEN p.files = excluded.files THEN '' ELSE excluded.files END,"
        " needs = p.needs || CASE WHEN p.needs = excluded.needs THEN '' ELSE excluded.needs END",
        7);
    Buffer record = {0};

    value_format(&record, (Type){.id = TYPE_BLOB}, TEXT_API, &(Value){.bytes = part->record});
    bulk_int(bulk, table_id);
    bulk_text(bulk, part->key);
    bulk_int(bulk, part->kind);
    bulk_text(bulk, part->files);
    bulk_text(bulk, part->needs);
    bulk_text(bulk, buffer_text(&record));
    bulk_optional(bulk, part->snapshot_id);
    buffer_free(&record);
}

void db_lease_part(DbConnection *db, int64_t table_id, const char *key)
{
    db_execute(db, "UPDATE tarn_iceberg_part SET leased_at = clock_timestamp() WHERE table_id = $1 AND key = $2",
               PARAMS(param_int(db, table_id), key));
    db_note_new_parts(db, table_id);
}

void db_note_new_parts(DbConnection *db, int64_t table_id)
{
    db_execute(db, "UPDATE tarn_iceberg_table SET cleanup_from = now() WHERE table_id = $1 AND cleanup_from IS NULL",
               PARAMS(param_int(db, table_id)));
}

void db_remove_parts(DbConnection *db, int64_t table_id, const TextList *keys)
{
    db_queue_once(db, "DELETE FROM tarn_iceberg_part WHERE table_id = $1 AND key IN (SELECT unnest($2::text[]))",
                  PARAMS(param_int(db, table_id), param_texts(db, keys)), NULL, NULL);
}

static bool take_use(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (PartUses *)target->result) = (PartUse){.key = row_text(target->arena, row, 0),
                                                                       .kind = (PartKind)row_int(row, 1),
                                                                       .leased_at = row_time(row, 2),
                                                                       .is_exported = row_bool(row, 3),
                                                                       .is_expired = row_bool(row, 4)};
    return true;
}

void db_read_part_uses(DbConnection *db, Arena *arena, int64_t table_id, PartUses *uses)
{
    db_queue(db,
             "SELECT key, kind::bigint, leased_at, key IN (SELECT key FROM tarn_iceberg_export WHERE table_id = $1),"
             " " IS_EXPIRED " FROM tarn_iceberg_part p WHERE table_id = $1 ORDER BY key",
             PARAMS(param_int(db, table_id)), take_use, ROW_TARGET(db, arena, uses));
}

void db_add_export(DbConnection *db, int64_t table_id, int64_t snapshot_id, const char *key)
{
    db_execute(db, "INSERT INTO tarn_iceberg_export VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
               PARAMS(param_int(db, table_id), param_int(db, snapshot_id), key));
}

void db_end_untagged_exports(DbConnection *db, int64_t table_id, int64_t time)
{
    db_execute(db,
               "WITH ended AS (DELETE FROM tarn_iceberg_export e WHERE table_id = $1 AND NOT " HAS_TAG " RETURNING key)"
               " UPDATE tarn_iceberg_part SET leased_at = greatest(leased_at, $2)"
               " WHERE table_id = $1 AND key IN (SELECT key FROM ended)",
               PARAMS(param_int(db, table_id), param_time(db, time)));
}

void db_read_newest_export(DbConnection *db, int64_t table_id, int64_t *snapshot_id)
{
    db_queue(db, "SELECT max(snapshot_id) FROM tarn_iceberg_export e WHERE table_id = $1 AND " HAS_TAG,
             PARAMS(param_int(db, table_id)), take_int, snapshot_id);
}
