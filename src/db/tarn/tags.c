/* Names for snapshots. */
#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/db/define.h"
#include "tarn/db/iceberg.h"

void db_drop_tag(DbConnection *db, const char *name, bool *existed)
{
    *existed = false;
    db_queue(db, "DELETE FROM tarn_tag WHERE " FOLDED("name") " = " FOLDED("$1::text") " RETURNING true", PARAMS(name),
             take_bool, existed);
}

void db_add_tag(DbConnection *db, const char *name, int64_t snapshot)
{
    db_execute(db, "INSERT INTO tarn_tag (name, snapshot_id) VALUES ($1, $2)", PARAMS(name, param_int(db, snapshot)));
}

void db_move_tags(DbConnection *db, int64_t from_snapshot, int64_t to_snapshot)
{
    db_execute(db, "UPDATE tarn_tag SET snapshot_id = $2 WHERE snapshot_id = $1",
               PARAMS(param_int(db, from_snapshot), param_int(db, to_snapshot)));
}

static bool take_tag(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (Tags *)target->result) = (Tag){row_text(target->arena, row, 0), row_int(row, 1)};
    return true;
}

bool db_list_tags(DbConnection *db, Arena *arena, int64_t offset, int64_t limit, Tags *tags, Error *error)
{
    *tags = (Tags){0};
    if (db->database->has_tarn_tables)
        db_queue(db, "SELECT name, snapshot_id FROM tarn_tag ORDER BY " FOLDED("name") " OFFSET $1 LIMIT $2",
                 PARAMS(param_int(db, offset), param_int(db, limit)), take_tag, ROW_TARGET(db, arena, tags));
    return db_flush(db, error);
}

void db_read_newest_tags(DbConnection *db, Arena *arena, int64_t limit, Tags *tags)
{
    *tags = (Tags){0};
    db_queue(db, "SELECT name, snapshot_id FROM tarn_tag ORDER BY snapshot_id DESC, " FOLDED("name") " LIMIT $1",
             PARAMS(param_int(db, limit)), take_tag, ROW_TARGET(db, arena, tags));
}
