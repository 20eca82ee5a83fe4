/* Looking up paths before they are registered, and tarn_registration, which remembers each file's row ids. */
#include "tarn/db/registrations.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/db/iceberg.h"

typedef struct {
    Arena *arena;
    const char *data_path;
    PathEntries *entries;
} EntryRead;

static bool take_entry(void *context, const Row *row, Error *error)
{
    const EntryRead *read = context;

    (void)error;
    *VECTOR_ADD(read->arena, read->entries) = (PathEntry){
        .kind = (PathEntryKind)row_int(row, 0),
        .table_id = row_int(row, 1),
        .file_id = row_int(row, 2),
        .life = row_lifetime(row, 3),
        .row_id_start = row_int(row, 5),
        .record_count = row_int(row, 6),
        .size_bytes = row_int(row, 7),
        .has_mapping = row_bool(row, 8),
        .digest = {row_int(row, 9), row_int(row, 10)},
        .path = row_path(read->arena, read->data_path, row, 11),
        .stored_path = row_text(read->arena, row, 15),
    };
    return true;
}

/* Equal hashes are enough here, since the caller compares what comes back. */
#define WITH_PATH(paths)                                                                                               \
    " WHERE hashtextextended(path, 0) = ANY (ARRAY(SELECT hashtextextended(unnest(" paths "::text[]), 0)))"
#define FROM_DATA_FILES " FROM ducklake_data_file" WITH_PATH("$1")
#define FROM_SCHEDULE " FROM ducklake_files_scheduled_for_deletion" WITH_PATH("$2")
/* OFFSET keeps this one look-up for each path, however small the table was when the statement was planned. */
#define REGISTRATIONS_OF(table_id, path)                                                                               \
    "SELECT * FROM tarn_registration WHERE table_id = " table_id                                                       \
    " AND hashtextextended(path, 0) = hashtextextended(" path ", 0) OFFSET 0"
#define FROM_REGISTRATIONS                                                                                             \
    " FROM unnest($3::bigint[], $4::text[]) w(id, text), LATERAL (" REGISTRATIONS_OF("w.id", "w.text") ") r"
#define SPELLING_PARAMS(db, spellings)                                                                                 \
    PARAMS(param_texts(db, &(spellings)->of_data_files), param_texts(db, &(spellings)->of_scheduled),                  \
           param_ids(db, &(spellings)->table_ids), param_texts(db, &(spellings)->of_registrations))

void db_read_path_entries(DbConnection *db, Arena *arena, const PathSpellings *spellings, PathEntries *entries)
{
    db_queue(db,
             "SELECT kind, f.table_id, data_file_id, f.begin_snapshot, f.end_snapshot, row_id_start, record_count,"
             " file_size_bytes, has_mapping, digest_kind, digest, " PATH_STEPS
             " FROM (SELECT 0::bigint AS kind, table_id, data_file_id, begin_snapshot, end_snapshot, row_id_start,"
             " record_count, file_size_bytes, mapping_id IS NOT NULL AS has_mapping, NULL::bigint AS digest_kind,"
             " NULL::bigint AS digest, path, path_is_relative" FROM_DATA_FILES
             " UNION ALL SELECT 1, table_id, data_file_id, snapshot_id, NULL, row_id_start, record_count,"
             " file_size_bytes, NULL, digest_kind, digest, path, path_is_relative" FROM_REGISTRATIONS
             " UNION ALL SELECT 2, NULL, data_file_id, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, path,"
             " path_is_relative" FROM_SCHEDULE ") f" JOIN_FOLDERS " ORDER BY data_file_id, kind",
             SPELLING_PARAMS(db, spellings), take_entry,
             CONTEXT(db, (EntryRead){arena, db->database->data_path, entries}));
}

void db_assert_new_paths(DbConnection *db, const PathSpellings *spellings)
{
    db_execute(db,
               ASSERTION("(SELECT count(*)" FROM_DATA_FILES ") + (SELECT count(*)" FROM_SCHEDULE
                         ") + (SELECT count(*)" FROM_REGISTRATIONS ") = 0"),
               SPELLING_PARAMS(db, spellings));
}

#define INSERT_REGISTRATIONS                                                                                           \
    "INSERT INTO tarn_registration (table_id, data_file_id, snapshot_id, path, path_is_relative, row_id_start,"        \
    " record_count, file_size_bytes, digest_kind, digest)"

