/* Pairing files by tarn_file_copy. */
#include "tarn/db/feed.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"

/*
 * Each file that is a copy, or has one, gives an event for its end and one for its beginning. Events of files that
 * could take each other's place are numbered, and those with one number make a pair.
 */
static const char REPLACED_FILES[] =
    "WITH copy AS (SELECT data_file_id, first_file_id FROM tarn_file_copy WHERE table_id = $1),"
    " event AS (SELECT data_file_id, first_file_id, row_id_start, is_end, snapshot, row_number() OVER"
    "  (PARTITION BY first_file_id, row_id_start, snapshot, is_end ORDER BY data_file_id) number"
    "  FROM (TABLE copy UNION SELECT first_file_id, first_file_id FROM copy) c"
    "  JOIN ducklake_data_file USING (data_file_id), greatest(begin_snapshot, partial_max) last_begin,"
    "  LATERAL (VALUES (true, end_snapshot), (false, begin_snapshot)) e (is_end, snapshot)"
    "  WHERE table_id = $1 AND (end_snapshot <= last_begin) IS NOT TRUE AND (is_end OR last_begin = snapshot)"
    "  AND snapshot IN (SELECT unnest($2::bigint[])))"
    " SELECT min(data_file_id) FILTER (WHERE is_end), min(data_file_id) FILTER (WHERE NOT is_end) FROM event"
    " GROUP BY first_file_id, row_id_start, snapshot, number HAVING count(*) = 2 ORDER BY 2";

static bool take_replaced_file(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (ReplacedFiles *)target->result) = (ReplacedFile){row_int(row, 0), row_int(row, 1)};
    return true;
}

bool db_load_replaced_files(DbConnection *db, Arena *arena, int64_t table_id, const IdList *snapshots,
                            ReplacedFiles *files, Error *error)
{
    bool has_copies = false;

    /* A lake that is served read-only may lack the table. */
    db_read_is_readable(db, "tarn_file_copy", &has_copies);
    if (!db_flush(db, error))
        return false;
    if (has_copies)
        db_queue(db, REPLACED_FILES, PARAMS(param_int(db, table_id), param_ids(db, snapshots)), take_replaced_file,
                 ROW_TARGET(db, arena, files));
    return db_flush(db, error);
}
