/* The frame of a commit whose transaction begins before the writers' lock. */
#include "tarn/db/staging.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/db/write.h"

#define BACK_TO_STAGED "ROLLBACK TO staged"

void db_begin_staging(DbConnection *db)
{
    db_begin(db);
    db_execute(db, LOCK_UNTIL_STALLED(STAGING_LOCK), NO_PARAMS);
}

bool db_end_staging(DbConnection *db, Error *error)
{
    db_execute(db, "SAVEPOINT staged", NO_PARAMS);
    return db_flush(db, error);
}

void db_begin_staged_write(DbConnection *db)
{
    db_queue_once(db, BACK_TO_STAGED, NO_PARAMS, NULL, NULL);
    db_lock_writers(db);
}

bool db_rollback_staged_write(DbConnection *db)
{
    return db_undo(db, BACK_TO_STAGED);
}

void db_send_gathered(DbConnection *db)
{
    bulk_queue_all(db);
}

void db_read_paths_since(DbConnection *db, Arena *arena, int64_t first_file_id, TextList *paths)
{
    db_queue(db,
             "SELECT path FROM ducklake_data_file WHERE data_file_id >= $1 AND path IS NOT NULL UNION ALL"
             " SELECT path FROM ducklake_files_scheduled_for_deletion WHERE data_file_id >= $1 AND path IS NOT NULL",
             PARAMS(param_int(db, first_file_id)), take_texts, ROW_TARGET(db, arena, paths));
}