void db_add_registration(DbConnection *db, int64_t table_id, const DataFile *file, FileDigest digest)
{
    BulkStatement *bulk = bulk_row_of(
        db,
        INSERT_REGISTRATIONS " SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::bigint[]),"
                             " unnest($4::text[]), unnest($5::boolean[]), unnest($6::bigint[]), unnest($7::bigint[]),"
                             " unnest($8::bigint[]), unnest($9::bigint[]), unnest($10::bigint[])",
        10);

    bulk_int(bulk, table_id);
    bulk_int(bulk, file->id);
    bulk_int(bulk, file->life.begin);
    bulk_text(bulk, file->path);
    bulk_bool(bulk, file->path_is_relative);
    bulk_int(bulk, file->row_id_start);
    bulk_int(bulk, file->record_count);
    bulk_int(bulk, file->size_bytes);
    bulk_optional(bulk, digest.kind);
    bulk_int(bulk, digest.value);
}

void db_keep_registrations(DbConnection *db, const IdList *file_ids)
{
    db_execute(db,
               INSERT_REGISTRATIONS
               " SELECT table_id, data_file_id, begin_snapshot, path, path_is_relative, row_id_start, record_count,"
               " file_size_bytes, NULL, NULL FROM ducklake_data_file f WHERE data_file_id = ANY ($1)"
               " AND mapping_id IS NOT NULL AND row_id_start IS NOT NULL AND NOT EXISTS (SELECT"
               " FROM (" REGISTRATIONS_OF("f.table_id", "f.path") ") r WHERE r.data_file_id = f.data_file_id)",
               PARAMS(param_ids(db, file_ids)));
}

void db_read_registered_file_ids(DbConnection *db, Arena *arena, int64_t table_id, int64_t first, IdList *ids)
{
    db_queue(db, "SELECT data_file_id FROM tarn_registration WHERE table_id = $1 AND data_file_id >= $2 ORDER BY 1",
             PARAMS(param_int(db, table_id), param_int(db, first)), take_ids, ROW_TARGET(db, arena, ids));
}

void db_move_data_files(DbConnection *db, const IdList *ids, const TextList *paths)
{
    db_keep_registrations(db, ids);
    db_distrust_mirrors_of_files(db, ids);
    db_queue_once(db,
                  "UPDATE ducklake_data_file SET path = new_path, path_is_relative = true"
                  " FROM unnest($1::bigint[], $2::text[]) moved(id, new_path)"
                  " WHERE data_file_id = id AND data_file_id = ANY ($1)",
                  PARAMS(param_ids(db, ids), param_texts(db, paths)), NULL, NULL);
}

#define SCHEDULED_AS_GIVEN                                                                                             \
    " FROM ducklake_files_scheduled_for_deletion" WITH_PATH("$1") " AND path IN (SELECT unnest($1)) IS TRUE"

void db_unschedule_paths(DbConnection *db, Arena *arena, const TextList *paths, int64_t *count, TextList *busy)
{
    Params params = PARAMS(param_texts(db, paths));

    db_queue(db,
             "WITH gone AS (DELETE FROM ducklake_files_scheduled_for_deletion"
             " WHERE ctid = ANY (ARRAY(SELECT ctid" SCHEDULED_AS_GIVEN " FOR UPDATE SKIP LOCKED))"
             " RETURNING 1) SELECT count(*) FROM gone",
             params, take_int, count);
    db_queue(db, "SELECT path" SCHEDULED_AS_GIVEN, params, take_texts, ROW_TARGET(db, arena, busy));
}

void db_find_live_inlined_row(DbConnection *db, const InlinedTable *table, const RowIdRanges *ranges, int64_t *row_id)
{
    const char *prefix = db->database->format->inlined_prefix;

    db_queue(db,
             arena_printf(db->scratch,
                          "SELECT %srow_id FROM %s WHERE %send_snapshot IS NULL"
                          " AND %srow_id <= ($2::bigint[])[width_bucket(%srow_id, $1::bigint[])] LIMIT 1",
                          prefix, sql_name(db, table->name), prefix, prefix, prefix),
             PARAMS(param_ids(db, &ranges->firsts), param_ids(db, &ranges->lasts)), take_int, row_id);
}
