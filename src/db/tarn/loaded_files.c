#include "tarn/db/loaded_files.h"

#include "db/pg/connection.h"

#define COLUMNS "table_id, loaded_snapshot, begin_snapshot, name_digests, content_digests"
#define IS_REMEMBERED "table_id = $1 AND end_snapshot IS NULL"

static const char *param_digests(DbConnection *db, const LoadedFiles *files, bool of_content)
{
    IdList digests = {0};

    VECTOR_EACH (file, files)
        *VECTOR_ADD(db->scratch, &digests) = of_content ? file->content_digest : file->name_digest;
    return param_ids(db, &digests);
}

static bool take_load(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (EarlierLoads *)target->result) =
        (EarlierLoad){(size_t)row_int(row, 0), row_int(row, 1), row_bool(row, 2)};
    return true;
}

void db_read_earlier_loads(DbConnection *db, Arena *arena, int64_t table_id, int64_t since, const LoadedFiles *files,
                           EarlierLoads *loads)
{
    /* PostgreSQL cannot tell how long the arrays are. A FULL JOIN keeps it from choosing a nested loop. */
    db_queue(db,
             "WITH pairs AS MATERIALIZED (SELECT w.number, k.loaded_snapshot, w.content = k.content AS is_same"
             " FROM unnest($3::bigint[], $4::bigint[]) WITH ORDINALITY w(name, content, number)"
             " FULL JOIN (SELECT loaded_snapshot, unnest(name_digests) AS name, unnest(content_digests) AS content"
             "  FROM tarn_loaded_file WHERE " IS_REMEMBERED " AND begin_snapshot > $2) k USING (name))"
             " SELECT number - 1, loaded_snapshot, is_same FROM pairs WHERE is_same IS NOT NULL ORDER BY 2, 1",
             PARAMS(param_int(db, table_id), param_int(db, since), param_digests(db, files, false),
                    param_digests(db, files, true)),
             take_load, ROW_TARGET(db, arena, loads));
}

void db_read_files_in_use(DbConnection *db, Arena *arena, int64_t table_id, const LoadedFiles *files, IdList *positions)
{
    TextList paths = {0};

    VECTOR_EACH (file, files)
        *VECTOR_ADD(db->scratch, &paths) = file->name;
    /* OFFSET keeps this one look-up for each path. */
    db_queue(db,
             "SELECT number - 1 FROM unnest($2::text[]) WITH ORDINALITY w(name, number), LATERAL (SELECT *"
             " FROM ducklake_data_file WHERE hashtextextended(path, 0) = hashtextextended(name, 0) OFFSET 0) f"
             " WHERE table_id = $1 AND end_snapshot IS NULL AND path = name AND NOT path_is_relative",
             PARAMS(param_int(db, table_id), param_texts(db, &paths)), take_ids, ROW_TARGET(db, arena, positions));
}

void db_add_loaded_files(DbConnection *db, int64_t table_id, const LoadedFiles *files, int64_t snapshot)
{
    db_execute(db, "INSERT INTO tarn_loaded_file (" COLUMNS ") VALUES ($1, $2, $2, $3, $4)",
               PARAMS(param_int(db, table_id), param_int(db, snapshot), param_digests(db, files, false),
                      param_digests(db, files, true)));
}

void db_copy_loaded_files(DbConnection *db, int64_t from_id, int64_t from_snapshot, int64_t table_id, int64_t snapshot)
{
    db_execute(
        db,
        "WITH wanted AS (SELECT * FROM tarn_loaded_file WHERE table_id = $3 AND begin_snapshot <= $4"
        "  AND (end_snapshot IS NULL OR end_snapshot > $4)),"
        " forgotten AS (UPDATE tarn_loaded_file SET end_snapshot = $2 WHERE " IS_REMEMBERED
        "  AND loaded_snapshot NOT IN (SELECT loaded_snapshot FROM wanted))"
        " INSERT INTO tarn_loaded_file (" COLUMNS ")"
        " SELECT $1, loaded_snapshot, $2, name_digests, content_digests FROM wanted"
        " WHERE loaded_snapshot NOT IN (SELECT loaded_snapshot FROM tarn_loaded_file WHERE " IS_REMEMBERED ")",
        PARAMS(param_int(db, table_id), param_int(db, snapshot), param_int(db, from_id), param_int(db, from_snapshot)));
}

void db_revert_loaded_files(DbConnection *db, int64_t table_id, int64_t reverted, int64_t snapshot)
{
    db_execute(db,
               "WITH forgotten AS (UPDATE tarn_loaded_file SET end_snapshot = $2 WHERE " IS_REMEMBERED
               "  AND loaded_snapshot IN (SELECT loaded_snapshot FROM tarn_loaded_file"
               "   WHERE table_id = $1 AND begin_snapshot = $3))"
               " INSERT INTO tarn_loaded_file (" COLUMNS ")"
               " SELECT $1, loaded_snapshot, $2, name_digests, content_digests FROM tarn_loaded_file"
               " WHERE table_id = $1 AND end_snapshot = $3 AND begin_snapshot < $3"
               " AND loaded_snapshot NOT IN (SELECT loaded_snapshot FROM tarn_loaded_file WHERE " IS_REMEMBERED ")",
               PARAMS(param_int(db, table_id), param_int(db, snapshot), param_int(db, reverted)));
}

void db_forget_loaded_files(DbConnection *db, int64_t table_id, int64_t snapshot)
{
    db_execute(db, "UPDATE tarn_loaded_file SET end_snapshot = $2 WHERE " IS_REMEMBERED,
               PARAMS(param_int(db, table_id), param_int(db, snapshot)));
}
