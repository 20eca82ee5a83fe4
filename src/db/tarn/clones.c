/* tarn_clone and tarn_file_copy. */
#include "tarn/db/clones.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"

#define BASE_COLUMNS "original_id, original_snapshot, clone_snapshot, row_count, note_count, next_row_id, record_count"

static bool take_base(void *context, const Row *row, Error *error)
{
    (void)error;
    *(CloneBase *)context = (CloneBase){.original_id = row_int(row, 0),
                                        .original_snapshot = row_int(row, 1),
                                        .clone_snapshot = row_int(row, 2),
                                        .counts = {.rows = row_int(row, 3),
                                                   .notes = row_int(row, 4),
                                                   .next_row_id = row_int(row, 5),
                                                   .record_count = row_int(row, 6)}};
    return true;
}

void db_read_clone_base(DbConnection *db, int64_t clone_id, CloneBase *base)
{
    *base = (CloneBase){.original_id = NONE};
    db_queue(db, "SELECT " BASE_COLUMNS " FROM tarn_clone WHERE table_id = $1", PARAMS(param_int(db, clone_id)),
             take_base, base);
}

bool db_find_clone_base(DbConnection *db, int64_t clone_id, CloneBase *base, Error *error)
{
    bool has_table = false;

    base->original_id = NONE;
    db_read_is_readable(db, "tarn_clone", &has_table);
    if (!db_flush(db, error))
        return false;
    if (has_table)
        db_read_clone_base(db, clone_id, base);
    return db_flush(db, error);
}

void db_put_clone_base(DbConnection *db, int64_t clone_id, const CloneBase *base)
{
    db_execute(db, "DELETE FROM tarn_clone WHERE table_id = $1", PARAMS(param_int(db, clone_id)));
    db_execute(db, "INSERT INTO tarn_clone (table_id, " BASE_COLUMNS ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
               PARAMS(param_int(db, clone_id), param_int(db, base->original_id), param_int(db, base->original_snapshot),
                      param_int(db, base->clone_snapshot), param_optional(db, base->counts.rows),
                      param_int(db, base->counts.notes), param_optional(db, base->counts.next_row_id),
                      param_optional(db, base->counts.record_count)));
}

static bool take_origin(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (FileOrigins *)target->result) = (FileOrigin){row_int(row, 0), row_int(row, 1)};
    return true;
}

void db_read_file_origins(DbConnection *db, Arena *arena, int64_t table_id, FileOrigins *origins)
{
    db_queue(db, "SELECT data_file_id, first_file_id FROM tarn_file_copy WHERE table_id = $1 ORDER BY 1",
             PARAMS(param_int(db, table_id)), take_origin, ROW_TARGET(db, arena, origins));
}

void db_add_file_origins(DbConnection *db, int64_t from_table_id, const IdList *old_ids, int64_t table_id,
                         const IdList *new_ids)
{
    if (old_ids->count == 0)
        return;
    db_execute(
        db,
        "INSERT INTO tarn_file_copy (table_id, data_file_id, first_file_id) SELECT $3, new_id, coalesce((SELECT"
        " first_file_id FROM tarn_file_copy WHERE table_id = $1 AND data_file_id = old_id), old_id)"
        " FROM unnest($2::bigint[], $4::bigint[]) file (old_id, new_id)",
        PARAMS(param_int(db, from_table_id), param_ids(db, old_ids), param_int(db, table_id), param_ids(db, new_ids)));
}

/* DuckDB's expiry and merges know nothing of these tables, so this goes by what is left. */
void db_prune_clone_records(DbConnection *db, const KeptSnapshots *kept)
{
    db_queue_once(db,
                  "DELETE FROM tarn_file_copy c"
                  " WHERE NOT EXISTS (SELECT FROM ducklake_data_file f WHERE f.data_file_id = c.data_file_id)"
                  " AND NOT EXISTS (SELECT FROM ducklake_delete_file f WHERE f.delete_file_id = c.data_file_id)",
                  NO_PARAMS, NULL, NULL);
    db_queue_once(db,
                  "DELETE FROM tarn_clone c WHERE NOT EXISTS (SELECT FROM ducklake_table WHERE table_id = c.table_id)",
                  NO_PARAMS, NULL, NULL);
    db_queue_once(db,
                  "DELETE FROM tarn_loaded_file r WHERE " UNREACHABLE
                  " OR NOT EXISTS (SELECT FROM ducklake_table WHERE table_id = r.table_id)",
                  PARAMS(KEPT_PARAMS(db, kept)), NULL, NULL);
}
